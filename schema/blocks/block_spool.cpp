#include "schema/blocks/block_spool.hpp"

#include <fmt/core.h>
#include <glib.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <tuple>

#include "schema/base/error.hpp"

namespace perfvault {
namespace {

constexpr std::size_t memory_budget = 64U << 20;

[[noreturn]] void fail_spool() {
  throw Error(fmt::format("cannot use a temporary file in {}: {}; set TMPDIR to a folder with room",
                          g_get_tmp_dir(), std::strerror(errno)));
}

std::FILE* open_nameless_file() {
  std::string path = std::string(g_get_tmp_dir()) + "/perfvault-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0) fail_spool();
  unlink(path.c_str());
  return fdopen(descriptor, "w+");
}

}  // namespace

struct BlockSpool::State {
  struct Entry {
    Block block;
    off_t offset = 0;  // in the file, if `spilled_size` is not 0
    std::size_t spilled_size = 0;
  };
  std::mutex mutex;
  std::vector<Entry> entries;
  std::size_t bytes_held = 0;
  std::FILE* file = nullptr;
};

BlockSpool::BlockSpool() : state_(std::make_unique<State>()) {}

BlockSpool::~BlockSpool() {
  if (state_->file != nullptr) std::fclose(state_->file);
}

void BlockSpool::add(Block block) {
  const std::lock_guard lock(state_->mutex);
  const std::size_t size = block.data.size();
  if (state_->bytes_held + size <= memory_budget) {
    state_->bytes_held += size;
    state_->entries.push_back({std::move(block)});
    return;
  }
  if (state_->file == nullptr) state_->file = open_nameless_file();
  const off_t offset = ftello(state_->file);
  if (std::fwrite(block.data.data(), 1, size, state_->file) != size) fail_spool();
  std::string().swap(block.data);
  state_->entries.push_back({std::move(block), offset, size});
}

std::vector<BlockKey> BlockSpool::keys() const {
  std::vector<BlockKey> keys;
  for (const auto& entry : state_->entries) keys.push_back(entry.block.key);
  return keys;
}

void BlockSpool::for_each(const std::function<void(const Block&)>& visit) const {
  auto& entries = state_->entries;
  const auto place = [](const State::Entry& entry) {
    const BlockKey& key = entry.block.key;
    return std::tie(key.kind, key.owner, key.level, key.first);
  };
  std::stable_sort(entries.begin(), entries.end(), [&](auto& a, auto& b) { return place(a) < place(b); });
  if (state_->file != nullptr && std::fflush(state_->file) != 0) fail_spool();

  for (const auto& entry : entries) {
    if (entry.spilled_size == 0) {
      visit(entry.block);
      continue;
    }
    Block block = entry.block;
    block.data.resize(entry.spilled_size);
    const auto size = pread(fileno(state_->file), block.data.data(), block.data.size(), entry.offset);
    if (size != static_cast<ssize_t>(block.data.size())) fail_spool();
    visit(block);
  }
}

}  // namespace perfvault
