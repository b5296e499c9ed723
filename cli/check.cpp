#include "engine/upkeep/check.hpp"

#include <fmt/core.h>

#include "cli/common/progress_bar.hpp"
#include "cli/common/shared_options.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// A transaction for each trial, so that a long check does not hold up a night's imports.
void check_trials(Store& store, const std::vector<TrialInfo>& trials, std::vector<Damage>& damage) {
  ProgressBar bar("Checking");
  bar.progress.total = trials.size();
  for (const TrialInfo& trial : trials) {
    store.read([&](StoreReader& reader) {
      if (!reader.trial(trial.id)) return;  // removed meanwhile
      if (const auto found = check_trial(reader, trial)) damage.push_back(*found);
    });
    ++bar.progress.done;
  }
}

int run_check(const Arguments& arguments) {
  const Selection selection = selection_of(arguments);
  Store store(store_options(arguments), Access::read);
  std::vector<Damage> damage;
  std::vector<TrialInfo> trials;
  try {
    if (arguments.operands.empty()) store.read([&](StoreReader& reader) { damage = check_file(reader); });
    trials = store.read([&](StoreReader& reader) { return select_trials(reader, selection); });
    check_trials(store, trials, damage);
  } catch (const StoreError&) {
    if (damage.empty()) throw;  // otherwise what was found says more
  }

  if (damage.empty() && for_people(arguments)) {
    print_result(fmt::format("Checked {}: all is well\n", counted(trials.size(), "trial")));
  } else {
    print_table(damage_table(damage), arguments);
  }
  if (damage.empty()) return exit_status::done;
  throw Error(fmt::format(
      "{} is damaged; restore it from a copy, or merge it into a new store to keep its sound trials",
      store.path()));
}

Command describe_check() {
  return {.name = "check",
          .topic = Topic::keep,
          .operands = "[TRIALS...]",
          .least_operands = 0,
          .most_operands = any_number,
          .summary = "Verify the store's checksums, and that its values add up",
          .details =
              "It names what is damaged, and then exits with status 1. Given trials, it checks those alone.",
          .options = selection_options() + format_option(),
          .examples = {"perfvault check", "perfvault check solver/nightly --last 1"},
          .run = run_check};
}

const Registration check_command(describe_check);

}  // namespace
}  // namespace perfvault
