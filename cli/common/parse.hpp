#pragma once

#include "cli/common/command.hpp"

namespace perfvault {

/// Throws UsageError. What follows `--` becomes operands, untouched.
Arguments parse_arguments(const Command& command, const std::vector<std::string>& words);

}  // namespace perfvault
