#include "engine/trial_fields.hpp"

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

}  // namespace perfvault
