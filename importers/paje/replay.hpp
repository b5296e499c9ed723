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

/// Fills in the trial's events, calls, time metric and trace. Lane `i` is thread `i`.
void replay_lanes(const Contents& contents, Producer producer, const std::vector<Lane>& lanes,
                  TimeScale scale, Trial& trial);

}  // namespace perfvault::paje
