#include <algorithm>

#include "engine/sql/virtual_table.hpp"

namespace perfvault {

template <class Type>
std::optional<Type> TableScan::equal_to(std::string_view column) const {
  for (const Condition& condition : conditions_) {
    const auto* value = std::get_if<Type>(&condition.value);
    if (condition.column == column && condition.relation == Relation::equal && value != nullptr)
      return *value;
  }
  return std::nullopt;
}

std::optional<std::int64_t> TableScan::integer(std::string_view column) const {
  return equal_to<std::int64_t>(column);
}
std::optional<std::string> TableScan::text(std::string_view column) const {
  return equal_to<std::string>(column);
}

std::pair<std::int64_t, std::int64_t> TableScan::range(std::string_view column) const {
  std::int64_t from = INT64_MIN, to = INT64_MAX;
  for (const Condition& condition : conditions_) {
    const auto* value = std::get_if<std::int64_t>(&condition.value);
    if (condition.column != column || value == nullptr) continue;
    if (condition.relation != Relation::at_most) from = std::max(from, *value);
    if (condition.relation != Relation::at_least) to = std::min(to, *value);
  }
  return {from, to};
}

std::vector<TrialInfo> TableScan::trials() {
  if (const auto id = integer("trial_id")) {
    const auto trial = reader_.trial(TrialId{*id});
    return trial ? std::vector{*trial} : std::vector<TrialInfo>{};
  }
  if (const auto id = integer("thread_id")) {
    return reader_.trials("id = (SELECT trial_id FROM thread WHERE id = " + std::to_string(*id) + ")");
  }
  auto all = reader_.trials();
  std::sort(all.begin(), all.end(), [](const TrialInfo& a, const TrialInfo& b) { return a.id < b.id; });
  return all;
}

TrialView& TableScan::view(const TrialInfo& trial) {
  return view_ && view_->info().id == trial.id ? *view_ : view_.emplace(reader_, trial);
}

}  // namespace perfvault
