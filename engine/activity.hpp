// Tells work from communication, waiting and a runtime's overhead. The rules apply when asked, not at import.
#pragma once

#include <array>

#include "engine/metrics/measure.hpp"

namespace perfvault {

/// Each is a POSIX extended regular expression that replaces the built-in rule, and searches the full name.
struct ActivityRules {
  std::optional<std::string> communication;
  std::optional<std::string> idle;
};

/// What every analysis is told.
struct AnalysisOptions {
  std::string metric;  // empty: the default (see Measure)
  ActivityRules rules;

  /// For analyses whose figures would mislead if another metric stood in for time unasked.
  std::string metric_or_time() const { return metric.empty() ? "time" : metric; }
};

/// The activity of a region by its own name. Throws UsageError for a malformed expression.
class ActivityClassifier {
 public:
  explicit ActivityClassifier(const ActivityRules& rules);
  ~ActivityClassifier();

  /// Nothing where no rule speaks: such a region works, unless it was called while waiting.
  std::optional<Activity> own_activity(const Event& region) const;
  Activity activity(const Event& region) const { return own_activity(region).value_or(Activity::working); }

 private:
  class Pattern;
  std::unique_ptr<Pattern> communication_;
  std::unique_ptr<Pattern> idle_;
};

/// For each event of a trial. A path under an MPI call is communication, and one under a wait is idle.
std::vector<Activity> event_activities(const std::vector<Event>& events, const ActivityRules& rules);

/// How one thread's total divides.
struct ThreadActivity {
  ThreadIndex thread = 0;
  double total = 0;
  std::array<double, activity_count> parts{};
  double mpi_init_and_finalize = 0;  // a part of communication

  double operator[](Activity activity) const { return parts[static_cast<std::size_t>(activity)]; }
};

/// By Activity.
std::array<double, activity_count> mean_parts(std::span<const ThreadActivity> threads);

/// For every thread; with sums only, one entry. The measure must add up.
std::vector<ThreadActivity> activity_by_thread(Measure& measure, const ActivityRules& rules);

/// The threads that analyses of balance use: processors whose total is known and positive. Adds a note on
/// what it left out. Throws NotAvailable, naming the `analysis`, if there are none or the measure does not
/// add up.
std::vector<ThreadIndex> balance_threads(Measure& measure, std::string_view analysis,
                                         std::vector<std::string>& notes);

/// `activity_by_thread` for `balance_threads`.
std::vector<ThreadActivity> processor_activity(Measure& measure, const ActivityRules& rules,
                                               std::string_view analysis, std::vector<std::string>& notes);

}  // namespace perfvault
