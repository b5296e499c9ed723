#include "engine/analyses/detail_parameters.hpp"
#include "engine/analyses/repeat_parameters.hpp"
#include "engine/tree/cost_tree.hpp"

namespace perfvault {
namespace {

/// A flame graph shows far smaller contexts than a table does.
constexpr double least_drawn_share = 0.0005;

AnalysisResult run_tree(AnalysisScope& scope, const AnalysisCall& call) {
  const TreeOptions options{scope.options(), detail_of(call), call.has("processors")};
  const bool hot = call.has("hot_path");
  const double least_share = hot && !call.has("threshold") ? 0 : call.number("threshold").value();
  const std::size_t levels = call.count("depth").value_or(SIZE_MAX);
  const auto region = call.text("callers");
  const auto tree_of = [&](TrialView& trial) {
    const double followed = std::min(least_share, least_drawn_share);
    if (call.has("bottom_up")) return callers_of_all(trial, options, followed);
    return region ? callers(trial, options, *region, followed) : top_down(trial, options);
  };
  CostTree tree = has_repeats(scope)
                      ? tree_of_repeats(scope.reader(), scope.trials(), options.metric, tree_of)
                      : tree_of(scope.trial());
  if (tree.runs == 1 && tree.trial.focus == nullptr) {
    TrialView trial(scope.reader(), tree.trial);
    note_samples(trial, tree.notes);
  }
  AnalysisResult result{
      tree_table(hot ? pruned(hot_path(tree), least_share, levels) : pruned(tree, least_share, levels))};
  if (call.purpose().figure) result.data = pruned(tree, least_drawn_share, levels);
  return result;
}

}  // namespace

Analysis describe_tree() {
  return {
      .name = "tree",
      .topic = Topic::look,
      .summary = "Cost by calling context: the call tree, its hot path, or a region's callers",
      .details =
          "Values are sums over all threads, and shares are of the trial's total. Given a row's id, " +
          mention_command("threads") +
          " shows it on each thread. Where TAU cut its call paths short, rows marked ~ are estimates. For "
          "repeated runs it gives the mean, and the spread from run to run. The chart is a flame graph.",
      .parameters =
          Parameters{
              flag_parameter("hot_path",
                             "follow the costliest child for as long as it has half of its parent's cost"),
              {.name = "callers",
               .placeholder = "EVENT",
               .help = "bottom-up: this region's cost, split by the functions that call it",
               .excludes = {"loops", "lines"}},
              {.name = "bottom_up",
               .type = ParameterType::flag,
               .help = "list every region by its exclusive cost, and split each by its callers",
               .excludes = {"callers", "loops", "lines"}},
              {"threshold", ParameterType::percent, "PERCENT",
               "hide the contexts that cost less than this share; 0 shows all", "1"},
              flag_parameter("processors", "leave out GPU streams and helper threads"),
              positive_parameter("depth", "show N levels at most")} +
          detail_parameters() + metric_parameters() + focus_parameters() + sample_parameters() +
          rule_parameters() + repeats_parameters(),
      .views = {{.name = "tree",
                 .summary = "A row for each calling context",
                 .fields = [] { return tree_table({}).fields; },
                 .run = run_tree,
                 .positional = {"metric", "threshold"}}},
      .examples = {{{"trials", "@12"}, {"chart", "flames.svg"}},
                   {{"trials", "lulesh"}, {"last", "1"}, {"hot_path"}, {"lines"}},
                   {{"trials", "@12"}, {"callers", "MPI_Allreduce"}},
                   {{"trials", "@12"}, {"bottom_up"}, {"depth", "3"}}}};
}

}  // namespace perfvault
