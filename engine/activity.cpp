#include "engine/activity.hpp"

#include <algorithm>
#include <cmath>

#include "schema/store/user_rules.hpp"

namespace perfvault {

ActivityRules with_stored_rules(TrialView& trial, ActivityRules rules) {
  rules.added.clear();
  for (UserRule& rule : user_rules(trial.reader())) {
    if (rule.application == trial.info().application)
      rules.added.emplace_back(rule.activity, std::move(rule.pattern));
  }
  return rules;
}

std::vector<Activity> event_activities(TrialView& trial, const ActivityRules& rules) {
  return event_activities(trial.events(), with_stored_rules(trial, rules));
}

std::vector<Activity> event_activities(const std::vector<Event>& events, const ActivityRules& rules) {
  std::vector<Activity> activities;
  for (const EventClass& event : classify_events(events, rules)) activities.push_back(event.activity);
  return activities;
}

ThreadActivities thread_activities(Measure& measure, const ActivityRules& rules) {
  TrialView& trial = measure.trial();
  const auto scan = [&](const std::vector<EventIndex>& regions, const ColumnVisitor& visit) {
    measure.scan(EventKind::region, visit, &regions);
  };
  return {trial.events(), trial.threads(), with_stored_rules(trial, rules), scan};
}

std::map<std::int64_t, Activity> region_activities(Measure& measure, const ActivityRules& rules) {
  const std::vector<Event>& events = measure.trial().events();
  const ThreadActivities activities = thread_activities(measure, rules);
  const EventKind kind = kind_for_activities(measure.trial().info());
  std::map<std::int64_t, Activity> by_id;
  std::vector<EventIndex> in_doubt;
  for (EventIndex event = 0; event < events.size(); ++event) {
    if (events[event].kind != EventKind::path) by_id[events[event].id] = activities.of(event).activity;
    if (events[event].kind == kind && (kind == EventKind::path || activities.depends_on_thread(event)))
      in_doubt.push_back(event);
  }
  if (!measure.additive() || in_doubt.empty()) return by_id;

  std::map<std::int64_t, std::array<double, activity_count>> costs;
  const auto add = [&](EventIndex event, const Column& column) {
    auto& parts = costs[events[kind == EventKind::path ? events[event].region : event].id];
    for (std::size_t cell = 0; cell < column.size(); ++cell)
      parts[static_cast<std::size_t>(activities.on(event, column.threads[cell]))] += column.exclusive[cell];
  };
  measure.scan(kind, add, &in_doubt);
  for (const auto& [id, parts] : costs) {
    const auto most = std::ranges::max_element(parts);
    if (*most > 0) by_id[id] = static_cast<Activity>(most - parts.begin());
  }
  return by_id;
}

std::array<double, activity_count> mean_parts(std::span<const ThreadActivity> threads) {
  std::array<double, activity_count> means{};
  for (const ThreadActivity& thread : threads) {
    for (std::size_t part = 0; part < activity_count; ++part) means[part] += thread.parts[part];
  }
  for (double& mean : means) mean /= static_cast<double>(threads.size());
  return means;
}

std::vector<ThreadActivity> activity_by_thread(Measure& measure, const ActivityRules& rules) {
  return activity_by_thread(measure, thread_activities(measure, rules));
}

std::vector<ThreadActivity> activity_by_thread(Measure& measure, const ThreadActivities& activities) {
  measure.require_callees("a division by activity");
  std::vector<ThreadActivity> threads;
  for (const double total : measure.thread_totals()) {
    threads.push_back({measure.sums_only() ? whole_trial : static_cast<ThreadIndex>(threads.size()), total});
  }
  const EventKind kind = kind_for_activities(measure.trial().info());
  const std::vector<Event>& events = measure.trial().events();
  std::vector<EventIndex> not_working;
  for (EventIndex event = 0; event < events.size(); ++event) {
    if (events[event].kind == kind &&
        (activities.of(event).activity != Activity::working || activities.depends_on_thread(event))) {
      not_working.push_back(event);
    }
  }

  const auto add = [&](EventIndex event, const Column& column) {
    const EventClass& about = activities.of(event);
    for (std::size_t cell = 0; cell < column.size(); ++cell) {
      ThreadActivity& thread = threads.at(measure.sums_only() ? 0 : column.threads[cell]);
      const Activity activity = activities.on(event, thread.thread);
      const double cost = column.exclusive[cell];
      thread.parts[static_cast<std::size_t>(activity)] += cost;
      if (activity == Activity::communication && about.has(trait::startup)) thread.startup += cost;
      if (activity == Activity::idle && !about.has(trait::external)) thread.team_waiting += cost;
    }
  };
  measure.scan(kind, add, &not_working);
  for (ThreadActivity& thread : threads) {
    const double rest =
        thread.total - thread[Activity::communication] - thread[Activity::idle] - thread[Activity::overhead];
    const bool only_rounding = std::abs(rest) <= 1e-12 * std::abs(thread.total);
    thread.parts[static_cast<std::size_t>(Activity::working)] = only_rounding ? 0 : rest;
  }
  return threads;
}

}  // namespace perfvault
