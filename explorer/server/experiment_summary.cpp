#include "explorer/server/experiment_summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "engine/registry/analysis.hpp"
#include "engine/registry/spelling.hpp"
#include "engine/regression/changes.hpp"
#include "explorer/server/result_json.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

using nlohmann::json;

constexpr std::size_t most_examined_runs = 100;

json sparkline_json(const History& history, const RunSeries& series, const char* over) {
  json ids = json::array();
  for (const std::size_t run : series.runs) ids.push_back(number(history.runs[run].trial.id));
  return {{"over", over},        {"label", series.label},       {"quantity", series.quantity},
          {"unit", series.unit}, {"trial_ids", std::move(ids)}, {"values", history.values(series)}};
}

/// The newest run at each processor count. It has no runs unless all the series measure the same.
RunSeries over_processors(const History& history) {
  RunSeries joined{.unit = history.series[0].unit, .quantity = history.series[0].quantity};
  std::map<std::int64_t, std::size_t> newest;
  for (const RunSeries& series : history.series) {
    if (series.runs.empty()) continue;
    const auto processors = history.runs[series.runs.back()].trial.processors;
    const bool is_alike = series.quantity == joined.quantity && series.unit == joined.unit;
    if (!is_alike || !processors || !newest.emplace(*processors, series.runs.back()).second) return joined;
  }
  for (const auto& entry : newest) joined.runs.push_back(entry.second);
  if (!newest.empty())
    joined.label = fmt::format("{} to {} processors", newest.begin()->first, newest.rbegin()->first);
  return joined;
}

/// The series of the latest change; without one, the longest series, or the study if that is longer.
json sparkline_of(const Changes& found) {
  const History& history = found.history;
  if (!found.changes.empty())
    return sparkline_json(history, history.series[found.changes.back().series], "runs");
  if (history.series.empty()) return nullptr;
  const RunSeries& longest =
      *std::ranges::max_element(history.series, {}, [](const RunSeries& one) { return one.runs.size(); });
  const RunSeries study = over_processors(history);
  if (study.runs.size() > longest.runs.size()) return sparkline_json(history, study, "processors");
  return longest.runs.empty() ? json() : sparkline_json(history, longest, "runs");
}

void add_trend(json& summary, StoreReader& reader, std::span<const TrialInfo* const> runs) {
  // By their ids, since to select by name would read all the experiment's trials again.
  std::vector<std::string> ids;
  for (const TrialInfo* run : runs) ids.push_back(fmt::format("@{}", number(run->id)));
  AnalysisResult result = AnalysisCall({"changes", {{"trials", join(ids, ",")}}}).run(reader);
  const auto& found = result.data_as<Changes>();
  summary["sparkline"] = sparkline_of(found);
  // Where a setting splits the runs into levels, a step between them says nothing about the code.
  for (const RunSeries& series : found.history.series) {
    if (!series.unlike.empty()) summary["unlike"] = spelled(series.unlike, Spelling::command_line);
  }
  if (found.changes.empty()) return;
  if (const auto& causes = found.changes.back().causes; !causes.empty()) summary["cause"] = causes[0].label;
  summary["change"] = json::parse(table_json(std::move(result.table), json::object()))["rows"].back();
  summary["worse"] = found.changes.back().worse;
  summary["position"] = found.changes.back().position;
}

}  // namespace

json experiment_summary(StoreReader& reader, const std::vector<const TrialInfo*>& runs,
                        std::vector<NamedValue> filters, const std::string& store) {
  std::set<std::string> formats;
  std::set<std::int64_t> processors;
  for (const TrialInfo* run : runs) {
    formats.insert(run->format);
    if (run->processors) processors.insert(*run->processors);
  }
  const TrialInfo& last = *runs.back();
  const std::size_t examined = std::min(runs.size(), most_examined_runs);
  filters.push_back({"trials", last.experiment_name()});
  if (examined < runs.size()) filters.push_back({"last", std::to_string(examined)});
  json summary{{"application", last.application},
               {"experiment", last.experiment},
               {"selection", last.experiment_name()},
               {"trials", runs.size()},
               {"first_started_at", runs.front()->started_at},
               {"last_started_at", last.started_at},
               {"last_trial_id", number(last.id)},
               {"last_runtime_s", last.runtime_s},
               {"formats", formats},
               {"has_trace", std::ranges::any_of(runs, &TrialInfo::has_trace)},
               {"processors", processors},
               {"sparkline", nullptr},
               {"change", nullptr},
               {"cause", nullptr},
               {"unlike", nullptr},
               {"worse", false},
               {"position", nullptr},
               {"examined", examined},
               {"note", nullptr},
               {"command", command_line({"changes", std::move(filters)}, store)}};
  try {
    add_trend(summary, reader, std::span(runs).last(examined));
  } catch (const Error& error) {
    reader.throw_if_cancelled();  // SQLite reports that as a failure
    summary["note"] = spelled(error.what(), Spelling::command_line);
  }
  return summary;
}

}  // namespace perfvault
