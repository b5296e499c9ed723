#pragma once

#include "schema/trial.hpp"

namespace perfvault::tau {

/// Turns values that come thread by thread into columns by event. Writing each straight to its column would
/// miss the cache every time, so they are gathered and then sorted a batch at a time.
class ColumnFiller {
 public:
  void add(EventIndex event, ThreadIndex thread, double exclusive, double inclusive) {
    batch_.push_back({event, thread, exclusive, inclusive});
  }
  std::size_t waiting() const { return batch_.size(); }

  /// Moves the waiting values to their columns. `growth` is how many times larger than so far the trial is
  /// expected to get.
  void flush(Cells& cells, std::size_t event_count, double growth);

 private:
  struct Cell {
    EventIndex event;
    ThreadIndex thread;
    double exclusive;
    double inclusive;
  };

  std::vector<Cell> batch_;
  Column sorted_;
};

}  // namespace perfvault::tau
