#include <fmt/core.h>

#include <algorithm>

#include "engine/regression/changes.hpp"
#include "engine/regression/student.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// Every table here starts with the first trial after the change.
Table table_of(const Changes& found, std::vector<Field> more) {
  more.insert(more.begin(), {"series", "Series", Style::name,
                             found.history.series.size() > 1 ? Audience::all : Audience::programs});
  return {trial_fields(Audience::all, more), {}, found.notes};
}

void add_row(Table& table, const Changes& found, const Change& change, std::vector<Value> more) {
  more.insert(more.begin(), found.history.series[change.series].label);
  table.rows.push_back(trial_row(found.history.runs[change.run].trial, more));
}

template <class Item, class Describe>
Value joined(const std::vector<Item>& items, Describe describe) {
  std::vector<std::string> texts(items.size());
  std::ranges::transform(items, texts.begin(), describe);
  return text_or_null(join(texts, "; "));
}

std::string describe_cause(const Cause& cause) {
  return fmt::format("{} {:+.1f}%", cause.label, cause.contribution * 100);
}

}  // namespace

Table changes_table(const Changes& found) {
  const History& history = found.history;
  Table table = table_of(found, {{"started_at", "Started"},
                                 {"before", "Before", Style::quantity, Audience::all, history.unit()},
                                 {"after", "After", Style::quantity, Audience::all, history.unit()},
                                 {"change", "Change", Style::change},
                                 for_programs("direction"),
                                 {"is", "Is", Style::text, Audience::people},
                                 for_programs("p_value", Style::number),
                                 {"significance", "p-value", Style::text, Audience::people},
                                 {"cause", "Main cause", Style::name, Audience::people}});
  table.fields.insert(
      table.fields.end(),
      {for_programs("event"), for_programs("event_change", Style::number), for_programs("causes"),
       for_programs("metadata"), for_programs("previous_trial_id", Style::id),
       for_programs("runs_before", Style::id), for_programs("runs_after", Style::id),
       for_programs("order_value"), for_programs("metric"), for_programs("unit"), for_programs("application"),
       for_programs("experiment"), for_programs("processors", Style::id), for_programs("group"),
       for_programs("accepted", Style::id)});
  for (const Change& change : found.changes) {
    const HistoryRun& run = history.runs[change.run];
    const RunSeries& series = history.series[change.series];
    const Cause cause = change.causes.empty() ? Cause{} : change.causes.front();
    const std::string direction = change.hidden             ? "hidden"
                                  : !series.direction_known ? ""
                                  : change.worse            ? "worse"
                                                            : "better";
    add_row(table, found, change,
            {run.trial.started_at,
             change.before,
             change.after,
             change.change,
             text_or_null(direction),
             change.accepted && change.worse ? "worse, accepted" : direction,
             change.p_value,
             change.p_value < 1e-9 ? "<1e-09" : fmt::format("{:.1g}", change.p_value),
             text_or_null(cause.label),
             text_or_null(cause.region.name),
             relative_change(cause.before, cause.after),
             joined(change.causes, describe_cause),
             joined(change.metadata, describe_metadata_change),
             number(history.runs[change.previous_run].trial.id),
             count_value(change.runs_before),
             count_value(change.runs_after),
             history.order_value(run),
             series.metric,
             text_or_null(series.unit),
             run.trial.application,
             run.trial.experiment,
             optional_value(run.trial.processors),
             text_or_null(series.group),
             std::int64_t{change.accepted ? 1 : 0}});
  }
  return table;
}

Table causes_table(const Changes& found) {
  const std::string unit = found.history.unit();
  Table table = table_of(found, {for_programs("event"),
                                 {"label", "Region", Style::name, Audience::people},
                                 {"before", "Before", Style::quantity, Audience::all, unit},
                                 {"after", "After", Style::quantity, Audience::all, unit},
                                 {"event_change", "Its change", Style::change},
                                 {"contribution", "Of the total", Style::change},
                                 for_programs("metric"),
                                 for_programs("unit")});
  for (const Change& change : found.changes) {
    const RunSeries& series = found.history.series[change.series];
    for (const Cause& cause : change.causes) {
      add_row(table, found, change,
              {cause.region.name, cause.label, cause.before, cause.after,
               relative_change(cause.before, cause.after), cause.contribution, series.metric,
               text_or_null(series.unit)});
    }
  }
  return table;
}

Table changed_metadata_table(const Changes& found) {
  Table table = table_of(found, metadata_change_fields({"before", "Before", Style::sentence},
                                                       {"after", "After", Style::sentence}));
  for (const Change& change : found.changes) {
    for (const MetadataChange& item : change.metadata)
      add_row(table, found, change, metadata_change_row(item));
  }
  return table;
}

Table run_levels_table(const Changes& found) {
  const History& history = found.history;
  std::vector<double> levels(history.runs.size(), unknown);
  for (const HeldLevel& level : found.levels) {
    for (std::size_t position = level.positions.begin; position < level.positions.end; ++position)
      levels[history.series[level.series].runs[position]] = level.value;
  }
  Table table = history_table(history);
  table.notes = found.notes;
  table.fields.push_back({"level", "Level", Style::quantity, Audience::all, history.unit()});
  table.fields.push_back({"outlier", "Outlier", Style::id});
  for (std::size_t run = 0; run < levels.size(); ++run) {
    table.rows[run].emplace_back(levels[run]);
    table.rows[run].emplace_back(std::int64_t{std::ranges::binary_search(found.outliers, run) ? 1 : 0});
  }
  return table;
}

}  // namespace perfvault
