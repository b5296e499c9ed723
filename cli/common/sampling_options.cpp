#include "cli/common/sampling_options.hpp"

#include <fmt/core.h>

#include "recorder/counters.hpp"
#include "recorder/wrap.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {

Options sampling_options() {
  return {
      {"frequency", "HZ",
       fmt::format("how many samples to take per second of CPU time (default: {})",
                   recorder::default_frequency)},
      {"counters", "LIST",
       fmt::format("the PAPI events to count, separated by commas (default: {})", recorder::default_counters),
       true}};
}

std::optional<std::size_t> frequency_of(const Arguments& arguments) {
  const std::optional<std::size_t> frequency = arguments.count("frequency", 1);
  if (frequency > recorder::highest_frequency)
    throw UsageError(
        fmt::format("--frequency takes at most {} samples a second", recorder::highest_frequency));
  return frequency;
}

std::vector<std::string> counters_of(const Arguments& arguments) {
  std::vector<std::string> names = recorder::split_counters(join(arguments.texts("counters"), ","));
  if (names.empty() && arguments.has("counters"))
    throw UsageError(
        "--counters takes names such as PAPI_TOT_INS,PAPI_TOT_CYC; 'perfvault counters' lists them");
  return names;
}

}  // namespace perfvault
