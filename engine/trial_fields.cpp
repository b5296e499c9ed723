#include "engine/trial_fields.hpp"

#include <algorithm>

namespace perfvault {

std::vector<Field> trial_fields(Audience audience, const std::vector<Field>& more) {
  std::vector<Field> fields{{"trial_id", "Id", Style::id, audience},
                            {"trial", "Trial", Style::name, audience}};
  fields.insert(fields.end(), more.begin(), more.end());
  return fields;
}

std::vector<Value> trial_row(const TrialInfo& trial, const std::vector<Value>& more) {
  std::vector<Value> row;
  row.reserve(more.size() + 2);
  row.emplace_back(number(trial.id));
  row.emplace_back(trial.name);
  row.insert(row.end(), more.begin(), more.end());
  return row;
}

void add_group_column(Table& table, const std::vector<std::string>& group_of_row) {
  const bool is_shown = !std::ranges::all_of(group_of_row, &std::string::empty);
  table.fields.push_back(for_programs("group"));
  if (is_shown)
    table.fields.insert(table.fields.begin(), {"shown_group", "Group", Style::name, Audience::people});
  for (std::size_t at = 0; at < table.rows.size(); ++at) {
    std::vector<Value>& row = table.rows[at];
    row.push_back(text_or_null(group_of_row[at]));
    if (is_shown) row.insert(row.begin(), group_of_row[at]);
  }
}

}  // namespace perfvault
