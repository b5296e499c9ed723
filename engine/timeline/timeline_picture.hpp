// A timeline reduced to pixels. It has no colours yet: a pixel holds a position in `keys`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "schema/model.hpp"

namespace perfvault {

class TraceReader;
struct TimeSpan;

struct TimelinePicture {
  /// Marks a pixel that is mostly before or after its threads' traces.
  static constexpr std::uint8_t untraced = 15;
  static constexpr std::size_t most_keys = untraced;
  static constexpr std::size_t most_rows = 512;

  /// A class of time: a function, a task, an activity, or the remaining functions.
  struct Key {
    std::string name;
    std::optional<Activity> activity;  // if it stands for one
    bool is_rest = false;
    double share = 0;    // of the window's time on all threads; exact
    std::string region;  // its `match_key`, if it stands for one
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

/// Fills in a picture that has its keys. `key_of` is indexed by `slot(event)`.
void paint_lanes(TimelinePicture& picture, const TraceReader& traces, const std::vector<ThreadIndex>& threads,
                 TimeSpan window, const std::vector<std::uint8_t>& key_of);

/// The highest value of a gauge in each of `count` equal parts of the window.
std::vector<double> gauge_peaks(const TraceReader& traces, std::size_t gauge, TimeSpan window,
                                std::size_t count);

}  // namespace perfvault
