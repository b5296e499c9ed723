#include "engine/analyses/detail_parameters.hpp"
#include "engine/profile/thread_values.hpp"

namespace perfvault {
namespace {

ThreadValues values_on_threads(AnalysisScope& scope, const AnalysisCall& call) {
  ThreadValuesOptions options{.metric = scope.options().metric,
                              .detail = detail_of(call),
                              .processors_only = call.has("processors"),
                              .sorted = call.has("sorted")};
  if (const auto cost = call.choice("cost")) options.cost = static_cast<CostKind>(*cost);
  return thread_values(scope.trial(), call.text("event").value(), options);
}

AnalysisResult run_threads(AnalysisScope& scope, const AnalysisCall& call) {
  ThreadValues values = values_on_threads(scope, call);
  return {thread_values_table(values, call.count("limit").value()), std::move(values)};
}

AnalysisResult run_threads_histogram(AnalysisScope& scope, const AnalysisCall& call) {
  ThreadValues values = values_on_threads(scope, call);
  std::vector<HistogramBin> bins = histogram(values, call.count("bins").value_or(0));
  return {histogram_table(values, bins), std::pair(std::move(values), std::move(bins))};
}

Parameters threads_parameters() {
  return {
      {.name = "event",
       .placeholder = "EVENT",
       .help = "a region, a calling context or its id",
       .is_operand = true,
       .is_required = true},
      flag_parameter("sorted", "sort by value, the greatest first, instead of by rank"),
      flag_parameter("histogram", "give a histogram of the threads' values"),
      {.name = "bins",
       .type = ParameterType::count,
       .placeholder = "N",
       .help = "give a histogram with N bins",
       .least = 1,
       .most = 1000},
      {.name = "cost",
       .type = ParameterType::choice,
       .placeholder = "KIND",
       .help = "the value to sort and draw: exclusive (default for a region) or inclusive (for a context)",
       .choices = {"exclusive", "inclusive"}},
      flag_parameter("processors", "leave out GPU streams and helper threads"),
      limit_parameter(0)};
}

}  // namespace

Analysis describe_threads() {
  return {
      .name = "threads",
      .topic = Topic::look,
      .summary = "The cost of one region or calling context on every thread",
      .details =
          "EVENT is a region, a calling context such as 'main => solve => MPI_Wait', or an id that " +
          mention_command("tree") +
          " gave. A context need not start at the root: all call paths that end in those names are added up.",
      .parameters = trial_parameters() + threads_parameters() + detail_parameters() + metric_parameters() +
                    focus_parameters() + sample_parameters(),
      .views = {{.name = "threads",
                 .summary = "A row for each thread",
                 .fields = [] { return thread_values_table({}).fields; },
                 .run = run_threads},
                {.name = "threads_histogram",
                 .summary = "A row for each range of the value",
                 .fields = [] { return histogram_table({}, {}).fields; },
                 .run = run_threads_histogram,
                 .chosen_by = {{"histogram"}, {"bins"}},
                 .positional = {"metric", "bins"}}},
      .examples = {{{"trials", "gromacs/strong/256"}, {"event", "do_nonbonded"}, {"chart", "ranks.svg"}},
                   {{"trials", "@12"}, {"event", "solve => MPI_Wait"}, {"sorted"}, {"limit", "10"}},
                   {{"trials", "@12"}, {"event", "4711"}, {"histogram"}}}};
}

}  // namespace perfvault
