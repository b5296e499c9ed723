// A timeline reduced to pixels. It has no colours yet: a pixel holds a position in `keys`.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "schema/model.hpp"

namespace perfvault {

class TraceReader;
struct TimeSpan;

struct TimelinePicture {
  /// Marks a pixel that is mostly before or after its threads' traces.
  static constexpr std::uint8_t untraced = 255;

  /// A class of time: a function, a task, an activity, or the remaining functions.
  struct Key {
    std::string name;
    std::optional<Activity> activity;  // if it stands for one
    bool is_rest = false;
    double share = 0;    // of the window's time on all threads
    std::string region;  // its `match_key`, if it stands for one
    std::string event;   // that region's full name
  };

  std::vector<Key> keys;                  // those with time in the window
  std::vector<std::string> region_order;  // for their colours
  std::size_t columns = 0;
  std::size_t threads_per_row = 1;               // the last row may have fewer
  std::vector<std::uint8_t> pixels;              // row by row: the key that filled most of each
  std::vector<float> shares;                     // column by column: each key's share of all the threads
  std::vector<std::vector<double>> queue_peaks;  // for each of the timeline's queues, by column

  std::size_t rows() const { return columns == 0 ? 0 : pixels.size() / columns; }
};

/// The most pixels that a picture may have.
struct PictureSize {
  std::size_t columns = 0;
  std::size_t rows = 0;
};

/// Lanes in pixels that hold any of a number of keys.
struct PaintedLanes {
  static constexpr std::uint32_t blank = UINT32_MAX;

  std::size_t columns = 0;
  std::size_t threads_per_row = 1;
  std::vector<std::uint32_t> pixels;
  std::vector<std::vector<float>> shares;  // by key and column; empty for a key that does not occur
};

/// `key_of` is indexed by `slot(event)`, and each is below `keys` or `blank`. A row holds 256 threads at
/// most, even if that takes more rows than `size` has.
PaintedLanes paint_lanes(const TraceReader& traces, std::span<const ThreadIndex> threads, TimeSpan window,
                         PictureSize size, std::vector<std::uint32_t> key_of, std::size_t keys);

/// Fills in a picture that has its keys. `key_of` leads from those of the lanes to them.
void fill_picture(TimelinePicture& picture, const PaintedLanes& lanes, std::span<const std::uint8_t> key_of);

/// Pixels, row by row, that stack each column's shares from the bottom in the order of the keys.
std::vector<std::uint8_t> stacked_shares(const TimelinePicture& picture, std::size_t rows);

/// The highest value of a gauge in each of `count` equal parts of the window.
std::vector<double> gauge_peaks(const TraceReader& traces, std::size_t gauge, TimeSpan window,
                                std::size_t count);

}  // namespace perfvault
