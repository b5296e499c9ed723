#include "engine/registry/analysis.hpp"
#include "engine/tree/neighbours.hpp"

namespace perfvault {
namespace {

AnalysisResult run_calls(AnalysisScope& scope, const AnalysisCall& call) {
  const TreeOptions options{scope.options(), Detail::frames, call.has("processors")};
  return {neighbours_table(neighbours(scope.trial(), options, call.text("event").value()))};
}

}  // namespace

Analysis describe_calls() {
  return {
      .name = "calls",
      .topic = Topic::look,
      .summary = "Who calls a region, and what it calls",
      .details =
          "Values are sums over all threads, and shares are of the region's inclusive cost. A caller's row "
          "holds the region's cost when called from there. A callee's row holds that callee's cost when the "
          "region calls it. Under recursion nothing counts twice: the callers divide the cost by the "
          "outermost call, and the callees by the innermost.",
      .parameters = trial_parameters() +
                    Parameters{{.name = "event",
                                .placeholder = "EVENT",
                                .help = "the region, by its full or its short name",
                                .is_operand = true,
                                .is_required = true},
                               flag_parameter("processors", "leave out GPU streams and helper threads")} +
                    metric_parameters() + focus_parameters() + sample_parameters() + rule_parameters(),
      .views = {{.name = "calls",
                 .summary = "A row for the region, each caller and each callee",
                 .fields = [] { return neighbours_table({}).fields; },
                 .run = run_calls}},
      .examples = {{{"trials", "@12"}, {"event", "solve"}},
                   {{"trials", "lulesh"}, {"last", "1"}, {"event", "MPI_Wait"}, {"processors"}}}};
}

}  // namespace perfvault
