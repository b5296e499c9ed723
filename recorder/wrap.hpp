// Stands in front of one rank's program, samples it, and leaves a file in a folder that all ranks share.
#pragma once

#include <optional>

#include "recorder/child.hpp"

namespace perfvault::recorder {

inline constexpr std::size_t default_frequency = 199;  // prime, so that it keeps out of step with timers
inline constexpr std::size_t highest_frequency = 10'000;

struct WrapOptions {
  std::string folder;
  std::size_t frequency = default_frequency;
  std::vector<std::string> counters;
};

/// The variables that make Open MPI wrap each rank, and tell any wrapper these options.
std::vector<std::string> wrap_settings(const WrapOptions& options);
/// The options that `record` has set around this process. Without one, the folder is empty.
WrapOptions inherited_wrap_options();

/// Runs the program, whatever else fails, and tells `warn` of what did. If there is nothing to measure,
/// because there is no folder or another wrapper does it, this process becomes the program.
Ending wrap(std::vector<std::string> command, const WrapOptions& options,
            const std::function<void(const std::string&)>& warn);

}  // namespace perfvault::recorder
