#include "importers/tau/column_filler.hpp"

#include <utility>

namespace perfvault::tau {

void ColumnFiller::add_to_short_column(EventIndex event, ThreadIndex thread, double exclusive,
                                       double inclusive) {
  // Slots never outnumber the cells by much, or a small file of many metrics and timers could take gigabytes.
  if (event >= slots_.size() && event <= 4 * unbuffered_cells_) slots_.resize(std::size_t{event} + 1);
  ++unbuffered_cells_;
  if (event >= slots_.size()) return cells_[event].add(thread, exclusive, inclusive);

  Slot& slot = slots_[event];
  if (slot.column == nullptr) slot.column = &cells_[event];
  // A buffer is quicker than growing a column, but too large for each of very many short ones.
  constexpr std::size_t buffers_to_spare = 1024;
  if (buffer_count_ >= buffers_to_spare && slot.column->size() < FoldedCells::group_size / 2)
    return slot.column->add(thread, exclusive, inclusive);
  slot.buffer = &buffers_.emplace_front();
  ++buffer_count_;
  const Column start = std::exchange(*slot.column, {});
  for (std::size_t cell = 0; cell < start.size(); ++cell)
    add(event, start.threads[cell], start.exclusive[cell], start.inclusive[cell]);
  add(event, thread, exclusive, inclusive);
}

template <class Arrays>
void ColumnFiller::move_waiting(Slot& slot, Arrays& to) {
  for (std::size_t row = 0; row < slot.waiting; ++row) {
    const Cell& cell = slot.buffer->cells[row];
    to.threads[row] = cell.thread;
    to.exclusive[row] = cell.exclusive;
    to.inclusive[row] = cell.inclusive;
  }
  slot.waiting = 0;
}

void ColumnFiller::flush(Slot& slot) {
  FoldedCells::Group group;
  const std::size_t count = slot.waiting;
  move_waiting(slot, group);
  slot.buffer->folded.add(group, count);
}

Cells ColumnFiller::finish() {
  for (Slot& slot : slots_) {
    if (slot.buffer == nullptr) continue;
    Column& column = *slot.column;
    if (slot.buffer->folded.size() == 0) {
      column.threads.resize(slot.waiting);
      column.exclusive.resize(slot.waiting);
      column.inclusive.resize(slot.waiting);
      move_waiting(slot, column);
      continue;
    }
    if (slot.waiting > 0) flush(slot);
    column.folded = std::make_shared<const FoldedCells>(std::move(slot.buffer->folded));
  }
  slots_.clear();
  buffers_.clear();
  return std::move(cells_);
}

}  // namespace perfvault::tau
