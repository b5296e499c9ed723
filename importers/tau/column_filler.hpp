#pragma once

#include <forward_list>

#include "schema/folded_cells.hpp"

namespace perfvault::tau {

/// Turns values that come thread by thread into columns by event. They wait in a small buffer for each
/// event, and are folded from there.
class ColumnFiller {
 public:
  void add(EventIndex event, ThreadIndex thread, double exclusive, double inclusive) {
    Slot* const slot = event < slots_.size() ? &slots_[event] : nullptr;
    if (slot == nullptr || slot->buffer == nullptr)
      return add_to_short_column(event, thread, exclusive, inclusive);
    auto& cells = slot->buffer->cells;
    const std::size_t row = slot->waiting++;
    cells[row] = {thread, exclusive, inclusive};
    __builtin_prefetch(&cells[(row + 3) % cells.size()], 1);  // or a later store would stall all behind it
    if (row + 1 == FoldedCells::group_size) flush(*slot);
  }

  /// The long columns are folded.
  Cells finish();

 private:
  struct Cell {
    ThreadIndex thread;
    double exclusive, inclusive;
  };
  struct Buffer {
    std::array<Cell, FoldedCells::group_size> cells;
    FoldedCells folded;
  };
  struct Slot {
    Column* column = nullptr;
    Buffer* buffer = nullptr;
    std::size_t waiting = 0;
  };

  void add_to_short_column(EventIndex event, ThreadIndex thread, double exclusive, double inclusive);
  template <class Arrays>
  static void move_waiting(Slot& slot, Arrays& to);
  static void flush(Slot& slot);

  Cells cells_;
  std::vector<Slot> slots_;  // by event
  std::forward_list<Buffer> buffers_;
  std::size_t buffer_count_ = 0;
  std::size_t unbuffered_cells_ = 0;
};

}  // namespace perfvault::tau
