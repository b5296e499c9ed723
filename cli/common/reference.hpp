// docs/reference/options.md, made from the commands' descriptions. scripts/reference refreshes it.
#pragma once

#include "cli/common/command.hpp"

namespace perfvault {

std::string markdown_reference(const std::vector<Command>& commands);

}  // namespace perfvault
