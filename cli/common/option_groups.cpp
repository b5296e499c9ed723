#include "cli/common/option_groups.hpp"

#include <algorithm>

#include "cli/common/output.hpp"
#include "cli/common/process.hpp"
#include "cli/common/shared_options.hpp"
#include "engine/registry/scope.hpp"

namespace perfvault {
namespace {

bool has_option(const Options& options, const Option& wanted) {
  return std::ranges::any_of(options, [&](const Option& option) {
    return option.name == wanted.name && option.help == wanted.help;
  });
}

}  // namespace

std::vector<OptionGroup> shared_option_groups() {
  return {{"Metric", options_of(metric_parameters())},
          {"Trial filters", selection_options()},
          {"Part of a run", options_of(focus_parameters())},
          {"Work and waiting", options_of(rule_parameters())},
          {"Output", format_option()},
          {"Chart", chart_option()},
          {"Every command", process_options()}};
}

GroupedOptions grouped_options(const Command& command) {
  GroupedOptions grouped{.own = command.options};
  for (const OptionGroup& group : shared_option_groups()) {
    const auto is_taken = [&](const Option& option) { return has_option(command.options, option); };
    if (!std::ranges::all_of(group.options, is_taken)) continue;
    std::erase_if(grouped.own, [&](const Option& option) { return has_option(group.options, option); });
    grouped.shared.push_back(group);
  }
  return grouped;
}

}  // namespace perfvault
