// The commands' own descriptions, as help, as a man page and as shell completion.
#pragma once

#include "cli/common/command.hpp"

namespace perfvault {

std::string_view topic_title(Topic topic);
/// "-n, --limit N"
std::string option_usage(const Option& option);
/// "perfvault top [options] TRIALS..."
std::string command_usage(const Command& command);

std::string overview(const std::vector<Command>& commands);
std::string help(const Command& command);
std::string man_page(const std::vector<Command>& commands, std::string_view version);
std::string bash_completion(const std::vector<Command>& commands);

}  // namespace perfvault
