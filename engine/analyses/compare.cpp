#include "engine/regression/compare.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include "engine/analyses/series_parameters.hpp"
#include "engine/parameters.hpp"
#include "engine/regression/compare_verdict.hpp"
#include "engine/tree/tree_difference.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// Whether a row is a pair. A person gets that unasked: regions by the pair are many, and slow to read.
bool gives_pairs(const AnalysisCall& call) {
  return call.has("pair_by") && (call.has("by") ? call.text("by") == "total" : call.purpose().for_people);
}

std::string selection_name(const AnalysisCall& call, const std::string& side) {
  std::vector<std::string> parts = call.texts(side);
  std::ranges::copy(call.texts(side + "_tag"), std::back_inserter(parts));
  for (const char* filter : {"since", "until", "last"}) {
    if (const auto value = call.text(side + "_" + filter)) parts.push_back(filter + (" " + *value));
  }
  return join(parts, ", ");
}

/// Says which way is better, so that a program need not guess it from the metric's name.
Table with_direction(Table table, const Comparison& comparison) {
  table.fields.push_back(for_programs("better"));
  for (std::vector<Value>& row : table.rows)
    row.push_back(text_or_null(!comparison.direction_known   ? ""
                               : comparison.higher_is_better ? "higher"
                                                             : "lower"));
  return table;
}

template <Table (*table_of)(const Comparison&)>
AnalysisResult run_compare(AnalysisScope& scope, const AnalysisCall& call) {
  const bool pairs = gives_pairs(call);
  const bool totals_only = pairs || (call.text("by") == "total" && !call.purpose().figure);
  const CompareOptions options{scope.options(), call.count("limit").value(), higher_is_better_of(call),
                               totals_only};
  std::vector<std::string> keys = call.texts("group_by");
  std::ranges::copy(call.texts("pair_by"), std::back_inserter(keys));
  StoreReader& reader = scope.reader();
  const auto ids = [&](const char* side) {
    return select_trial_ids(reader, selection_of(call, call.texts(side), side));
  };
  const auto info = [&](TrialId id) { return std::move(scope.focused({info_of(reader, id)})[0]); };
  Comparisons compared = compare_groups(reader, {ids("a"), ids("b"), info}, keys, options);
  compared.selections = {selection_name(call, "a"), selection_name(call, "b")};
  compared.paired = call.has("pair_by");
  const auto limit = call.number("fail_above");
  AnalysisResult result{pairs ? compare_pairs_table(compared, limit) : grouped_table(compared, table_of)};
  if (pairs && !call.has("by"))
    result.table.notes.push_back(mention("by", "event") + " shows the regions of each pair.");
  if (limit) result.verdict = judge_comparisons(compared, *limit);
  if (call.view().name == "compare_by_total")
    result.table = with_direction(std::move(result.table), compared.groups.at(0));
  result.conclusion = comparison_verdict(compared);
  result.data = std::move(compared);
  return result;
}

AnalysisResult run_compare_by_path(AnalysisScope& scope, const AnalysisCall& call) {
  const std::array sides{scope.trials("a"), scope.trials("b")};
  Table table = tree_difference_table(
      tree_difference(scope.reader(), sides, {scope.options()}, call.number("threshold").value()));
  const Comparisons totals =
      compare_groups(scope.reader(), sides[0], sides[1], {}, {scope.options(), 0, {}, true});
  if (!totals.unlike.empty()) table.notes.insert(table.notes.begin(), totals.unlike);
  return {std::move(table)};
}

std::vector<Field> compare_fields(Table (*table_of)(const Comparison&)) {
  return grouped_table({}, table_of).fields;
}

template <Table (*table_of)(const Comparison&)>
AnalysisView compare_view(const char* name, const char* summary,
                          const std::vector<NamedValue>& chosen_by = {}) {
  return {.name = name,
          .summary = summary,
          .fields = [] { return compare_fields(table_of); },
          .run = run_compare<table_of>,
          .chosen_by = chosen_by,
          .refuses = {{"threshold"}}};
}

}  // namespace

Analysis describe_compare() {
  return {
      .name = "compare",
      .summary = "What differs between two runs, or two sets of repeats",
      .details =
          "The first selection is the baseline A, the second is B, and a difference is B minus A. A "
          "region's time is its exclusive time per processor, so the regions' differences add up to the "
          "total difference. With repeated runs, each difference has a 95% confidence interval.\n" +
          mention("fail_above") +
          " makes it a gate on the run time. A slowdown passes if the repeats show that it is noise. The "
          "gate refuses to judge a side that mixes different settings, such as input sizes. With " +
          mention("pair_by") + " it fails if any pair does.",
      .parameters =
          Parameters{
              {"fail_above", ParameterType::percent, "PERCENT",
               "fail (exit status 3) if B is worse by more than this"},
              choice_parameter("by", "WHAT",
                               "give a row for each event (region), for the total, for each item of "
                               "metadata that differs, or for each call path",
                               {"event", "total", "metadata", "path"}),
              {"threshold", ParameterType::percent, "PERCENT",
               "hide the call paths that cost less than this share on both sides; 0 shows all", "1"},
              {"limit", ParameterType::count, "N",
               "show the N largest differences and add up the rest; 0 shows all", "0", "20"},
              keys_parameter("pair_by",
                             "compare only runs that have the same value of this tag or metadata item"),
              keys_parameter("group_by",
                             "give a full comparison for each value of this tag or metadata item"),
              better_parameter()} +
          metric_parameters() + focus_parameters() + two_sides_parameters(),
      .views = {compare_view<compare_table_with_kernels>("compare", "A row for each region"),
                {.name = "compare_by_total",
                 .summary = "The total and the run time",
                 .fields = [] { return with_direction({compare_fields(compare_totals_table)}, {}).fields; },
                 .run = run_compare<compare_totals_table>,
                 .chosen_by = {{"by", "total"}},
                 .refuses = {{"threshold"}}},
                compare_view<compare_metadata_table>("compare_by_metadata",
                                                     "A row for each tag or metadata item that differs",
                                                     {{"by", "metadata"}}),
                {.name = "compare_by_path",
                 .summary = "A row for each calling context",
                 .fields = [] { return tree_difference_table({}).fields; },
                 .run = run_compare_by_path,
                 .chosen_by = {{"by", "path"}},
                 .refuses = {{"fail_above"}, {"limit"}, {"pair_by"}, {"group_by"}},
                 .positional = {"metric", "threshold"}}},
      .examples = {{{"a", "@12"}, {"b", "@15"}, {"chart", "difference.svg"}},
                   {{"a", "@12"}, {"b", "@15"}, {"by", "path"}},
                   {{"a", "ocean/base"},
                    {"b", "ocean/change"},
                    {"pair_by", "size"},
                    {"fail_above", "5"},
                    {"format", "markdown"}},
                   {{"a", "ocean/ci"},
                    {"b", "ocean/ci"},
                    {"a_tag", "commit=4f2a9c1"},
                    {"b_tag", "commit=9be03d7"},
                    {"fail_above", "5"}}}};
}

}  // namespace perfvault
