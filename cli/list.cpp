#include "cli/common/shared_options.hpp"
#include "engine/upkeep/inventory.hpp"

namespace perfvault {
namespace {

int run_list(const Arguments& arguments) {
  print_table(read_trials(arguments, list_table), arguments);
  return exit_status::done;
}

Command describe_list() {
  return {
      .name = "list",
      .topic = Topic::look,
      .operands = "[TRIALS...]",
      .least_operands = 0,
      .most_operands = any_number,
      .summary = "The stored trials, oldest first",
      .options = selection_options() + format_option(),
      .examples = {"perfvault list", "perfvault list 'solver/night*' --since 2025-03-01 --tag compiler=gcc"},
      .run = run_list};
}

const Registration list_command(describe_list);

}  // namespace
}  // namespace perfvault
