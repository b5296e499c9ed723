// Reads threads' traces one column of pixels at a time.
#pragma once

#include <algorithm>

#include "schema/trace/trace_line.hpp"

namespace perfvault {

/// Maps times to columns, with fractions.
class PixelColumns {
 public:
  PixelColumns(TimeSpan window, std::size_t count)
      : window_(window),
        count_(count),
        per_ns_(static_cast<double>(count) / static_cast<double>(window.length_ns())) {}

  TimeSpan window() const { return window_; }
  std::size_t count() const { return count_; }
  double width_ns() const { return 1 / per_ns_; }
  /// Below 0 before the window, and beyond the count after it.
  double place(std::int64_t time_ns) const {
    return static_cast<double>(time_ns - window_.from_ns) * per_ns_;
  }

 private:
  TimeSpan window_;
  std::size_t count_;
  double per_ns_;
};

/// What fills one pixel: a part for each key, where one thread fills 1. Its cost follows the keys that occur.
class PixelParts {
 public:
  explicit PixelParts(std::size_t keys) : parts_(keys), found_(keys + 1) {}

  /// `part` is not negative.
  void add(std::uint32_t key, float part) {
    found_[count_] = key;
    count_ += parts_[key] == 0 ? 1U : 0U;
    parts_[key] += part + least;
  }
  std::span<const std::uint32_t> keys() const { return {found_.data(), count_}; }
  float operator[](std::uint32_t key) const { return parts_[key]; }
  void clear() {
    for (const std::uint32_t key : keys()) parts_[key] = 0;
    count_ = 0;
  }

 private:
  static constexpr float least = 1e-30F;  // so that no key is found twice
  std::vector<float> parts_;
  std::vector<std::uint32_t> found_;
  std::size_t count_ = 0;
};

/// Goes through one thread's trace from left to right, and holds one block of it.
class ColumnSweep {
 public:
  /// No step that mixes events is longer than `blur_ns`.
  ColumnSweep(TraceLine line, const PixelColumns& columns, std::int64_t blur_ns);

  /// Call it for each column in turn. `key_of` is indexed by `slot(event)`.
  void add_column(std::size_t column, std::span<const std::uint32_t> key_of, PixelParts& parts);

 private:
  bool read_next();

  TraceLine line_;
  PixelColumns columns_;
  std::vector<LineNode> nodes_;
  std::size_t next_node_ = 0;
  TraceSteps steps_;
  std::size_t step_ = 0;
  double left_ = 0;  // where what remains of that step begins
};

}  // namespace perfvault
