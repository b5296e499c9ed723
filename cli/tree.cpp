#include "cli/common/detail_options.hpp"
#include "cli/common/shared_options.hpp"
#include "reports/figures/flame_figure.hpp"
#include "schema/base/error.hpp"

namespace perfvault {
namespace {

int run_tree(const Arguments& arguments) {
  const TreeOptions options{analysis_options_of(arguments), detail_of(arguments)};
  const bool hot = arguments.has("hot-path");
  const double least_share = arguments.number("threshold", 0).value_or(hot ? 0 : 1) / 100;
  const std::size_t levels = arguments.count("depth", 1).value_or(SIZE_MAX);
  const auto region = arguments.text("callers");
  if (region && options.detail != Detail::frames) {
    throw UsageError("--callers shows functions, so it does not go with --loops or --lines");
  }
  const CostTree tree = read_trial_view(arguments, [&](TrialView& trial) {
    return region ? callers(trial, options, *region, std::min(least_share, least_flame_share))
                  : top_down(trial, options);
  });
  if (arguments.has("chart")) save_chart(flame_figure(pruned(tree, least_flame_share, levels)), arguments);
  print_table(
      tree_table(hot ? pruned(hot_path(tree), least_share, levels) : pruned(tree, least_share, levels)),
      arguments);
  return exit_status::done;
}

Command describe_tree() {
  return {.name = "tree",
          .topic = Topic::look,
          .operands = "TRIAL",
          .summary = "Cost by calling context: the call tree, its hot path, or a region's callers",
          .details =
              "Values are sums over all threads, and shares are of the trial's total. 'perfvault threads "
              "TRIAL ID' shows a row on each thread. Where TAU cut its call paths short, rows marked ~ are "
              "estimates. The chart is a flame graph.",
          .options =
              Options{{"hot-path", "", "follow the costliest child while it holds half of its parent's cost"},
                      {"callers", "EVENT", "bottom-up: this region's cost, split by its callers"},
                      {"threshold", "PERCENT", "hide what costs less; 0 shows all (default: 1)"},
                      {"depth", "N", "show N levels at most"}} +
              detail_options() + metric_option() + activity_options() + selection_options() +
              format_option() + chart_option(),
          .examples = {"perfvault tree @12 --chart flames.svg",
                       "perfvault tree lulesh --last 1 --hot-path --lines",
                       "perfvault tree @12 --callers MPI_Allreduce"},
          .run = run_tree};
}

const Registration tree_command(describe_tree);

}  // namespace
}  // namespace perfvault
