#include "engine/profile/top.hpp"

#include "cli/common/shared_options.hpp"
#include "reports/figures/profile_figures.hpp"

namespace perfvault {
namespace {

int run_top(const Arguments& arguments) {
  TopOptions options{analysis_options_of(arguments)};
  options.limit = arguments.count("limit").value_or(options.limit);
  options.activity_by_context = arguments.has("chart");
  if (arguments.has("sort")) {
    options.order = static_cast<TopOrder>(1 + arguments.choice("sort", {"exclusive", "inclusive", "calls"}));
  }
  if (arguments.choice("by", {"event", "device"}) == 1) {
    if (arguments.has("chart") || arguments.has("sort"))
      throw UsageError("--chart and --sort do not go with --by device");
    print_table(read_trial_view(arguments, [&](TrialView& trial) { return top_by_device(trial, options); }),
                arguments);
    return exit_status::done;
  }
  const Top profile = read_trial_view(arguments, [&](TrialView& trial) { return top(trial, options); });
  if (arguments.has("chart")) save_chart(top_figure(profile, options.order), arguments);
  print_table(top_table(profile), arguments);
  return exit_status::done;
}

Command describe_top() {
  return {.name = "top",
          .topic = Topic::look,
          .operands = "TRIAL",
          .summary = "The regions that cost most: a flat profile",
          .details =
              "Exclusive cost is a region's own; inclusive cost adds what it calls. Means, minima and maxima "
              "are over all threads, with 0 for a thread that never entered the region.",
          .options =
              Options{{"sort", "KEY", "exclusive (default), inclusive or calls"},
                      {"by", "WHAT",
                       "event (default), or device: each task's count and mean duration, CPU beside GPU"}} +
              limit_option(TopOptions{}.limit) + metric_option() + activity_options() + selection_options() +
              format_option() + chart_option(),
          .examples = {"perfvault top gromacs/strong/256", "perfvault top @12 --metric ipc -n 10",
                       "perfvault top cholesky --last 1 --by device"},
          .run = run_top};
}

const Registration top_command(describe_top);

}  // namespace
}  // namespace perfvault
