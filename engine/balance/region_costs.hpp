// A trial's cost by region and thread, under the names that its owner can act on.
#pragma once

#include "engine/activity.hpp"

namespace perfvault {

/// All that happens under an MPI call or a wait counts for that call. Work in a library counts for the call
/// that the user's code made, apart for each caller.
struct RegionCost {
  EventIndex event = no_event;  // of the region, or the library's function
  std::string name;             // the region's full name; for a library's function, its caller's
  std::string label;            // "solve", or "free (called from solve)"
  std::string own_label;        // "free"
  std::string caller;  // the label of the user's function that most of it lies under, if one is known
  EventClass about;
  bool is_outermost = false;  // a timer around all others, whose own cost is whatever has no timer
  double calls = unknown, inclusive = unknown;  // of the region, summed over threads
  std::vector<double> by_thread;
  std::vector<double> by_rank;  // the most on any thread of the team; if idle, the busiest thread's

  bool is(Activity activity) const { return about.activity == activity; }
  bool is_startup() const { return about.has(trait::startup); }
};

/// Of all regions but the slightest beside `runtime`, largest first. The caller fills in
/// `is_outermost`, `calls`, `inclusive` and `by_rank`.
std::vector<RegionCost> region_costs(Measure& measure, const ThreadActivities& activities, double runtime);

}  // namespace perfvault
