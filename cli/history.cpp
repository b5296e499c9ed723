#include "cli/common/regression_options.hpp"
#include "reports/figures/history_figure.hpp"

namespace perfvault {
namespace {

int run_history(const Arguments& arguments) {
  const ChangesOptions options = changes_options_of(arguments);
  // Only the chart shows change points, so only the chart pays for finding them.
  const Changes found =
      read_trials(arguments, [&](StoreReader& reader, const std::vector<TrialInfo>& trials) {
        return arguments.has("chart") ? changes(reader, trials, options)
                                      : Changes{history(reader, trials, options)};
      });
  if (arguments.has("chart")) save_chart(history_figure(found), arguments);
  print_table(history_table(found.history), arguments);
  return exit_status::done;
}

Command describe_history() {
  return {.name = "history",
          .operands = "TRIALS...",
          .most_operands = any_number,
          .summary = "Run time, a region or a metric, run after run",
          .details =
              "A run's time is its largest thread total, and a region's is its mean per processor. Each "
              "experiment, processor count and --group-by group is a series of its own. The chart marks "
              "the change points that 'perfvault changes' lists.",
          .options = series_options() + format_option() + chart_option(),
          .examples = {"perfvault history ocean/nightly --chart nightly.svg",
                       "perfvault history ocean/nightly --event apply_stencil --metric ipc",
                       "perfvault history ocean/releases --order-by version --group-by compiler"},
          .run = run_history};
}

const Registration history_command(describe_history);

}  // namespace
}  // namespace perfvault
