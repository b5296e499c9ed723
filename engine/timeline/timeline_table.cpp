#include <algorithm>

#include "engine/timeline/timeline.hpp"
#include "engine/trial_fields.hpp"

namespace perfvault {
namespace {

Field seconds_field(std::string key, std::string heading, bool useful = true) {
  return {std::move(key), std::move(heading), Style::quantity, shown_if(useful), "s"};
}

/// People are spared the columns that are empty for this kind of trace.
std::vector<Field> lane_fields(const Timeline& timeline) {
  const auto occurs = [&](Activity activity) {
    return std::ranges::any_of(timeline.lanes, [&](const auto& lane) { return lane.seconds(activity) > 0; });
  };
  const bool queued = !timeline.queues.empty();
  return trial_fields(
      Audience::programs,
      {{"thread_id", "Thread id", Style::id, Audience::programs},
       {"thread", timeline.of_workers() ? "Worker" : "Thread", Style::name},
       {"rank", "Rank", Style::id, Audience::programs},
       seconds_field("from_s", "From", false),
       seconds_field("to_s", "To", false),
       seconds_field("working_s", "Working"),
       seconds_field("communication_s", "Communication", occurs(Activity::communication)),
       seconds_field("idle_s", "Idle"),
       seconds_field("idle_no_task_ready_s", "No task was ready", queued),
       seconds_field("idle_tasks_waiting_s", "Tasks were waiting", queued),
       seconds_field("overhead_s", "Overhead", timeline.of_workers() || occurs(Activity::overhead)),
       seconds_field("untraced_s", "Untraced"),
       {"working_share", "Working share", Style::percent},
       {"ready_tasks_max", "Most ready tasks", Style::number, Audience::programs},
       {"ready_tasks_mean", "Mean ready tasks", Style::number, Audience::programs},
       seconds_field("outside_s", "Outside",
                     timeline.trial.focus && timeline.trial.focus->request().within)});
}

}  // namespace

Table timeline_table(const Timeline& timeline) {
  Table table{.fields = lane_fields(timeline), .notes = timeline.notes};
  for (const Timeline::Lane& lane : timeline.lanes) {
    const Timeline::Queue queue = lane.queue ? timeline.queues[*lane.queue] : Timeline::Queue{};
    table.rows.push_back(trial_row(
        timeline.trial,
        {lane.thread.id, lane.thread.name, lane.thread.rank, timeline.from_s, timeline.to_s,
         lane.seconds(Activity::working), lane.seconds(Activity::communication), lane.seconds(Activity::idle),
         lane.idle_no_task_ready_s, lane.idle_tasks_waiting_s, lane.seconds(Activity::overhead),
         lane.untraced_s, lane.seconds(Activity::working) / (timeline.to_s - timeline.from_s), queue.max,
         queue.mean, lane.outside_s}));
  }
  return table;
}

Table timeline_function_table(const Timeline& timeline) {
  Table table{
      .fields = trial_fields(Audience::programs, {{"event", "Event", Style::name, Audience::programs},
                                                  {"short_name", "Function", Style::name, Audience::people},
                                                  seconds_field("sum_s", "Sum"),
                                                  seconds_field("mean_s", "Mean over threads"),
                                                  {"share", "Share", Style::percent}}),
      .notes = timeline.notes};
  for (const Timeline::Function& function : timeline.functions) {
    const TimelinePicture::Key& key = function.key;
    const double mean_s = function.seconds / static_cast<double>(timeline.lanes.size());
    table.rows.push_back(
        trial_row(timeline.trial, {key.event.empty() ? key.name : key.event, key.name, function.seconds,
                                   mean_s, mean_s / (timeline.to_s - timeline.from_s)}));
  }
  return table;
}

Table timeline_queue_table(const Timeline& timeline) {
  Table table{.fields = {{"queue", "Ready queue", Style::name},
                         {"rank", "Rank", Style::id},
                         {"ready_tasks_max", "Most tasks", Style::number},
                         {"ready_tasks_mean", "Mean over time", Style::number}}};
  for (const Timeline::Queue& queue : timeline.queues) {
    table.rows.push_back({queue.gauge.owner, queue.gauge.rank, queue.max, queue.mean});
  }
  return table;
}

}  // namespace perfvault
