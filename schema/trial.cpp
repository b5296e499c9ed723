#include "schema/trial.hpp"

#include <algorithm>
#include <numeric>

namespace perfvault {

void sort_and_merge(Column& column) {
  const auto& threads = column.threads;
  if (std::adjacent_find(threads.begin(), threads.end(), std::greater_equal<>()) == threads.end()) return;

  std::vector<std::size_t> order(column.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return threads[a] < threads[b]; });
  Column merged;
  for (const std::size_t cell : order) {
    if (merged.size() > 0 && merged.threads.back() == threads[cell]) {
      merged.exclusive.back() += column.exclusive[cell];
      merged.inclusive.back() += column.inclusive[cell];
    } else {
      merged.add(threads[cell], column.exclusive[cell], column.inclusive[cell]);
    }
  }
  column = std::move(merged);
}

}  // namespace perfvault
