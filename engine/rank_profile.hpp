// A trial by rank and region, with work told from waiting: what rank groups and diagnosis reason about.
#pragma once

#include "engine/activity.hpp"

namespace perfvault {

/// Cost that is charged to one region. All that happens under an MPI call or a wait is charged to that call.
struct Charge {
  EventIndex event = no_event;
  std::string name, label;
  Activity activity = Activity::working;
  bool is_setup = false;  // MPI_Init* or MPI_Finalize
  std::vector<double> by_thread;
  std::vector<double> by_rank;  // the most on any thread of the team; if idle, the busiest thread's
};

struct RankTeam {
  std::int64_t number = 0;
  std::string host;
  /// The threads that share the rank's work, its main one first. A thread that only polls, or only waits
  /// for the others to end, is not among them.
  std::vector<ThreadIndex> threads;
  ThreadIndex busiest = 0;
};

struct RankProfile {
  TrialInfo trial;
  std::string metric, unit;
  bool sampled = false;                 // it counts no calls
  std::vector<ThreadActivity> threads;  // all of the trial's
  std::vector<RankTeam> ranks;          // those with a processor; never empty
  std::vector<double> work;             // by rank: its busiest thread's
  std::vector<Charge> charges;          // of all but the slightest regions, largest first
  double runtime = 0;                   // the largest total of a processor
  std::vector<std::string> notes;

  /// What one sample may stand for; 0 unless time was sampled.
  double sample_period() const { return sampled && unit == "s" ? 0.005 : 0; }
};

/// Throws NotAvailable, naming the `analysis`, unless the measure adds up and has values by thread.
RankProfile rank_profile(Measure& measure, const ActivityRules& rules, std::string_view analysis);

}  // namespace perfvault
