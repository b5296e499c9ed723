#include <algorithm>

#include "engine/event_names.hpp"
#include "engine/processors.hpp"
#include "engine/registry/analysis.hpp"
#include "engine/trial_fields.hpp"

namespace perfvault {
namespace {

/// A column for each activity, in their order.
std::vector<Field> with_activity_fields(std::vector<Field> fields, const std::string& unit) {
  for (const auto& [key, heading] : {std::pair("total", "Total"),
                                     {"working", "Working"},
                                     {"communication", "Communication"},
                                     {"idle", "Idle"},
                                     {"overhead", "Overhead"}})
    fields.push_back({key, heading, Style::quantity, Audience::all, unit});
  fields.push_back(for_programs("metric"));
  fields.push_back(for_programs("unit"));
  return fields;
}

std::vector<Value> with_activities(std::vector<Value> row, const ThreadActivity& split,
                                   const Measure& measure) {
  row.emplace_back(split.total);
  row.insert(row.end(), split.parts.begin(), split.parts.end());
  row.insert(row.end(), {measure.name(), measure.unit()});
  return row;
}

std::vector<Field> thread_activity_fields(const std::string& unit = "s", bool several = false) {
  return trial_fields(shown_if(several), with_activity_fields({for_programs("rank", Style::id),
                                                               for_programs("thread", Style::id),
                                                               {"name", "Thread", Style::name},
                                                               {"role", "Role"},
                                                               for_programs("reason")},
                                                              unit));
}

std::vector<Field> region_activity_fields(const std::string& unit = "s", bool several = false) {
  return trial_fields(shown_if(several),
                      with_activity_fields({for_programs("event"), {"label", "Region", Style::name}}, unit));
}

void add_threads(Table& table, Measure& measure, const ActivityRules& rules, std::size_t limit) {
  TrialView& trial = measure.trial();
  measure.require_threads("activity");
  const std::vector<bool> is_processor = processor_flags(trial, rules);
  for (const ThreadActivity& split : activity_by_thread(measure, rules)) {
    if (split.thread == limit && limit > 0) break;
    const Thread& thread = trial.threads()[split.thread];
    const bool is_overruled = is_processor[split.thread] != thread.is_processor();
    const ThreadRole role = !is_overruled           ? thread.role
                            : thread.is_processor() ? ThreadRole::helper
                                                    : ThreadRole::processor;
    table.rows.push_back(trial_row(
        trial.info(), with_activities({thread.rank, thread.thread, thread.name, std::string(word(role)),
                                       is_overruled ? "as chosen" : text_or_null(thread.reason)},
                                      split, measure)));
  }
  if (limit > 0 && trial.threads().size() > limit)
    add_notes(table.notes, {"Only the first threads are listed; " + mention("limit", "0") + " lists all."});
}

void add_regions(Table& table, Measure& measure, const ActivityRules& rules, std::size_t limit) {
  TrialView& trial = measure.trial();
  const std::vector<Event>& events = trial.events();
  const std::vector<bool> is_processor = processor_flags(trial, rules);
  const ThreadActivities activities = thread_activities(measure, rules);
  const EventKind kind = kind_for_activities(trial.info());
  std::map<EventIndex, ThreadActivity> by_region;
  measure.scan(kind, [&](EventIndex event, const Column& column) {
    ThreadActivity& sum = by_region[kind == EventKind::path ? events[event].region : event];
    for (std::size_t cell = 0; cell < column.size(); ++cell) {
      const ThreadIndex thread = column.threads[cell];
      if (thread != whole_trial && !is_processor[thread]) continue;
      sum.total += column.exclusive[cell];
      sum.parts[static_cast<std::size_t>(activities.on(event, thread))] += column.exclusive[cell];
    }
  });

  std::vector<std::pair<EventIndex, ThreadActivity>> regions(by_region.begin(), by_region.end());
  std::erase_if(regions, [](const auto& region) { return !(region.second.total > 0); });
  std::ranges::stable_sort(regions, std::greater(), [](const auto& region) { return region.second.total; });
  if (limit > 0 && regions.size() > limit) {
    regions.resize(limit);
    add_notes(table.notes, {"Only the largest regions are listed; " + mention("limit", "0") + " lists all."});
  }
  std::vector<const Event*> named;
  named.reserve(regions.size());
  for (const auto& region : regions) named.push_back(&events[region.first]);
  const std::vector<std::string> labels = region_labels(named);
  for (std::size_t at = 0; at < regions.size(); ++at)
    table.rows.push_back(
        trial_row(trial.info(), with_activities({named[at]->name, labels[at]}, regions[at].second, measure)));
}

template <auto fields, auto add_rows>
AnalysisResult run_activity(AnalysisScope& scope, const AnalysisCall& call) {
  Table table;
  for_each_available(scope.reader(), scope.trials(), table.notes, [&](TrialView& trial) {
    Measure measure(trial, scope.options().metric_or_time());
    measure.require_additive("activity");
    add_rows(table, measure, scope.options().rules, call.count("limit").value_or(0));
    add_notes(table.notes, measure.notes());
    table.fields = fields(measure.unit(), scope.trials().size() > 1);
  });
  if (table.fields.empty()) table.fields = fields("s", false);
  return {std::move(table)};
}

}  // namespace

Analysis describe_activity() {
  return {.name = "activity",
          .topic = Topic::look,
          .summary = "How each thread's time divides into work, communication, idle time and overhead",
          .details = "Every efficiency and finding is worked out from this split. With " +
                     mention("by", "event") +
                     ", it shows how each region's own time was counted, summed over the processors. " +
                     mention_command("rules") + " lists the rules, and adds your own.",
          .parameters = Parameters{choice_parameter("by", "WHAT",
                                                    "give a row for each thread, or for each event (region)",
                                                    {"thread", "event"}),
                                   {"limit", ParameterType::count, "N",
                                    "at most N rows for each trial; 0 for all", "0", "40"}} +
                        metric_parameters() + focus_parameters() + rule_parameters() + trials_parameters(),
          .views = {{.name = "activity",
                     .summary = "A row for each trial and thread",
                     .fields = [] { return thread_activity_fields(); },
                     .run = run_activity<thread_activity_fields, add_threads>},
                    {.name = "activity_by_event",
                     .summary = "A row for each trial and region",
                     .fields = [] { return region_activity_fields(); },
                     .run = run_activity<region_activity_fields, add_regions>,
                     .chosen_by = {{"by", "event"}}}},
          .examples = {{{"trials", "gromacs/strong/8"}}, {{"trials", "gromacs/strong/8"}, {"by", "event"}}}};
}

}  // namespace perfvault
