// The frame that meta.db, profile.db, cct.db and trace.db share.
#pragma once

#include "importers/common/cursor.hpp"
#include "importers/common/input.hpp"

namespace perfvault::hpctoolkit {

using At = LittleEndianCursor;

/// Structures that lie one after another. Later minor versions may lengthen them.
struct Array {
  At start;
  std::uint64_t count;
  std::uint64_t stride;

  At operator[](std::uint64_t index) const { return start.at(start.position() + index * stride); }
};

/// The array that the pointer at `holder + offset` leads to. Throws Error unless all of it is in the file,
/// and its stride is at least `least_stride`.
Array array_at(At holder, std::uint64_t offset, std::uint64_t count, std::uint64_t stride,
               std::uint64_t least_stride);
/// The same for packed records, as bytes.
std::string_view records_at(At holder, std::uint64_t offset, std::uint64_t count, std::uint64_t size);

/// Throws the Error for something that hpcprof never writes.
[[noreturn]] void fail_at(At place, std::string_view what);

class V4File {
 public:
  /// Throws Error unless the file is whole, and of the kind that `tag` and `footer` name.
  V4File(const std::string& path, std::string_view tag, std::string_view footer,
         FileBytes::Loading loading = FileBytes::Loading::at_once);

  const FileBytes& file() const { return file_; }
  std::uint64_t size() const { return file_.bytes().size(); }
  At at(std::uint64_t offset) const { return At(file_.bytes()).at(offset); }
  At section(std::uint64_t index) const { return at(at(24 + 16 * index).field<std::uint64_t>(0)); }
  /// For a file that is loaded on demand: brings in `size` bytes from `place` on, and gives `place` back.
  At load(At place, std::uint64_t size) const {
    file_.load(file_.bytes().substr(place.position(), size));
    return place;
  }
  /// The records that a section lists, loaded.
  Array records(std::uint64_t section_index, std::uint64_t least_stride) const;
  /// The string that the pointer at `holder + offset` leads to; empty for none.
  std::string_view text(At holder, std::uint64_t offset) const;
  std::string hash() const;

 private:
  FileBytes file_;
};

/// Counts the bytes that pointers lead to. A file cannot hold more than its size, so this stops pointers
/// that run in a circle, or that lead to the same bytes again and again.
class ByteBudget {
 public:
  explicit ByteBudget(std::uint64_t bytes) : left_(bytes) {}
  void spend(std::uint64_t bytes, At place) {
    if (bytes > left_) fail_at(place, "its pointers form a loop or repeat the same data");
    left_ -= bytes;
  }

 private:
  std::uint64_t left_;
};

}  // namespace perfvault::hpctoolkit
