#include <fmt/core.h>

#include <algorithm>

#include "cli/common/shared_options.hpp"
#include "schema/base/text.hpp"
#include "schema/rules/version.hpp"

namespace perfvault {
namespace {

int run_upgrade(const Arguments& arguments) {
  Store store(store_options(arguments), Access::write);
  // Every write brings the store up to date first.
  const auto trials = store.write([](StoreReader& reader) { return reader.trials(); });
  const auto left = static_cast<std::size_t>(std::ranges::count_if(
      trials, [](const TrialInfo& trial) { return trial.rules_version != rules_version; }));
  print_result(fmt::format("The store has format {}, and {} up to date\n", migrations().size(),
                           counted(trials.size() - left, "trial")));
  if (left == 0) return exit_status::done;
  throw Error(fmt::format("{} could not be brought up to date; 'perfvault check' names the damage",
                          counted(left, "trial")));
}

Command describe_upgrade() {
  return {.name = "upgrade",
          .topic = Topic::keep,
          .least_operands = 0,
          .most_operands = 0,
          .summary = "Bring a store of an earlier release up to date",
          .details =
              "Any command that writes to the store upgrades it too, so this one only lets you choose the "
              "moment. The upgrade is one transaction, and needs free space of up to the store's size. "
              "Earlier releases cannot open the store afterwards.",
          .examples = {"perfvault upgrade --db team.db"},
          .run = run_upgrade};
}

const Registration upgrade_command(describe_upgrade);

}  // namespace
}  // namespace perfvault
