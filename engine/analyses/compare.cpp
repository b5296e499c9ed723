#include "engine/regression/compare.hpp"

#include "engine/analyses/series_parameters.hpp"

namespace perfvault {
namespace {

template <Table (*table_of)(const Comparison&)>
AnalysisResult run_compare(AnalysisScope& scope, const AnalysisCall& call) {
  const CompareOptions options{scope.options(), call.count("limit").value(), higher_is_better_of(call)};
  const std::vector<TrialInfo>& a = scope.trials("a");
  Comparison comparison = compare(scope.reader(), a, scope.trials("b"), options);
  AnalysisResult result{table_of(comparison)};
  if (const auto limit = call.number("fail_above")) result.verdict = judge_comparison(comparison, *limit);
  result.data = std::move(comparison);
  return result;
}

template <Table (*table_of)(const Comparison&)>
AnalysisView compare_view(std::string name, std::string summary, std::vector<NamedValue> chosen_by = {}) {
  return {.name = std::move(name),
          .summary = std::move(summary),
          .fields = [] { return table_of({}).fields; },
          .run = run_compare<table_of>,
          .chosen_by = std::move(chosen_by)};
}

}  // namespace

Analysis describe_compare() {
  return {.name = "compare",
          .summary = "What differs between two runs, or two sets of repeats",
          .details =
              "The first selection is A, the baseline, and the second is B; a difference is B less A. Times "
              "are exclusive, and means per processor, so that the regions' differences add up to the "
              "total's. With repeats, each has a 95% confidence interval.\n" +
              mention("fail_above") + " judges the run time, and passes what repeats show to be noise.",
          .parameters =
              Parameters{{"fail_above", ParameterType::percent, "PERCENT",
                          "fail (exit status 3) if B is worse by more than this"},
                         choice_parameter("by", "WHAT",
                                          "a row for each event, total or item of metadata that differs",
                                          {"event", "total", "metadata"}),
                         {"limit", ParameterType::count, "N",
                          "add up all but the N largest differences; 0 for none", "0", "20"},
                         better_parameter()} +
              metric_parameters() + two_sides_parameters(),
          .views = {compare_view<compare_table>("compare", "A row for each region"),
                    compare_view<compare_totals_table>("compare_by_total", "The total and the run time",
                                                       {{"by", "total"}}),
                    compare_view<compare_metadata_table>("compare_by_metadata",
                                                         "A row for each tag or metadata item that differs",
                                                         {{"by", "metadata"}})},
          .examples = {{{"a", "@12"}, {"b", "@15"}, {"chart", "difference.svg"}},
                       {{"a", "ocean/ci"},
                        {"b", "ocean/ci"},
                        {"a_tag", "commit=4f2a9c1"},
                        {"b_tag", "commit=9be03d7"},
                        {"fail_above", "5"}}}};
}

}  // namespace perfvault
