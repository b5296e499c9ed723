#include <algorithm>

#include "engine/sql/virtual_table.hpp"
#include "schema/store/stored_rows.hpp"

namespace perfvault {
namespace {

constexpr std::uint64_t statement_work = 2000;
constexpr std::uint64_t stored_row_work = 32;

}  // namespace

template <class Type>
std::optional<Type> TableScan::equal_to(std::string_view column) const {
  for (const Condition& condition : conditions) {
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
  for (const Condition& condition : conditions) {
    const auto* value = std::get_if<std::int64_t>(&condition.value);
    if (condition.column != column || value == nullptr) continue;
    if (condition.relation != Relation::at_most) from = std::max(from, *value);
    if (condition.relation != Relation::at_least) to = std::min(to, *value);
  }
  return {from, to};
}

std::optional<TrialId> TableScan::named_trial() {
  if (const auto id = integer("trial_id")) return TrialId{*id};
  const auto thread = integer("thread_id");
  if (!thread) return std::nullopt;
  if (*thread < last_threads_.first || *thread > last_threads_.last) {
    // A trial's threads have consecutive ids.
    Query& query = reader_.rows().prepared(
        "SELECT trial_id, (SELECT min(id) FROM main.thread WHERE trial_id = t.trial_id), "
        "(SELECT max(id) FROM main.thread WHERE trial_id = t.trial_id) FROM main.thread t WHERE id = ?");
    if (!query.with(*thread).next()) return TrialId{};
    last_threads_ = {TrialId{query.integer(0)}, query.integer(1), query.integer(2)};
    query.reset();
  }
  return last_threads_.trial;
}

std::vector<TrialInfo> TableScan::trials() {
  if (const auto id = named_trial()) {
    const auto trial = view_ && view_->info().id == *id ? view_->info() : reader_.trial(*id);
    return trial ? std::vector{*trial} : std::vector<TrialInfo>{};
  }
  auto all = reader_.trials();
  std::sort(all.begin(), all.end(), [](const TrialInfo& a, const TrialInfo& b) { return a.id < b.id; });
  return all;
}

TrialView& TableScan::view(const TrialInfo& trial) {
  add_work(statement_work);
  is_new_view_ = !view_ || view_->info().id != trial.id;
  if (!is_new_view_) return *view_;
  kept_.reset();
  return view_.emplace(reader_, trial);
}

void TableScan::add_search_work() {
  if (!view_) return;
  const std::size_t events = view_->events().size();
  add_work(is_new_view_ ? (events + view_->info().thread_count()) * stored_row_work : events);
}

}  // namespace perfvault
