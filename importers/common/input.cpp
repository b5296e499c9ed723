#include "importers/common/input.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>
#ifdef PERFVAULT_XXHASH_DISPATCH
#include <xxh_x86dispatch.h>  // the same hashes, three times as fast where the processor has AVX2
#endif

#include <algorithm>
#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <thread>

#include "importers/common/unzipping_reader.hpp"
#include "schema/base/error.hpp"
#include "schema/base/parallel.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::uint64_t piece_size = 256U << 10;
constexpr std::uint64_t large_file = 1U << 20;  // worth a thread, or loading on demand

std::string hexadecimal(XXH128_hash_t hash) { return fmt::format("{:016x}{:016x}", hash.high64, hash.low64); }

/// Small files come by the thousand, and a full-sized buffer for each would cost more than reading it.
std::size_t buffer_size_for(const UnzippingReader& reader) {
  return std::min(piece_size, reader.file().size() * (reader.zipped() ? 8 : 1) + 1);
}

}  // namespace

struct InputStream::State {
  State(const std::string& path, Progress* progress) : reader(path, progress) { XXH3_128bits_reset(&hash); }

  std::string_view fill(std::string& buffer) {
    buffer.resize(buffer_size_for(reader));
    const std::size_t size = reader.read(buffer);
    XXH3_128bits_update(&hash, buffer.data(), size);
    return {buffer.data(), size};
  }

  void read_ahead() {
    std::unique_lock lock(mutex);
    while (!finished) {
      // The piece that was taken last is still in use.
      changed.wait(lock, [&] { return finished || filled + 1 < taken + buffers.size(); });
      if (finished) break;
      const std::size_t slot = filled % buffers.size();
      lock.unlock();
      std::string_view piece;
      try {
        piece = fill(buffers[slot]);
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      pieces[slot] = piece;
      if (piece.empty()) finished = true;
      if (!piece.empty()) ++filled;
      changed.notify_all();
    }
  }

  XXH3_state_t hash{};
  UnzippingReader reader;
  /// Enough for unzipping to go on while the reader grows an array, and few enough to stay in the cache.
  std::vector<std::string> buffers = std::vector<std::string>(reader.zipped() ? 16 : 4);
  std::vector<std::string_view> pieces = std::vector<std::string_view>(buffers.size());
  std::size_t filled = 0;
  std::size_t taken = 0;
  bool finished = false;
  std::exception_ptr failure;
  std::mutex mutex;
  std::condition_variable changed;
  std::thread thread;
};

InputStream::InputStream(const std::string& path, Progress* progress)
    : state_(std::make_unique<State>(path, progress)) {
  if (state_->reader.file().size() >= large_file)
    state_->thread = thread_if_possible([state = state_.get()] { state->read_ahead(); });
}

InputStream::~InputStream() {
  if (!state_->thread.joinable()) return;
  {
    const std::lock_guard lock(state_->mutex);
    state_->finished = true;
  }
  state_->changed.notify_all();
  state_->thread.join();
}

std::string_view InputStream::next() {
  State& state = *state_;
  if (!state.thread.joinable()) return state.fill(state.buffers[0]);

  std::unique_lock lock(state.mutex);
  state.changed.wait(lock, [&] { return state.finished || state.taken < state.filled; });
  if (state.taken == state.filled) {
    if (state.failure) std::rethrow_exception(state.failure);
    return {};
  }
  state.changed.notify_all();
  return state.pieces[state.taken++ % state.pieces.size()];
}

bool InputStream::cut_off() const { return state_->reader.cut_off(); }
std::string InputStream::hash() const { return hexadecimal(XXH3_128bits_digest(&state_->hash)); }

FileBytes::FileBytes(const std::string& path, Loading loading)
    : reader_(std::make_unique<UnzippingReader>(path, nullptr)) {
  const std::uint64_t file_size = reader_->file().size();
  if (!reader_->zipped() && file_size >= large_file) {
    // Addresses only: a page takes memory once it is written to.
    void* start =
        mmap(nullptr, file_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
    reserved_.reset(start, [file_size](void* pages) { munmap(pages, file_size); });
    madvise(start, file_size, loading == Loading::on_demand ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
    bytes_ = {static_cast<const char*>(start), file_size};
    if (loading == Loading::on_demand) return;
    load(bytes_);
    expect_unchanged();
  } else {
    const std::size_t piece = reader_->zipped() ? buffer_size_for(*reader_) : file_size + 1;
    for (std::size_t size = piece; size == piece;) {
      const std::size_t filled = owned_.size();
      owned_.resize(filled + piece);
      size = reader_->read(std::span(owned_).subspan(filled));
      owned_.resize(filled + size);
    }
    if (reader_->cut_off()) {
      throw Error(
          fmt::format("its {} data is cut off at byte {}; copy it again", reader_->compression(), file_size));
    }
    bytes_ = owned_;
  }
  reader_.reset();
}

FileBytes::~FileBytes() = default;

std::uint64_t FileBytes::offset_of(std::string_view part) const {
  return static_cast<std::uint64_t>(part.data() - bytes_.data());
}

void FileBytes::load(std::string_view part) const {
  if (!reader_ || part.empty()) return;
  reader_->file().read_at(offset_of(part),
                          {static_cast<char*>(reserved_.get()) + offset_of(part), part.size()});
}

std::string_view FileBytes::read(std::string_view part, std::string& buffer) const {
  if (!reader_ || part.empty()) return part;
  buffer.resize(part.size());
  reader_->file().read_at(offset_of(part), buffer);
  return buffer;
}

void FileBytes::expect_unchanged() const {
  if (reader_) reader_->file().expect_unchanged();
}

std::string read_prefix(const std::string& path, std::size_t size) {
  std::string prefix(size, '\0');
  prefix.resize(UnzippingReader(path, nullptr).read(prefix));
  return prefix;
}

std::vector<std::string> list_folder(const std::string& folder) {
  std::error_code error;
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    names.emplace_back(entry.path().filename().string());
  }
  if (error) throw Error("cannot be listed: " + error.message());
  std::sort(names.begin(), names.end());
  return names;
}

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

std::string_view without_compression_suffix(std::string_view name) {
  const std::size_t dot = std::min(name.rfind('.'), name.size());
  const std::string suffix = lower_case(name.substr(dot));
  return suffix == ".gz" || suffix == ".xz" || suffix == ".zst" || suffix == ".bz2" ? name.substr(0, dot)
                                                                                    : name;
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

std::string hash_bytes(std::string_view bytes) {
  return hexadecimal(XXH3_128bits(bytes.data(), bytes.size()));
}

void reading(std::string_view name, const std::function<void()>& read) {
  try {
    read();
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace perfvault
