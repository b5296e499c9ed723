// What a trial can show that has sums over a known number of ranks, and no rank's own values.
#pragma once

#include "engine/processors.hpp"

namespace perfvault {

inline bool has_ranks_without_threads(const TrialInfo& trial) { return !trial.threads && trial.ranks > 0; }

struct MeanRank {
  ThreadActivity activity;
  /// The slowest rank's time, or the mean rank's total if that is more: a top region leaves a little out.
  double runtime = unknown;
  std::optional<BlindSpot> blind_spot;

  double parallel_efficiency() const { return activity[Activity::working] / runtime; }
};

/// For a trial that `has_ranks_without_threads`. Adds notes as `processor_activity` does.
MeanRank mean_rank(Measure& measure, const ActivityRules& rules, std::vector<std::string>& notes);

/// One call path over all ranks, with 0 where it is absent. In the measure's unit.
struct PathSpread {
  EventIndex path = no_event;
  std::string label;  // "MPI_Wait in solve", with as many callers as tell it from the region's other paths
  EventClass about;
  bool has_callees = false;
  bool only_works = true;             // and so do all its callees
  std::optional<std::int64_t> ranks;  // that have it
  Statistics exclusive, inclusive;    // a minimum or maximum is unknown where the source gave none
};

/// Callers before their callees.
std::vector<PathSpread> path_spreads(Measure& measure, const ActivityRules& rules);

}  // namespace perfvault
