#include "engine/balance/imbalance.hpp"

#include "cli/common/shared_options.hpp"
#include "reports/figures/imbalance_figures.hpp"

namespace perfvault {
namespace {

std::optional<Category> category_of(const Arguments& arguments) {
  if (!arguments.has("category")) return Category::kernel_computation;
  std::vector<std::string> choices(category_names.begin(), category_names.end());
  choices.emplace_back("all");
  const std::size_t choice = arguments.choice("category", choices);
  return choice < category_names.size() ? std::optional(static_cast<Category>(choice)) : std::nullopt;
}

void by_trial(const Arguments& arguments) {
  const auto category = category_of(arguments);
  const Imbalance result =
      read_trials(arguments, [&](StoreReader& reader, const std::vector<TrialInfo>& trials) {
        return imbalance(reader, trials, analysis_options_of(arguments));
      });
  if (arguments.has("chart")) save_chart(imbalance_figure(result), arguments);
  print_table(imbalance_table(result, category), arguments);
}

void by_event(const Arguments& arguments) {
  RegionImbalanceOptions options{analysis_options_of(arguments), arguments.has("inclusive")};
  options.limit = arguments.count("limit").value_or(options.limit);
  const RegionImbalance result =
      read_trials(arguments, [&](StoreReader& reader, const std::vector<TrialInfo>& trials) {
        return region_imbalance(reader, trials, options);
      });
  if (arguments.has("chart")) save_chart(region_imbalance_figure(result), arguments);
  print_table(region_imbalance_table(result), arguments);
}

int run_imbalance(const Arguments& arguments) {
  const bool per_event = arguments.choice("by", {"trial", "event"}) == 1;
  if (!per_event && (arguments.has("inclusive") || arguments.has("limit"))) {
    throw UsageError("--inclusive and --limit go with --by event");
  }
  if (per_event && arguments.has("category")) throw UsageError("--category does not go with --by event");
  per_event ? by_event(arguments) : by_trial(arguments);
  return exit_status::done;
}

Command describe_imbalance() {
  return {.name = "imbalance",
          .operands = "TRIALS...",
          .most_operands = any_number,
          .summary = "How evenly the threads are loaded",
          .details =
              "For each thread, the fraction of its time that it computes or is in MPI; the kernel "
              "categories leave MPI_Init and MPI_Finalize out. Load balance is the mean over the maximum, "
              "and 100% is even.\n"
              "--by event ranks regions by their maximum less their mean, the most that evening one out "
              "could save.",
          .options = Options{{"category", "NAME",
                              "'Kernel Computation' (default), Computation, MPI, 'Kernel MPI' or all"},
                             {"by", "WHAT", "trial (default) or event"},
                             {"inclusive", "", "with --by event: count what a region calls too"}} +
                     limit_option(RegionImbalanceOptions{}.limit) + metric_option() + activity_options() +
                     selection_options() + format_option() + chart_option(),
          .examples = {"perfvault imbalance gromacs/strong --category all --chart imbalance.svg",
                       "perfvault imbalance gromacs/strong/256 --by event -n 10"},
          .run = run_imbalance};
}

const Registration imbalance_command(describe_imbalance);

}  // namespace
}  // namespace perfvault
