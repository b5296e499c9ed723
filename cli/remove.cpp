#include <fmt/core.h>

#include <algorithm>

#include "cli/common/shared_options.hpp"
#include "reports/table/format.hpp"
#include "schema/base/text.hpp"
#include "schema/store/upkeep.hpp"

namespace perfvault {
namespace {

/// Elsewhere "solver/" means all of solver. Here it is more likely a script's variable that was never set.
void refuse_an_empty_part(const std::string& pattern) {
  if (!pattern.ends_with('/') || std::ranges::count(pattern, '/') > 2) return;
  throw UsageError(fmt::format(
      "'{0}' ends in an empty name, and nothing was removed; to remove all that it holds, write '{0}*'",
      pattern));
}

int run_remove(const Arguments& arguments) {
  std::ranges::for_each(arguments.operands, refuse_an_empty_part);
  const Selection selection = selection_of(arguments);
  const auto removed = Store(store_options(arguments), Access::write).write([&](StoreReader& store) {
    auto trials = select_trials(store, selection);
    if (trials.size() > 1 && !arguments.has("yes")) {
      throw Error(fmt::format("that selects {}, and nothing was removed; add --yes to remove them all: {}",
                              counted(trials.size(), "trial"), some_labels(trials)));
    }
    remove_trials(store, trials);
    return trials;
  });
  for (const TrialInfo& trial : removed) print_result("Removed " + terminal_safe(trial.label()) + "\n");
  return exit_status::done;
}

Command describe_remove() {
  return {.name = "remove",
          .topic = Topic::keep,
          .operands = "TRIALS...",
          .most_operands = any_number,
          .summary = "Remove trials permanently, and shrink the store",
          .options = Options{{.name = "yes", .help = "needed to remove more than one", .letter = 'y'}} +
                     selection_options(),
          .examples = {"perfvault remove @12", "perfvault remove solver/nightly --until 2023-12-31 --yes"},
          .run = run_remove};
}

const Registration remove_command(describe_remove);

}  // namespace
}  // namespace perfvault
