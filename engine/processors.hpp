// The threads that analyses of balance use, and how far their measurements can be trusted.
#pragma once

#include "engine/activity.hpp"

namespace perfvault {

/// For each thread: its role says so, or the pattern that replaces the roles.
std::vector<bool> processor_flags(TrialView& trial, const ActivityRules& rules);

/// The threads that are no processors for one reason.
struct LeftOutThreads {
  std::string reason;
  std::string phrase;  // "8 threads (nothing measured)"
  std::vector<ThreadIndex> threads;
};
std::vector<LeftOutThreads> left_out_threads(TrialView& trial, const ActivityRules& rules);

/// "rank 0 thread 4, rank 0 thread 5 and 6 more".
std::string thread_list(const std::vector<Thread>& threads, std::span<const ThreadIndex> which);

/// The processors whose total is known and positive. Adds notes on what it left out, and the trial's
/// warnings. Throws NotAvailable, naming the `analysis`, if there are none or the measure does not add up.
std::vector<ThreadIndex> balance_threads(Measure& measure, const ActivityRules& rules,
                                         std::string_view analysis, std::vector<std::string>& notes);

/// A kind of waiting that the profiler could not have seen, so that it would pass for work.
struct BlindSpot {
  std::string reason;  // "no MPI call was timed, so waiting for other ranks would count as work"
  std::string note;    // whole sentences, with what to do
};
std::optional<BlindSpot> find_blind_spot(TrialView& trial, const ThreadActivities& activities,
                                         std::span<const ThreadIndex> processors);

struct ProcessorActivity {
  std::vector<ThreadActivity> processors;  // the `balance_threads`
  bool has_blind_spot = false;             // then a note says which
};
ProcessorActivity processor_activity(Measure& measure, const ActivityRules& rules, std::string_view analysis,
                                     std::vector<std::string>& notes);

/// POP's factors that one profile gives, from each processor's working time u and the largest total T.
struct Efficiencies {
  double load_balance = unknown;   // mean(u) / max(u)
  double communication = unknown;  // max(u) / T
  double parallel = unknown;       // mean(u) / T
};

Efficiencies efficiencies_of(std::span<const ThreadActivity> processors);

/// For people, who would take a perfect figure from such a trial for a finding.
inline double unless_blindly_perfect(double efficiency, bool has_blind_spot) {
  return has_blind_spot && efficiency >= 0.99 ? unknown : efficiency;
}

/// What makes the trial's numbers doubtful, in whole sentences that name it.
std::vector<std::string> trial_warnings(TrialView& trial);

}  // namespace perfvault
