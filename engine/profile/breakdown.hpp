// Where each of several trials spends its cost, in terms that they share.
#pragma once

#include "engine/activity.hpp"

namespace perfvault {

struct Breakdown {
  struct Row {
    TrialInfo trial;
    std::array<double, activity_count> activities{};  // shares of processors x run time; may be unknown
    std::vector<double> regions;                      // shares of all threads' total, as `Breakdown::regions`
    bool has_blind_spot = false;                      // then the working share is an upper bound
    double unmeasured = unknown;  // the rest of the activities: processors whose total is under the run time

    void forget_activities() { activities.fill(unmeasured = unknown); }
  };
  std::string metric, unit;
  std::vector<std::string> regions;  // labels of those with the largest share in any trial, largest first
  std::vector<Row> rows;             // in the order of the trials
  std::vector<std::string> notes;
  std::vector<std::string> region_keys;   // as `regions`
  std::vector<std::string> region_order;  // of the last trial, for their colours
};

Breakdown breakdown(StoreReader& reader, const std::vector<TrialInfo>& trials, const AnalysisOptions& options,
                    std::size_t most_regions);

}  // namespace perfvault
