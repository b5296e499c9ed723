// A trial by rank and region, with work told from waiting: what rank groups and diagnosis reason about.
#pragma once

#include "engine/activity.hpp"

namespace perfvault {

/// Cost that is charged to one region. All that happens under an MPI call or a wait is charged to that call.
struct Charge {
  EventIndex event = no_event;
  std::string name, label;
  Activity activity = Activity::working;
  bool is_setup = false;      // MPI_Init* or MPI_Finalize
  bool is_outermost = false;  // a timer around all others, whose own cost is whatever has no timer
  std::vector<double> by_thread;
  std::vector<double> by_rank;  // the most on any thread of the team; if idle, the busiest thread's
};

struct RankTeam {
  std::int64_t number = 0;
  std::string host;
  /// The threads that share the rank's work, in order. A thread that only polls, or only waits
  /// for the others to end, is not among them.
  std::vector<ThreadIndex> threads;
  ThreadIndex busiest = 0;
  ThreadIndex main = 0;  // the one that communicates most, else the first; it may be none of the team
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
  std::vector<Charge> charges;  // of all but the slightest regions, largest first
  double runtime = 0;           // the largest total of a processor
  std::vector<std::string> notes;

  /// What one sample may stand for; 0 unless time or cycles were sampled.
  double sample_period() const { return sampled ? 0.005 * per_second : 0; }
};

/// Throws NotAvailable, naming the `analysis`, unless the measure adds up and has values by thread.
RankProfile rank_profile(Measure& measure, const ActivityRules& rules, std::string_view analysis);

}  // namespace perfvault
