#include "engine/experiments/sweep.hpp"

#include "engine/analyses/series_parameters.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

AnalysisResult run_sweep(AnalysisScope& scope, const AnalysisCall& call) {
  Sweep swept = sweep(
      scope.reader(), scope.trials(),
      {follow_options_of(scope), call.texts("over"), call.texts("group_by"), higher_is_better_of(call)});
  AnalysisResult result{.table = sweep_table(swept), .conclusion = join(sweep_conclusion(swept), " ")};
  result.data = std::move(swept);
  return result;
}

}  // namespace

Analysis describe_sweep() {
  return {.name = "sweep",
          .summary = "Which setting is best, by how much, and whether that is beyond noise",
          .details =
              "A setting is one value of each parameter that was varied, and it is judged by the median of "
              "its runs. It counts as worse than the best setting if the difference is significant, and "
              "otherwise as tied. The chart has lines for one parameter, and a heat map for two.",
          .parameters =
              Parameters{over_parameter(),
                         keys_parameter("group_by", "find the best for each value of this tag or metadata"),
                         better_parameter()} +
              follow_parameters() + metric_parameters() + focus_parameters() + trials_parameters(),
          .views = {{.name = "sweep",
                     .summary = "A row for each setting",
                     .fields = [] { return sweep_table({}).fields; },
                     .run = run_sweep,
                     .positional = {"over", "metric"},
                     .untyped = {"over_1", "over_2"},
                     .report_title = "Sweep"}},
          .examples = {
              {{"trials", "solver/tuning"}, {"over", "OMP_NUM_THREADS"}, {"group_by", "compiler"}},
              {{"trials", "solver/tuning"}, {"over", "tile"}, {"over", "threads"}, {"chart", "tuning.svg"}}}};
}

}  // namespace perfvault
