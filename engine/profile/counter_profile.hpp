// The named metrics, such as instructions per cycle, of the regions that take most time.
#pragma once

#include "engine/profile/top.hpp"
#include "engine/table.hpp"

namespace perfvault {

struct CounterProfile {
  struct Ratio {
    std::string name, title, unit;
    double overall = unknown;    // over all regions and threads
    std::vector<double> values;  // exclusive, as `regions`
  };
  std::vector<std::string> regions;  // labels
  std::vector<double> shares;        // of the cost that ranked them
  std::vector<Ratio> ratios;         // none if the trial lacks the counters
  std::vector<std::string> notes;
};

/// For the regions of `ranking`, a flat profile of the same trial.
CounterProfile counter_profile(TrialView& trial, const Top& ranking);
Table counter_table(const CounterProfile& profile);

}  // namespace perfvault
