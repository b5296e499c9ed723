#include "importers/tau/column_filler.hpp"

#include <algorithm>
#include <utility>

namespace perfvault::tau {
namespace {

/// Grows a column towards its expected size, since doubling would copy and fault in the whole trial a second
/// time. The expectation comes from the file, so it is followed in bounded steps, the small ones first.
void make_room(Column& column, std::size_t count, double growth) {
  const std::size_t size = column.size() + count;
  if (size <= column.threads.capacity()) return;
  double factor = 1.1 * growth;
  while (factor > 16) factor /= 12;
  const auto room =
      std::max(static_cast<std::size_t>(static_cast<double>(size) * factor), column.size() * 3 / 2);
  column.threads.reserve(room);
  column.exclusive.reserve(room);
  column.inclusive.reserve(room);
}

}  // namespace

void ColumnFiller::add_to_short_column(EventIndex event, ThreadIndex thread, double exclusive,
                                       double inclusive) {
  // Slots never outnumber the cells by much, or a small file of many metrics and timers could take gigabytes.
  if (event >= slots_.size() && event <= 4 * unbuffered_cells_) slots_.resize(std::size_t{event} + 1);
  ++unbuffered_cells_;
  if (event >= slots_.size()) return cells_[event].add(thread, exclusive, inclusive);

  Slot& slot = slots_[event];
  if (slot.column == nullptr) slot.column = &cells_[event];
  slot.column->add(thread, exclusive, inclusive);
  if (slot.column->size() >= buffer_size) slot.buffer = &buffers_.emplace_front();
}

void ColumnFiller::flush(Slot& slot) const {
  Column& column = *slot.column;
  const Buffer& buffer = *slot.buffer;
  const std::size_t count = std::exchange(slot.waiting, 0);
  make_room(column, count, static_cast<double>(expected_threads_) / (buffer.threads[count - 1] + 1));
  column.threads.insert(column.threads.end(), buffer.threads.data(), buffer.threads.data() + count);
  column.exclusive.insert(column.exclusive.end(), buffer.exclusive.data(), buffer.exclusive.data() + count);
  column.inclusive.insert(column.inclusive.end(), buffer.inclusive.data(), buffer.inclusive.data() + count);
}

Cells ColumnFiller::finish() {
  for (Slot& slot : slots_) {
    if (slot.waiting > 0) flush(slot);
  }
  return std::move(cells_);
}

}  // namespace perfvault::tau
