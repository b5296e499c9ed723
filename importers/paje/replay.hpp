// Plays state stacks back into a trial's trace and call tree.
#pragma once

#include <cmath>

#include "importers/paje/producer.hpp"
#include "schema/trial.hpp"

namespace perfvault::paje {

struct TimeScale {
  double units_per_second = 1;

  double exact_ns(double time) const { return time * (1e9 / units_per_second); }
  std::int64_t ns(double time) const { return std::llround(exact_ns(time)); }
};

/// An outermost state in which a thread communicates.
struct Call {
  EventIndex path = no_event;
  double start = 0, end = 0;
  std::size_t first_change = 0, last_change = 0;  // that open and close it, in the lane's states
};

/// Fills in the trial's events, calls, time metric and trace. Lane `i` is thread `i`. Returns each lane's
/// calls, if the trace has links.
std::vector<std::vector<Call>> replay_lanes(const Contents& contents, Producer producer,
                                            const std::vector<Lane>& lanes, TimeScale scale, Trial& trial);

}  // namespace perfvault::paje
