// The cost under a region where call paths are cut short or missing. Each thread's total is the region's own
// inclusive value, which was measured. How that divides among the callees is known only as far as chains
// tell.
#pragma once

#include "engine/focus/subtree.hpp"

namespace perfvault {

struct Apportioned {
  Cells values;  // of regions and paths
  Cells calls;
  /// Sums over the threads, of which the other two are parts.
  double total = 0;
  double estimated = 0;                          // split between the region and other callers, in proportion
  double undivided = 0;                          // spent in callees that no chain names
  std::map<ThreadIndex, double> inclusive_only;  // the totals of threads whose exclusive values are unknown
};

/// `values` and `calls` are the stored regions' and paths'. The region `rest` takes the undivided cost.
Apportioned apportion(const std::vector<Event>& events, const Subtree& subtree, EventIndex rest,
                      const Cells& values, const Cells& calls);

}  // namespace perfvault
