#include "cli/common/shared_options.hpp"
#include "reports/figures/rank_groups_figure.hpp"

namespace perfvault {
namespace {

int run_groups(const Arguments& arguments) {
  const AnalysisOptions options = analysis_options_of(arguments);
  const RankGroups result =
      read_trial_view(arguments, [&](TrialView& trial) { return rank_groups(trial, options); });
  if (arguments.has("chart")) save_chart(rank_groups_figure(result), arguments);
  print_table(rank_groups_table(result), arguments);
  return exit_status::done;
}

Command describe_groups() {
  return {.name = "groups",
          .operands = "TRIAL",
          .summary = "Groups of ranks that do different work",
          .details =
              "A row for each group, and none if the ranks differ only by noise, by degrees, or in how much "
              "they do of the same things. Balance is mean work over the most work: within the group, and "
              "between the groups' means. The chart is a heat map of regions against ranks.",
          .options =
              metric_option() + activity_options() + selection_options() + format_option() + chart_option(),
          .examples = {"perfvault groups gromacs/strong/256 --chart ranks.svg"},
          .run = run_groups};
}

const Registration groups_command(describe_groups);

}  // namespace
}  // namespace perfvault
