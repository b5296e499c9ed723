#include "cli/common/detail_options.hpp"
#include "cli/common/shared_options.hpp"
#include "reports/figures/threads_figure.hpp"
#include "schema/base/error.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_bins = 1000;

int run_threads(const Arguments& arguments) {
  ThreadValuesOptions options{.metric = arguments.text("metric").value_or(""),
                              .detail = detail_of(arguments),
                              .processors_only = arguments.has("processors"),
                              .sorted = arguments.has("sorted")};
  if (arguments.has("cost"))
    options.cost = static_cast<CostKind>(arguments.choice("cost", {"exclusive", "inclusive"}));
  const std::size_t limit = arguments.count("limit").value_or(0);
  const std::size_t bin_count = arguments.count("bins", 1).value_or(0);
  if (bin_count > most_bins) throw UsageError("--bins takes a number from 1 to 1000");
  const ThreadValues values = read_trial_view(
      arguments, [&](TrialView& trial) { return thread_values(trial, arguments.operands[1], options); });

  if (arguments.has("histogram") || bin_count > 0) {
    const std::vector<HistogramBin> bins = histogram(values, bin_count);
    if (arguments.has("chart")) save_chart(histogram_figure(values, bins), arguments);
    print_table(histogram_table(values, bins), arguments);
  } else {
    if (arguments.has("chart")) save_chart(threads_figure(values), arguments);
    print_table(thread_values_table(values, limit), arguments);
  }
  return exit_status::done;
}

Command describe_threads() {
  return {
      .name = "threads",
      .topic = Topic::look,
      .operands = "TRIAL EVENT",
      .least_operands = 2,
      .most_operands = 2,
      .summary = "One region's or calling context's value on every thread",
      .details =
          "EVENT is a region, a calling context such as 'main => solve => MPI_Wait', or an id that "
          "'perfvault tree' printed. A context need not start at a root: all that end in those names are "
          "added up.",
      .options =
          Options{
              {"sorted", "", "the greatest value first, instead of by rank"},
              {"histogram", "", "count the threads in equal ranges of the value"},
              {"bins", "N", "a histogram of N ranges"},
              {"cost", "KIND",
               "the value to sort and draw: exclusive (default for a region) or inclusive (for a context)"},
              {"processors", "", "leave out GPU streams, and threads that measured nothing"}} +
          detail_options() + limit_option(0) + metric_option() + selection_options() + format_option() +
          chart_option(),
      .examples = {"perfvault threads gromacs/strong/256 do_nonbonded --chart ranks.svg",
                   "perfvault threads @12 'solve => MPI_Wait' --sorted -n 10",
                   "perfvault threads @12 4711 --histogram"},
      .run = run_threads};
}

const Registration threads_command(describe_threads);

}  // namespace
}  // namespace perfvault
