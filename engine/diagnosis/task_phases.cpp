#include "engine/diagnosis/task_phases.hpp"

#include <algorithm>

#include "schema/trace/trace_reader.hpp"

namespace perfvault {
namespace {

/// Widens `tasks` to hold all the line's work. It reads from each end only as far as the first task.
void widen_to_tasks(TimeSpan& tasks, TraceLine& line, const std::vector<Activity>& activities) {
  const auto widen_to_block = [&](std::size_t block) {
    const TraceSteps steps = line.block(block);
    bool found = false;
    for (std::size_t step = 0; step < steps.events.size(); ++step) {
      if (steps.events[step] == no_event || activities[steps.events[step]] != Activity::working) continue;
      tasks = {std::min(tasks.from_ns, steps.edges[step]), std::max(tasks.to_ns, steps.edges[step + 1])};
      found = true;
    }
    return found;
  };
  std::size_t first = 0;
  while (first < line.blocks() && !widen_to_block(first)) ++first;
  for (std::size_t last = line.blocks() - 1; last > first && !widen_to_block(last);) --last;
}

double idle_seconds(const EventTimes& times, const std::vector<Activity>& activities) {
  std::uint64_t ns = 0;
  for (std::size_t at = 0; at < times.events.size(); ++at) {
    if (times.events[at] == no_event || activities[times.events[at]] == Activity::idle) ns += times.ns[at];
  }
  return static_cast<double>(ns) / 1e9;
}

}  // namespace

std::map<ThreadIndex, WorkerIdleness> worker_idleness(TrialView& trial, const ActivityRules& rules) {
  std::map<ThreadIndex, WorkerIdleness> idleness;
  if (!trial.info().has_trace || !trial.focus().empty()) return idleness;
  const auto activities = event_activities(trial, rules);
  const auto queues = ready_queues(trial.reader().gauges(trial.info()));
  naming_damage(trial.info(), [&] {
    const TraceReader traces(trial.reader(), trial.info(), activities.size());
    TimeSpan tasks{INT64_MAX, INT64_MIN};
    for (const ThreadIndex thread : traces.threads()) {
      TraceLine line = traces.line(thread);
      if (trial.threads()[thread].kind == ThreadKind::worker) widen_to_tasks(tasks, line, activities);
    }
    if (tasks.from_ns >= tasks.to_ns) return;

    for (const ThreadIndex thread : traces.threads()) {
      TraceLine line = traces.line(thread);
      WorkerIdleness& idle =
          idleness[thread] = {idle_seconds(line.times({traces.span().from_ns, tasks.from_ns}), activities),
                              idle_seconds(line.times({tasks.to_ns, traces.span().to_ns}), activities),
                              idle_seconds(line.times(tasks), activities)};
      const auto queue = queues.find(trial.threads()[thread].rank);
      if (queue == queues.end() || !traces.has_gauge(queue->second)) continue;
      GaugeLine ready = traces.gauge(queue->second);
      idle.while_ready_s = idle_seconds(line.times(tasks, &ready), activities);
    }
  });
  return idleness;
}

}  // namespace perfvault
