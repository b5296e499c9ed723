// A trial by rank and region, with work told from waiting: what rank groups and diagnosis reason about.
#pragma once

#include "engine/balance/region_costs.hpp"
#include "engine/processors.hpp"

namespace perfvault {

struct RankTeam {
  std::int64_t number = 0;
  std::string host;
  std::vector<ThreadIndex> threads;  // its processors
  bool uses_openmp = false;
  ThreadIndex busiest = 0;
  ThreadIndex main = 0;  // the one that communicates most, else the first
};

struct RankProfile {
  TrialInfo trial;
  std::string metric, unit;
  double per_second = 0;                // 1 for a time, a usual clock rate for cycles, otherwise 0
  bool sampled = false;                 // it counts no calls
  std::vector<ThreadActivity> threads;  // all of the trial's
  std::vector<RankTeam> ranks;          // those with a processor; never empty
  /// By rank: its busiest thread's work or, if that is more, its main thread's with its waits for the team.
  std::vector<double> work;
  std::vector<RegionCost> regions;  // of all but the slightest regions, largest first
  double runtime = 0;               // the largest total of a processor
  std::optional<BlindSpot> blind_spot;
  std::vector<std::string> notes;
  double sample_period = 0;  // what one sample may stand for; 0 unless time or cycles were sampled
  bool is_wall_clock = false;
};

/// Throws NotAvailable, naming the `analysis`, unless the measure adds up and has values by thread.
RankProfile rank_profile(Measure& measure, const ActivityRules& rules, std::string_view analysis);

}  // namespace perfvault
