#include "engine/scaling.hpp"

#include "cli/shared_options.hpp"

namespace perfvault {
namespace {

ScalingOptions options_of(const Arguments& arguments) {
  ScalingOptions options{analysis_options_of(arguments), arguments.has("weak")};
  if (const auto baseline = arguments.count("baseline", 1))
    options.baseline = static_cast<std::int64_t>(*baseline);
  options.processors_from = arguments.text("processors-from");
  return options;
}

int run(const Arguments& arguments) {
  const ScalingOptions options = options_of(arguments);
  const Scaling result =
      read_trials(arguments, [&](StoreReader& reader, const std::vector<TrialInfo>& trials) {
        return scaling(reader, trials, options);
      });
  print_table(scaling_table(result), arguments);
  return exit_status::done;
}

Command describe() {
  return {
      .name = "scaling",
      .operands = "TRIALS...",
      .most_operands = any_number,
      .summary = "Speedup and efficiency over processor counts",
      .details =
          "A row for each processor count, from its median run, and a series for each experiment. Run time "
          "is the "
          "largest thread total. Karp-Flatt is the serial fraction that would explain the speedup: if it "
          "rises, "
          "overhead grows. Parallel efficiency is load balance times communication efficiency.",
      .options =
          Options{{"weak", "", "the work grows with the processors, so equal run times are ideal"},
                  {"baseline", "N", "the processor count to compare with (default: the smallest)"},
                  {"processors-from", "KEY", "take a trial's size from this tag or metadata, or 'ranks'"}} +
          metric_option() + activity_options() + selection_options() + format_option() + chart_option(),
      .examples = {"perfvault scaling gromacs/strong --chart scaling.svg",
                   "perfvault scaling 'solver/weak-*' --weak --processors-from nodes"},
      .run = run};
}

const Registration registration(describe);

}  // namespace
}  // namespace perfvault
