#include "engine/rule_list.hpp"

#include <fmt/core.h>

#include "engine/trial_fields.hpp"
#include "schema/rules/runtime_names.hpp"

namespace perfvault {
namespace {

std::string reach_of(const RuntimeRule& rule) {
  std::string reach = "name";
  switch (rule.target) {
    case RuleTarget::name:
      break;
    case RuleTarget::mpi_function:
      reach = "any function of the standard";
      break;
    case RuleTarget::c_function:
      reach = "C function";
      break;
    case RuleTarget::worker_state:
      reach = "worker's state";
      break;
    case RuleTarget::module:
      reach = "library";
      break;
    case RuleTarget::unnamed_in_module:
      reach = "library without symbols";
      break;
  }
  if ((rule.traits & trait::own_time) != 0) reach += ", without callees";
  return rule.needs.empty() ? reach : fmt::format("{}, beside {}", reach, rule.needs);
}

}  // namespace

Table rules_table(const std::vector<UserRule>& added) {
  Table table{{{"id", "No.", Style::id, shown_if(!added.empty())},
               {"source", "Source", Style::sentence},
               for_programs("application"),
               {"activity", "Activity"},
               {"applies_to", "Applies to", Style::sentence},
               {"pattern", "Pattern", Style::sentence}}};
  for (auto rule = added.rbegin(); rule != added.rend(); ++rule) {
    table.rows.push_back({rule->id, "user", rule->application, std::string(word(rule->activity)),
                          "full name in " + rule->application, rule->pattern});
  }
  for (const RuntimeRule& rule : runtime_rules()) {
    if (!rule.activity) continue;
    // A row for each alternative keeps the lines short. Braces hold no '|'.
    for (std::string_view rest = rule.patterns; !rest.empty();) {
      const std::string_view pattern = rest.substr(0, rest.find('|'));
      rest.remove_prefix(std::min(pattern.size() + 1, rest.size()));
      table.rows.push_back({Value(), std::string(rule.runtime), Value(), std::string(word(*rule.activity)),
                            reach_of(rule), std::string(pattern)});
    }
  }
  return table;
}

}  // namespace perfvault
