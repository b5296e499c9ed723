#include "schema/trial.hpp"

#include <algorithm>
#include <numeric>

#include "schema/folded_cells.hpp"

namespace perfvault {
namespace {

Column merged_by_sorting(const Column& column) {
  const auto& threads = column.threads;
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
  return merged;
}

/// Gives the same sums, and is quicker where the cells are about as many as the threads, or more.
Column merged_by_place(const Column& column, ThreadIndex highest) {
  struct Sums {
    double exclusive = 0;
    double inclusive = 0;
    bool present = false;
  };
  std::vector<Sums> by_thread(std::size_t{highest} + 1);
  for (std::size_t cell = 0; cell < column.size(); ++cell) {
    Sums& sums = by_thread[column.threads[cell]];
    // A thread's only value keeps its bits, even -0 or a NaN.
    sums = {sums.present ? sums.exclusive + column.exclusive[cell] : column.exclusive[cell],
            sums.present ? sums.inclusive + column.inclusive[cell] : column.inclusive[cell], true};
  }
  Column merged;
  const std::size_t most = std::min(column.size(), by_thread.size());
  merged.threads.reserve(most);
  merged.exclusive.reserve(most);
  merged.inclusive.reserve(most);
  for (ThreadIndex thread = 0; thread <= highest; ++thread) {
    const Sums& sums = by_thread[thread];
    if (sums.present) merged.add(thread, sums.exclusive, sums.inclusive);
  }
  return merged;
}

}  // namespace

void sort_and_merge(Column& column) {
  if (column.folded && column.folded->is_in_order()) return;
  unfold(column);
  const auto& threads = column.threads;
  unsigned out_of_order = 0;  // counted without a branch, so that the loop vectorises
  for (std::size_t cell = 1; cell < threads.size(); ++cell)
    out_of_order |= threads[cell - 1] >= threads[cell];
  if (out_of_order == 0) return;
  const ThreadIndex highest = *std::max_element(threads.begin(), threads.end());
  column = highest < 2 * column.size() ? merged_by_place(column, highest) : merged_by_sorting(column);
}

}  // namespace perfvault
