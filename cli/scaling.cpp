#include "engine/scaling/scaling.hpp"

#include "cli/common/scaling_options.hpp"
#include "reports/figures/pop_figure.hpp"
#include "reports/figures/scaling_figures.hpp"
#include "reports/figures/scaling_loss_figure.hpp"
#include "reports/figures/scaling_models_figure.hpp"
#include "schema/base/error.hpp"

namespace perfvault {
namespace {

constexpr std::size_t rows_for_people = 20;

/// Runs `analyse(StoreReader&, const Scaling&, const ScalingOptions&)` on the selected study.
template <class Analyse>
auto read_study(const Arguments& arguments, Analyse analyse) {
  const ScalingOptions options = scaling_options_of(arguments);
  return read_trials(arguments, [&](StoreReader& reader, const std::vector<TrialInfo>& trials) {
    return analyse(reader, scaling(reader, trials, options), options);
  });
}

/// Programs get every row, so that the parts add up to the whole.
std::size_t limit_of(const Arguments& arguments) {
  return arguments.count("limit").value_or(for_people(arguments) ? rows_for_people : 0);
}

void show_speedup(const Arguments& arguments) {
  const Scaling result =
      read_study(arguments, [](StoreReader&, Scaling study, const ScalingOptions&) { return study; });
  if (arguments.has("chart")) save_chart(scaling_figure(result), arguments);
  print_table(scaling_table(result), arguments);
}

void show_loss(const Arguments& arguments, LossBy by) {
  const std::size_t limit = limit_of(arguments);
  const ScalingLoss result =
      read_study(arguments, [&](StoreReader& reader, const Scaling& study, const ScalingOptions& options) {
        return scaling_loss(reader, study, options, by);
      });
  if (arguments.has("chart")) save_chart(scaling_loss_figure(result), arguments);
  print_table(scaling_loss_table(result, limit), arguments);
}

void show_pop(const Arguments& arguments) {
  const Pop result = read_study(arguments, pop);
  if (arguments.has("chart")) save_chart(pop_figure(result), arguments);
  if (for_people(arguments)) {
    for (const PopSeries& series : result.series) {
      if (&series != result.series.data()) print_result("\n");
      print_table(pop_hierarchy_table(series), arguments);
    }
    print_notes(result.notes);
  } else {
    print_table(pop_table(result), arguments);
  }
}

void show_models(const Arguments& arguments, bool of_regions) {
  std::optional<std::int64_t> predict;
  if (const auto processors = arguments.count("predict", 1)) predict = static_cast<std::int64_t>(*processors);
  const std::size_t limit = limit_of(arguments);
  const ScalingModels result =
      read_study(arguments, [&](StoreReader& reader, const Scaling& study, const ScalingOptions& options) {
        return of_regions ? scaling_models(reader, study, options, predict, limit)
                          : runtime_models(study, predict);
      });
  if (arguments.has("chart")) save_chart(scaling_models_figure(result), arguments);
  print_table(scaling_models_table(result), arguments);
}

int run_scaling(const Arguments& arguments) {
  enum class By : std::uint8_t { trial, event, path };
  const auto by = static_cast<By>(arguments.choice("by", {"trial", "event", "path"}));
  const bool models = arguments.has("model") || arguments.has("predict");
  if (arguments.has("pop") && (models || by != By::trial))
    throw UsageError("--pop does not go with --by, --model or --predict");
  if (models && by == By::path)
    throw UsageError("models are of regions; --by path does not go with --model or --predict");

  if (models) {
    show_models(arguments, arguments.has("model") || by == By::event);
  } else if (by != By::trial) {
    show_loss(arguments, by == By::path ? LossBy::path : LossBy::region);
  } else if (arguments.has("pop")) {
    show_pop(arguments);
  } else {
    show_speedup(arguments);
  }
  return exit_status::done;
}

Command describe_scaling() {
  return {
      .name = "scaling",
      .operands = "TRIALS...",
      .most_operands = any_number,
      .summary = "Speedup and efficiency over processor counts, where they are lost, and models",
      .details =
          "A row for each processor count, from its median run, and a series for each experiment. Run time "
          "is the largest thread total. Karp-Flatt is the serial fraction that would explain the speedup: if "
          "it rises, overhead grows. Parallel efficiency is load balance times communication efficiency.\n\n"
          "Scaling loss is the share of the largest run's cost that perfect scaling from the baseline would "
          "not have. A model needs five processor counts, and predicts only if it fits them.",
      .options =
          scaling_options() +
          Options{{"by", "WHAT", "trial (default); or event or path, for the scaling loss of each"},
                  {"pop", "", "POP's hierarchy of efficiencies"},
                  {"model", "", "fit a model to the run time and to each region"},
                  {"predict", "N", "the run time on N processors, with a 95% interval"},
                  {"limit", "N", "at most N regions or paths, 0 for all (default: 20; all in CSV and JSON)",
                   false, 'n'}} +
          metric_option() + activity_options() + selection_options() + format_option() + chart_option(),
      .examples = {"perfvault scaling gromacs/strong --chart scaling.svg",
                   "perfvault scaling 'solver/weak-*' --weak --processors-from nodes",
                   "perfvault scaling gromacs/strong --by event",
                   "perfvault scaling gromacs/strong --pop --chart pop.svg",
                   "perfvault scaling solver/strong --predict 1024"},
      .run = run_scaling};
}

const Registration scaling_command(describe_scaling);

}  // namespace
}  // namespace perfvault
