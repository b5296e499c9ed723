#pragma once

#include "engine/activity.hpp"
#include "engine/table.hpp"

namespace perfvault {

struct RegionImbalanceOptions : AnalysisOptions {
  bool inclusive = false;
  std::size_t limit = 20;  // regions a trial; 0: all
};

/// One region's value over the threads that analyses of balance use, with 0 where it is absent.
struct UnevenRegion {
  Event region;
  std::string label;
  Activity activity = Activity::working;  // of most of its cost
  std::optional<std::int64_t> threads_present;
  Statistics values;
  std::vector<Thread> highest;  // up to three, highest first; none where the source kept no rank's own value
  std::string path;             // where the values are those of one call path
  bool is_inclusive = false;

  /// The most that evening it out could save. These do not add up over regions.
  double imbalance() const { return values.max - values.mean; }
};

struct TrialRegionImbalance {
  TrialInfo trial;
  std::string metric, unit;
  std::size_t threads = 0;
  std::vector<UnevenRegion> regions;  // largest imbalance first
};

struct RegionImbalance {
  std::vector<TrialRegionImbalance> trials;  // by experiment, then processors, then date
  std::vector<std::string> notes;
};

RegionImbalance region_imbalance(StoreReader& reader, const std::vector<TrialInfo>& trials,
                                 const RegionImbalanceOptions& options);
Table region_imbalance_table(const RegionImbalance& result);

}  // namespace perfvault
