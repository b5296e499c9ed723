#include "engine/registry/catalogue.hpp"

#include "engine/registry/analysis.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/text.hpp"

namespace perfvault {

Table views_table() {
  Table table{{{"function"},
               {"analysis"},
               {"rows", "", Style::sentence},
               {"summary", "", Style::sentence},
               {"details", "", Style::sentence},
               {"chosen_by"},
               {"chosen_by_value"}}};
  for (const Analysis& analysis : all_analyses()) {
    for (const AnalysisView& view : analysis.views) {
      const NamedValue choice = view.chosen_by.empty() ? NamedValue{} : view.chosen_by.front();
      table.rows.push_back({view.name, analysis.name, view.summary, analysis.summary,
                            text_or_null(analysis.details), text_or_null(choice.name),
                            text_or_null(choice.value)});
    }
  }
  return table;
}

Table parameters_table() {
  Table table{{{"analysis"},
               {"parameter"},
               {"type"},
               {"help", "", Style::sentence},
               {"default_value"},
               {"choices"},
               {"is_operand", "", Style::id},
               {"is_required", "", Style::id},
               {"repeats", "", Style::id}}};
  for (const Analysis& analysis : all_analyses()) {
    for (const Parameter& parameter : analysis.parameters) {
      table.rows.push_back({analysis.name, parameter.name, std::string(word(parameter.type)), parameter.help,
                            text_or_null(parameter.default_value), text_or_null(join(parameter.choices, "|")),
                            std::int64_t{parameter.is_operand}, std::int64_t{parameter.is_required},
                            std::int64_t{parameter.repeats}});
    }
  }
  return table;
}

}  // namespace perfvault
