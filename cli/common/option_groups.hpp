// The sets of options that many commands share. Help lists them apart, and the reference lists them once.
#pragma once

#include "cli/common/command.hpp"

namespace perfvault {

struct OptionGroup {
  std::string title;
  Options options;
};

std::vector<OptionGroup> shared_option_groups();

struct GroupedOptions {
  Options own;
  std::vector<OptionGroup> shared;  // those that the command takes whole, and with the same meaning
};

GroupedOptions grouped_options(const Command& command);

}  // namespace perfvault
