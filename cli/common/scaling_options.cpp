#include "cli/common/scaling_options.hpp"

namespace perfvault {

Options scaling_options() {
  return Options{{"weak", "", "the work grows with the processors, so equal run times are ideal"},
                 {"baseline", "N", "the processor count to compare with (default: the smallest)"},
                 {"processors-from", "KEY", "take a trial's size from this tag or metadata, or 'ranks'"}};
}

ScalingOptions scaling_options_of(const Arguments& arguments) {
  ScalingOptions options{analysis_options_of(arguments), arguments.has("weak")};
  if (const auto baseline = arguments.count("baseline", 1))
    options.baseline = static_cast<std::int64_t>(*baseline);
  options.processors_from = arguments.text("processors-from");
  return options;
}

Options diagnosis_options() {
  return scaling_options() +
         Options{{"strong", "", "the work is fixed (default, unless each processor's work is)"}};
}

DiagnosisOptions diagnosis_options_of(const Arguments& arguments) {
  if (arguments.has("weak") && arguments.has("strong")) throw UsageError("give --weak or --strong, not both");
  return {scaling_options_of(arguments), arguments.has("strong"), arguments.text("db").value_or("")};
}

}  // namespace perfvault
