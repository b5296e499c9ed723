// What `record` and `wrap` share.
#pragma once

#include "cli/common/command.hpp"

namespace perfvault {

/// --frequency, --counters
Options sampling_options();
std::optional<std::size_t> frequency_of(const Arguments& arguments);
std::vector<std::string> counters_of(const Arguments& arguments);

}  // namespace perfvault
