#include <fmt/core.h>

#include "cli/common/shared_options.hpp"
#include "schema/base/text.hpp"
#include "schema/store/trial_writer.hpp"
#include "schema/store/upkeep.hpp"

namespace perfvault {
namespace {

int run_tag(const Arguments& arguments) {
  const Selection selection = selection_of(arguments, {arguments.operands[0]});
  const Tags tags = parse_tags({arguments.operands.begin() + 1, arguments.operands.end()});
  const auto removed = arguments.texts("remove");
  if (tags.empty() && removed.empty()) {
    throw UsageError(
        "give KEY=VALUE after the trials, or --remove KEY; here --tag only narrows the selection");
  }
  const std::size_t count = Store(store_options(arguments), Access::write).write([&](StoreReader& store) {
    const auto trials = select_trials(store, selection);
    for (const TrialInfo& trial : trials) {
      for (const auto& key : removed) remove_tag(store, trial.id, key);
      write_tags(store.connection(), trial.id, tags);
    }
    return trials.size();
  });
  print_result(fmt::format("Changed the tags of {}\n", counted(count, "trial")));
  return exit_status::done;
}

Command describe_tag() {
  return {.name = "tag",
          .topic = Topic::keep,
          .operands = "TRIALS [KEY=VALUE...]",
          .most_operands = any_number,
          .summary = "Set or remove tags",
          .details = "A tag that a trial has already gets the new value. 'perfvault list' shows tags.",
          .options = Options{{"remove", "KEY", "remove this tag; may repeat", true}} + selection_options(),
          .examples = {"perfvault tag solver/nightly --since 2025-03-01 compiler=gcc-14",
                       "perfvault tag @12 --remove suspect"},
          .run = run_tag};
}

const Registration tag_command(describe_tag);

}  // namespace
}  // namespace perfvault
