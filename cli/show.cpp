#include <fmt/core.h>

#include "cli/common/shared_options.hpp"
#include "engine/upkeep/inventory.hpp"
#include "reports/table/format.hpp"

namespace perfvault {
namespace {

std::string in_words(const Fact& fact) {
  const bool is_whole = std::holds_alternative<std::int64_t>(fact.value);
  const Style style = is_whole ? Style::count : fact.unit.empty() ? Style::number : Style::quantity;
  const auto* text = std::get_if<std::string>(&fact.value);
  const std::string value =
      text != nullptr ? *text : format_value(fact.value, {.style = style, .unit = fact.unit});
  return fact.detail.empty() ? value : fmt::format("{} ({})", value, fact.detail);
}

void print_by_section(const TrialInfo& trial, const std::vector<Fact>& facts, const Arguments& arguments) {
  print_result(terminal_safe(trial.label()) + "\n");
  for (auto fact = facts.begin(); fact != facts.end();) {
    const std::string& section = fact->section;
    const std::string heading = static_cast<char>(std::toupper(section[0])) + section.substr(1);
    Table table{{{"key", heading, Style::name}, {"value", "Value", Style::sentence}}};
    for (; fact != facts.end() && fact->section == section; ++fact)
      table.rows.push_back({fact->key, in_words(*fact)});
    print_result("\n");
    print_table(table, arguments);
  }
}

int run_show(const Arguments& arguments) {
  const auto [trial, facts] =
      read_trial_view(arguments, [](TrialView& view) { return std::pair(view.info(), facts_of(view)); });
  if (for_people(arguments)) {
    print_by_section(trial, facts, arguments);
  } else {
    print_table(facts_table(trial, facts), arguments);
  }
  return exit_status::done;
}

Command describe_show() {
  return {.name = "show",
          .topic = Topic::look,
          .operands = "TRIAL",
          .summary = "One trial's size, metrics, tags, metadata and import notes",
          .options = selection_options() + format_option(),
          .examples = {"perfvault show gromacs/strong/256",
                       "perfvault show solver/nightly --last 1 --format json"},
          .run = run_show};
}

const Registration show_command(describe_show);

}  // namespace
}  // namespace perfvault
