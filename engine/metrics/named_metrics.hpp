// Metrics that mean the same whatever tool measured them.
#pragma once

#include "engine/trial_view.hpp"

namespace perfvault {

enum class HardwareCount : std::uint8_t {
  instructions,
  cycles,
  l1_misses,
  l2_misses,
  l3_misses,
  mispredictions,
  operations
};

/// The trial's metric that counts this, under any tool's name for it, or null.
const StoredMetric* find_counter(TrialView& trial, HardwareCount what);

/// The trial's time metric, or null.
const StoredMetric* find_time(TrialView& trial);

struct NamedMetric {
  std::string name;   // for --metric: "ipc"
  std::string title;  // "Instructions per cycle"
  std::string unit;
  const StoredMetric* numerator = nullptr;
  const StoredMetric* denominator = nullptr;
};

/// Those that the trial has the counters for.
std::vector<NamedMetric> named_metrics(TrialView& trial);

/// What a named metric needs, such as "PAPI_TOT_INS and PAPI_TOT_CYC". Empty for any other name.
std::string needed_for(std::string_view name);

}  // namespace perfvault
