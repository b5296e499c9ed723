#include "schema/blocks/block_spool.hpp"

#include <algorithm>
#include <mutex>
#include <tuple>

#include "schema/base/temporary.hpp"

namespace perfvault {
namespace {

constexpr std::size_t memory_budget = 64U << 20;

}  // namespace

struct BlockSpool::State {
  struct Entry {
    Block block;
    std::uint64_t offset = 0;  // in the file, if `spilled_size` is not 0
    std::size_t spilled_size = 0;
  };
  std::mutex mutex;
  std::vector<Entry> entries;
  std::size_t bytes_held = 0;
  std::unique_ptr<TemporaryFile> file;
  std::uint64_t bytes_spilled = 0;
};

BlockSpool::BlockSpool() : state_(std::make_unique<State>()) {}

BlockSpool::~BlockSpool() = default;

void BlockSpool::add(Block block) {
  const std::lock_guard lock(state_->mutex);
  const std::size_t size = block.data.size();
  if (state_->bytes_held + size <= memory_budget) {
    state_->bytes_held += size;
    state_->entries.push_back({std::move(block)});
    return;
  }
  if (!state_->file) state_->file = std::make_unique<TemporaryFile>();
  state_->file->append(block.data);
  std::string().swap(block.data);
  state_->entries.push_back({std::move(block), state_->bytes_spilled, size});
  state_->bytes_spilled += size;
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

  for (const auto& entry : entries) {
    if (entry.spilled_size == 0) {
      visit(entry.block);
      continue;
    }
    Block block = entry.block;
    block.data.resize(entry.spilled_size);
    state_->file->read(entry.offset, block.data);
    visit(block);
  }
}

}  // namespace perfvault
