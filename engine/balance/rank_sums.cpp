#include "engine/balance/rank_sums.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/event_names.hpp"
#include "schema/base/mention.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_callers_in_label = 3;

/// Extremes are those of one stored metric; of an expression, nothing is known.
std::pair<RankSpreads, double> stored_spreads(Measure& measure) {
  TrialView& trial = measure.trial();
  const auto metric = std::ranges::find(trial.metrics(), measure.name(), &StoredMetric::name);
  if (metric == trial.metrics().end()) return {{}, 1};
  return {trial.reader().spreads(trial.info(), metric->index), metric->stored_per_unit};
}

void label_paths(std::vector<PathSpread>& paths, const std::vector<Event>& events) {
  std::vector<const Event*> regions;
  std::vector<std::size_t> places(events.size());
  for (EventIndex event = 0; event < events.size(); ++event) {
    if (events[event].kind != EventKind::region) continue;
    places[event] = regions.size();
    regions.push_back(&events[event]);
  }
  const std::vector<std::string> labels = region_labels(regions);
  std::vector<EventIndex> callers;
  for (PathSpread& path : paths) {
    path.label = labels[places[events[path.path].region]];
    callers.push_back(events[path.path].parent);
  }
  for (std::size_t depth = 0; depth < most_callers_in_label; ++depth) {
    std::map<std::string, std::size_t> uses;
    for (const PathSpread& path : paths) ++uses[path.label];
    for (std::size_t at = 0; at < paths.size(); ++at) {
      if (uses[paths[at].label] < 2 || callers[at] == no_event) continue;
      paths[at].label += " in " + labels[places[events[callers[at]].region]];
      callers[at] = events[callers[at]].parent;
    }
  }
}

}  // namespace

MeanRank mean_rank(Measure& measure, const ActivityRules& rules, std::vector<std::string>& notes) {
  const TrialInfo& trial = measure.trial().info();
  const auto ranks = static_cast<double>(trial.ranks.value_or(1));
  const ThreadActivities activities = thread_activities(measure, rules);
  MeanRank mean{activity_by_thread(measure, activities).at(0)};
  for (double& part : mean.activity.parts) part /= ranks;
  for (double* value : {&mean.activity.total, &mean.activity.startup, &mean.activity.team_waiting})
    *value /= ranks;
  mean.runtime = std::fmax(mean.activity.total, measure.unit() == "s" ? measure.total() : unknown);

  add_notes(notes, measure.notes());
  add_notes(notes, trial_warnings(measure.trial()));
  const auto is_message = [](const EventClass& event) {
    return event.activity == Activity::communication && !event.has(trait::startup);
  };
  if (ranks > 1 && std::ranges::none_of(activities.classes(), is_message)) {
    const std::string reason =
        "no communication between ranks was timed, so waiting for other ranks would count as work";
    mean.blind_spot = {reason, fmt::format("In {}, {}. If a region is such a wait, say so with {}; Caliper "
                                           "times MPI with its option profile.mpi.",
                                           trial.experiment_name(), reason, mention_command("rules"))};
    add_notes(notes, {mean.blind_spot->note});
  }
  return mean;
}

std::vector<PathSpread> path_spreads(Measure& measure, const ActivityRules& rules) {
  const std::vector<Event>& events = measure.trial().events();
  const std::int64_t ranks = measure.trial().info().ranks.value_or(1);
  const ThreadActivities activities = thread_activities(measure, rules);
  const auto stored = stored_spreads(measure);

  std::vector<PathSpread> paths;
  measure.scan(EventKind::path, [&](EventIndex event, const Column& column) {
    const auto found = stored.first.find(event);
    const RankSpread spread = found != stored.first.end() ? found->second : RankSpread{};
    const auto over_all = [&](const std::vector<double>& sums, const RankSpread::Range& range) {
      Statistics values{.sum = statistics(sums).sum};
      values.mean = values.sum / static_cast<double>(ranks);
      if (std::isnan(range.max)) return values;
      // Each figure was rounded by itself.
      values.max = std::max(range.max / stored.second, values.mean);
      if (spread.ranks)
        values.min = *spread.ranks < ranks ? 0 : std::min(range.min / stored.second, values.mean);
      return values;
    };
    paths.push_back({.path = event,
                     .about = activities.of(event),
                     .ranks = spread.ranks,
                     .exclusive = over_all(column.exclusive, spread.exclusive),
                     .inclusive = over_all(column.inclusive, spread.inclusive)});
  });

  std::vector<bool> has_callees(events.size()), waits(events.size());
  for (auto path = paths.rbegin(); path != paths.rend(); ++path) {
    path->has_callees = has_callees[path->path];
    path->only_works = !waits[path->path] && path->about.activity == Activity::working;
    const EventIndex parent = events[path->path].parent;
    if (parent == no_event) continue;
    has_callees[parent] = true;
    if (!path->only_works) waits[parent] = true;
  }
  label_paths(paths, events);
  return paths;
}

}  // namespace perfvault
