#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/common/shared_options.hpp"
#include "reports/table/format.hpp"
#include "schema/base/text.hpp"
#include "schema/store/upkeep.hpp"

namespace perfvault {
namespace {

/// Application, experiment and name; what is absent stays.
using NewNames = std::array<std::optional<std::string>, 3>;

NewNames names_in(std::string_view pattern, std::string_view text) {
  NewNames names;
  if (text.find('/') == std::string_view::npos) {
    const auto slashes = static_cast<std::size_t>(std::count(pattern.begin(), pattern.end(), '/'));
    names[pattern.starts_with('@') ? 2 : std::min<std::size_t>(slashes, 2)] = text;
    return names;
  }
  for (std::size_t part = 0; part < names.size() && !text.empty(); ++part) {
    const std::string_view name = part == 2 ? text : text.substr(0, text.find('/'));
    names[part] = name;
    text.remove_prefix(std::min(text.size(), name.size() + 1));
  }
  return names;
}

int run_rename(const Arguments& arguments) {
  NewNames names{arguments.text("app"), arguments.text("experiment"), arguments.text("name")};
  if ((arguments.operands.size() == 2) == (names != NewNames{})) {
    throw UsageError("give the new name either after the trials, or with --app, --experiment and --name");
  }
  if (arguments.operands.size() == 2) names = names_in(arguments.operands[0], arguments.operands[1]);

  const Selection selection = selection_of(arguments, {arguments.operands[0]});
  std::size_t gained_rules = 0;
  print_result(Store(store_options(arguments), Access::write).write([&](StoreReader& store) {
    std::string lines;
    // One name for many trials would lose theirs for good.
    for (TrialInfo trial :
         names[2] ? std::vector{select_trial(store, selection)} : select_trials(store, selection)) {
      const std::string before = trial.full_name();
      trial.application = valid_utf8(names[0].value_or(trial.application));
      trial.experiment = valid_utf8(names[1].value_or(trial.experiment));
      trial.name = valid_utf8(names[2].value_or(trial.name));
      gained_rules += rename_trial(store, trial);
      lines += terminal_safe(fmt::format("Renamed {} to {}", before, trial.label())) + "\n";
    }
    return lines;
  }));
  if (gained_rules > 0) {
    print_notes({fmt::format("{} has gained {} with them; 'perfvault rules' lists those.",
                             valid_utf8(names[0].value_or("")), counted(gained_rules, "activity rule"))});
  }
  return exit_status::done;
}

Command describe_rename() {
  return {
      .name = "rename",
      .topic = Topic::keep,
      .operands = "TRIALS [NEW]",
      .most_operands = 2,
      .summary = "Move trials to another application or experiment, or rename one",
      .details =
          "NEW is application/experiment[/name], or a single word, which replaces the last part of TRIALS. "
          "Trials keep their ids. To give a new trial name, select exactly one trial.",
      .options = Options{{"app", "NAME", "the new application"},
                         {"experiment", "NAME", "the new experiment"},
                         {"name", "NAME", "the new name"}} +
                 selection_options(),
      .examples = {"perfvault rename @12 before-tuning", "perfvault rename default/default gromacs/strong",
                   "perfvault rename solver/nightly --until 2024-12-31 --experiment nightly-2024"},
      .run = run_rename};
}

const Registration rename_command(describe_rename);

}  // namespace
}  // namespace perfvault
