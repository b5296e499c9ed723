#include "importers/common/source_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "schema/base/error.hpp"

namespace perfvault {
namespace {

[[noreturn]] void fail_to_read() { throw Error(fmt::format("cannot be read: {}", std::strerror(errno))); }

[[noreturn]] void fail_as_changed() {
  throw Error("it was cut or rewritten while it was read; import it again when nothing writes to it");
}

std::int64_t modified_ns(const struct stat& status) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(status.st_mtim.tv_sec) * 1'000'000'000 +
                                   static_cast<std::uint64_t>(status.st_mtim.tv_nsec));
}

}  // namespace

Descriptor::~Descriptor() {
  if (number >= 0) close(number);
}

SourceFile::SourceFile(const std::string& path, Progress* progress)
    : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)), progress_(progress) {
  struct stat status {};
  if (descriptor() < 0 || fstat(descriptor(), &status) != 0) fail_to_read();
  if (!S_ISREG(status.st_mode)) throw Error("is not a regular file; save what a pipe gives to a file first");
  size_ = static_cast<std::uint64_t>(status.st_size);
  modified_ns_ = modified_ns(status);
  if (progress_ != nullptr) progress_->total += size_;
}

std::size_t SourceFile::read(std::span<char> buffer) {
  const std::size_t count = std::min<std::uint64_t>(buffer.size(), size_ - position_);
  read_at(position_, buffer.first(count));
  const bool is_last_of_several = count > 0 && position_ > 0 && position_ + count == size_;
  if (is_last_of_several) expect_unchanged();
  position_ += count;
  if (progress_ != nullptr) progress_->done += count;
  return count;
}

void SourceFile::read_at(std::uint64_t offset, std::span<char> buffer) const {
  while (!buffer.empty()) {
    const ssize_t count = pread(descriptor(), buffer.data(), buffer.size(), static_cast<off_t>(offset));
    if (count < 0) fail_to_read();
    if (count == 0) fail_as_changed();
    offset += static_cast<std::uint64_t>(count);
    buffer = buffer.subspan(static_cast<std::size_t>(count));
  }
}

void SourceFile::expect_unchanged() const {
  struct stat status {};
  if (fstat(descriptor(), &status) != 0) fail_to_read();
  const auto size = static_cast<std::uint64_t>(status.st_size);
  if (size < size_ || (size == size_ && modified_ns(status) != modified_ns_)) fail_as_changed();
}

}  // namespace perfvault
