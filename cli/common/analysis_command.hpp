// The command of each analysis, made from its description.
#pragma once

#include "cli/common/command.hpp"

namespace perfvault {

std::vector<Command> analysis_commands();
std::optional<Command> find_analysis_command(std::string_view name);

}  // namespace perfvault
