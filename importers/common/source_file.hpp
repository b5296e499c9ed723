#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "importers/common/progress.hpp"

namespace perfvault {

/// Closes what `open` gave.
struct Descriptor {
  explicit Descriptor(int opened) : number(opened) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();
  int number;
};

/// A file's bytes on disk, up to the size that it had when it was opened. It is read and never mapped, since
/// a job may rewrite it meanwhile: that throws Error, where a mapping would kill the process.
class SourceFile {
 public:
  SourceFile(const std::string& path, Progress* progress);

  /// Fills `buffer` with the next bytes, or with as many as are left. Returns their number.
  std::size_t read(std::span<char> buffer);
  /// Safe on several threads.
  void read_at(std::uint64_t offset, std::span<char> buffer) const;
  /// Throws Error if the file has been written to in any way but at its end, as far as that shows.
  void expect_unchanged() const;

  std::uint64_t size() const { return size_; }
  std::uint64_t position() const { return position_; }
  int descriptor() const { return descriptor_.number; }

 private:
  Descriptor descriptor_;
  Progress* progress_;
  std::uint64_t size_ = 0;
  std::uint64_t position_ = 0;
  std::int64_t modified_ns_ = 0;
};

}  // namespace perfvault
