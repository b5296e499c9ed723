#pragma once

#include <array>
#include <forward_list>

#include "schema/trial.hpp"

namespace perfvault::tau {

/// Turns values that come thread by thread into columns by event. Writing each straight to a long column
/// would miss the cache, so they wait in a small buffer for each event.
class ColumnFiller {
 public:
  /// A hint for the size of columns, which is not trusted further than the data bears it out.
  void expect_threads(std::size_t count) { expected_threads_ = count; }

  void add(EventIndex event, ThreadIndex thread, double exclusive, double inclusive) {
    Slot* const slot = event < slots_.size() ? &slots_[event] : nullptr;
    if (slot == nullptr || slot->buffer == nullptr)
      return add_to_short_column(event, thread, exclusive, inclusive);
    Buffer& buffer = *slot->buffer;
    const std::size_t row = slot->waiting++;
    buffer.threads[row] = thread;
    buffer.exclusive[row] = exclusive;
    buffer.inclusive[row] = inclusive;
    if (row + 1 == buffer_size) flush(*slot);
  }

  Cells finish();

 private:
  static constexpr std::size_t buffer_size = 32;
  struct Buffer {
    std::array<ThreadIndex, buffer_size> threads;
    std::array<double, buffer_size> exclusive;
    std::array<double, buffer_size> inclusive;
  };
  struct Slot {
    Column* column = nullptr;
    Buffer* buffer = nullptr;
    std::size_t waiting = 0;
  };

  void add_to_short_column(EventIndex event, ThreadIndex thread, double exclusive, double inclusive);
  void flush(Slot& slot) const;

  Cells cells_;
  std::vector<Slot> slots_;  // by event
  std::forward_list<Buffer> buffers_;
  std::size_t unbuffered_cells_ = 0;
  std::size_t expected_threads_ = 0;
};

}  // namespace perfvault::tau
