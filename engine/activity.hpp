// How a stored trial's cost divides by activity. The rules are those of schema/rules/, applied when asked.
#pragma once

#include <array>

#include "engine/metrics/measure.hpp"
#include "schema/rules/activity.hpp"

namespace perfvault {

/// What every analysis is told.
struct AnalysisOptions {
  std::string metric;  // empty: the default (see Measure)
  ActivityRules rules;
  FocusRequest focus;  // the trials carry it; this is for the commands that a result offers

  /// For analyses whose figures would mislead if another metric stood in for time unasked.
  std::string metric_or_time() const { return metric.empty() ? "time" : metric; }
};

/// `rules`, and those that the store holds for the trial's application.
ActivityRules with_stored_rules(TrialView& trial, ActivityRules rules);

/// For each event of a trial.
std::vector<Activity> event_activities(TrialView& trial, const ActivityRules& rules);
std::vector<Activity> event_activities(const std::vector<Event>& events, const ActivityRules& rules);
ThreadActivities thread_activities(Measure& measure, const ActivityRules& rules);

/// The activity of a region by its name alone, for regions of several trials.
class ActivityClassifier {
 public:
  explicit ActivityClassifier(ActivityRules rules) : rules_(std::move(rules)) {}
  Activity activity(const Event& region) const { return classify_events({&region, 1}, rules_)[0].activity; }

 private:
  ActivityRules rules_;
};

/// By a region's id: the activity that most of its cost has. A sample under an MPI call lands in a callee,
/// whose own name says nothing of communication.
std::map<std::int64_t, Activity> region_activities(Measure& measure, const ActivityRules& rules);

/// The events whose exclusive values tell the activities apart: paths where they are complete.
inline EventKind kind_for_activities(const TrialInfo& trial) {
  return trial.call_tree == CallTree::complete ? EventKind::path : EventKind::region;
}

/// How one thread's total divides.
struct ThreadActivity {
  ThreadIndex thread = 0;
  double total = 0;
  std::array<double, activity_count> parts{};
  double startup = 0;       // a part of communication: MPI_Init*, MPI_Finalize and their like
  double team_waiting = 0;  // a part of idle: for the rank's other threads

  double operator[](Activity activity) const { return parts[static_cast<std::size_t>(activity)]; }
};

/// By Activity.
std::array<double, activity_count> mean_parts(std::span<const ThreadActivity> threads);

/// For every thread; with sums only, one entry. The measure must add up.
std::vector<ThreadActivity> activity_by_thread(Measure& measure, const ActivityRules& rules);
std::vector<ThreadActivity> activity_by_thread(Measure& measure, const ThreadActivities& activities);

}  // namespace perfvault
