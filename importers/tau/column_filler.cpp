#include "importers/tau/column_filler.hpp"

#include <algorithm>
#include <numeric>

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

template <class Value>
void append(std::vector<Value>& to, const std::vector<Value>& from, std::size_t first, std::size_t end) {
  to.insert(to.end(), from.data() + first, from.data() + end);
}

}  // namespace

void ColumnFiller::flush(Cells& cells, std::size_t event_count, double growth) {
  if (batch_.empty()) return;
  // A counting sort, which keeps each event's threads in order.
  std::vector<std::uint32_t> next(event_count + 1);
  for (const Cell& cell : batch_) ++next[cell.event + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  sorted_.threads.resize(batch_.size());
  sorted_.exclusive.resize(batch_.size());
  sorted_.inclusive.resize(batch_.size());
  for (const Cell& cell : batch_) {
    const std::uint32_t row = next[cell.event]++;
    sorted_.threads[row] = cell.thread;
    sorted_.exclusive[row] = cell.exclusive;
    sorted_.inclusive[row] = cell.inclusive;
  }

  for (EventIndex event = 0, first = 0; first < batch_.size(); first = next[event++]) {
    if (next[event] == first) continue;
    Column& column = cells[event];
    make_room(column, next[event] - first, growth);
    append(column.threads, sorted_.threads, first, next[event]);
    append(column.exclusive, sorted_.exclusive, first, next[event]);
    append(column.inclusive, sorted_.inclusive, first, next[event]);
  }
  batch_.clear();
}

}  // namespace perfvault::tau
