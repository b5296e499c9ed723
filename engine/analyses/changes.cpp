#include "engine/analyses/series_parameters.hpp"

namespace perfvault {
namespace {

template <Table (*table_of)(const Changes&)>
AnalysisResult run_changes(AnalysisScope& scope, const AnalysisCall& call) {
  Changes found = changes(scope.reader(), scope.trials(), changes_options_of(scope));
  AnalysisResult result{table_of(found)};
  if (const auto limit = call.number("fail_above")) result.verdict = judge_changes(found, *limit);
  result.data = std::move(found);
  return result;
}

Changes no_changes() { return {}; }

template <Table (*table_of)(const Changes&)>
std::vector<Field> changes_fields() {
  return table_of(no_changes()).fields;
}

template <Table (*table_of)(const Changes&)>
AnalysisView changes_view(const char* name, const char* summary,
                          const std::vector<NamedValue>& chosen_by = {}) {
  return {.name = name,
          .summary = summary,
          .fields = changes_fields<table_of>,
          .run = run_changes<table_of>,
          .chosen_by = chosen_by,
          .positional = {"metric", "event", "order_by"},
          .untyped = {"order_value"}};
}

}  // namespace

Analysis describe_changes() {
  return {
      .name = "changes",
      .summary = "When runs got slower or faster, in which regions, and what else changed",
      .details =
          "It finds the change points in a series of runs, and lists each under the first run after it. Each "
          "experiment, processor count and group is a separate series. A step counts as a change once three "
          "runs confirm it; until then those runs are outliers.\n" +
          mention("fail_above") +
          " makes it a gate, which compares the recent runs with the best level that the series has ever "
          "held. One slow run fails the gate if it is the newest and lies beyond the noise. A slowdown that "
          "has since been fixed passes. To accept a slowdown, tag one of the slow trials with accepted=yes.",
      .parameters =
          Parameters{{"fail_above", ParameterType::percent, "PERCENT",
                      "fail (exit status 3) if a series is now worse by more than this"},
                     choice_parameter("by", "WHAT",
                                      "give a row for each change, for each event (region) that caused one, "
                                      "for each item of metadata that changed with one, or for each run",
                                      {"change", "event", "metadata", "run"})} +
          series_parameters() + metric_parameters() + focus_parameters() + rule_parameters() +
          trials_parameters(),
      .views = {changes_view<changes_table>("changes", "A row for each change"),
                changes_view<causes_table>("changes_by_event",
                                           "A row for each region that accounts for a change",
                                           {{"by", "event"}}),
                changes_view<changed_metadata_table>(
                    "changes_by_metadata", "A row for each tag or metadata item that changed with one",
                    {{"by", "metadata"}}),
                changes_view<run_levels_table>(
                    "changes_by_run", "A row for each run, with its level and whether it is an outlier",
                    {{"by", "run"}})},
      .examples = {
          {{"trials", "ocean/nightly"}, {"chart", "nightly.svg"}},
          {{"trials", "ocean/nightly"}, {"group_by", "machine"}, {"last", "200"}, {"fail_above", "5"}},
          {{"trials", "ocean/nightly"}, {"by", "event"}, {"format", "csv"}}}};
}

}  // namespace perfvault
