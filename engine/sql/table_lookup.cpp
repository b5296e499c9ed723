#include "engine/sql/table_lookup.hpp"

#include <algorithm>

namespace perfvault {
namespace {

/// Work is counted as in TableScan. A large copy also takes memory and disk, so it waits longer.
constexpr std::uint64_t given_row_work = 8;
constexpr std::uint64_t small_copy_work = 24, large_copy_work = 128;  // for each row
constexpr std::uint64_t large_copy_rows = 1U << 20;
constexpr std::uint64_t most_copied_rows = 1U << 27;
constexpr std::uint64_t most_kept_bytes = 1U << 30;
/// To learn a part's size costs as much as a pass, which a short IN list would not win back.
constexpr std::uint64_t passes_before_sizing = 4;

Cell cell_of(const Value& value) {
  return std::visit([](const auto& held) { return Cell(held); }, value);
}

}  // namespace

TableLookup::TableLookup(const VirtualTable& table, LookupPlan plan, StoreReader& reader)
    : table_(table), plan_(std::move(plan)), layout_{plan_.used_columns}, scan_(reader) {
  for (const auto [index, relation] : plan_.terms) {
    const VirtualColumn& column = table.columns.at(index);
    scan_.conditions.push_back({column.name, relation});
    roles_.push_back(column.pushdown == Pushdown::argument ? Role::names_part
                     : column.pushdown == Pushdown::none   ? Role::varying
                                                           : Role::steady);
    if (column.pushdown == Pushdown::argument) continue;
    if (relation == TableScan::Relation::equal) {
      layout_.keys.push_back(index);
    } else {
      layout_.order = index;
    }
  }
}

void TableLookup::set_value(std::size_t term, Value value) {
  TableScan::Condition& condition = scan_.conditions[term];
  if (has_started_ && roles_[term] == Role::steady && value != condition.value) {
    roles_[term] = Role::varying;
    if (condition.column != "trial_id") {  // which gives another part, and narrows none
      for (auto& [name, part] : parts_) part = {part.passes, part.work};
      copied_.clear();
      copied_bytes_ = 0;
    }
  }
  condition.value = std::move(value);
}

bool TableLookup::start() {
  has_started_ = true;
  rows_.reset();
  choose_part();
  Part& part = part_->second;
  if (!part.copy && copy_pays(part)) make_copy(part);
  ++part.passes;
  copy_ = part.copy.get();
  if (copy_ != nullptr) {
    found_ = find_in_copy();
    return !found_.empty();
  }
  rows_ = table_.open(scan_);
  return next();
}

bool TableLookup::next() {
  if (!rows_) {
    found_ = found_.subspan(1);
    return !found_.empty();
  }
  scan_.add_work(given_row_work);
  return rows_->next();
}

Cell TableLookup::cell(std::size_t column) {
  if (table_.columns[column].pushdown != Pushdown::argument)
    return rows_ ? rows_->cell(column) : copy_->cell(found_.front().row, column);
  for (std::size_t term = 0; term < plan_.terms.size(); ++term) {
    if (plan_.terms[term].column == column) return cell_of(scan_.conditions[term].value);
  }
  return {};
}

void TableLookup::choose_part() {
  PartName name;
  if (table_.is_stored()) name.trial = scan_.named_trial();
  // The arguments come first. Mostly they are the last pass's, and need not be copied.
  const std::span arguments(scan_.conditions.data(),
                            static_cast<std::size_t>(std::ranges::count(roles_, Role::names_part)));
  if (part_ != parts_.end()) {
    part_->second.work += scan_.take_work();
    if (part_->first.trial == name.trial &&
        std::ranges::equal(part_->first.arguments, arguments, {}, {}, &TableScan::Condition::value))
      return;
    last_part_was_copied_ = part_->second.copy && part_->second.passes > 1;
  }
  for (const TableScan::Condition& argument : arguments) name.arguments.push_back(argument.value);
  part_ = parts_.try_emplace(std::move(name)).first;
}

bool TableLookup::copy_pays(Part& part) {
  if (!table_.is_stored()) return !table_.streams;
  // A join that needed a copy of one trial will most likely need one of the next.
  const bool is_expected = last_part_was_copied_ && !part.was_copied;
  if (!is_expected && part.passes < passes_before_sizing) return false;
  if (!part.size) with_rows_of_part([&](Rows& rows) { part.size = rows.size(); });
  const std::uint64_t size = part.size.value_or(0);
  if (size < large_copy_rows) return is_expected || part.work >= size * small_copy_work;
  return size <= most_copied_rows && part.work >= size * large_copy_work;
}

void TableLookup::make_copy(Part& part) {
  // Most joins are done with a part before they go on to the next, so one copy is enough until a part comes
  // again.
  parts_recur_ = parts_recur_ || part.was_copied;
  if (!parts_recur_ || copied_bytes_ > most_kept_bytes) {
    for (Part* other : std::exchange(copied_, {})) other->copy.reset();
    copied_bytes_ = 0;
  }
  with_rows_of_part([&](Rows& rows) { part.copy = std::make_unique<RowCopy>(rows, layout_); });
  part.was_copied = true;
  part.work = 0;
  copied_.push_back(&part);
  copied_bytes_ += part.copy->bytes_in_memory();
}

void TableLookup::with_rows_of_part(const std::function<void(Rows&)>& use) {
  std::vector<TableScan::Condition> conditions;
  if (const auto trial = part_->first.trial)
    conditions.push_back({"trial_id", TableScan::Relation::equal, number(*trial)});
  for (std::size_t term = 0; term < roles_.size(); ++term) {
    if (roles_[term] != Role::varying) conditions.push_back(scan_.conditions[term]);
  }
  conditions.swap(scan_.conditions);
  try {
    use(*table_.open(scan_));
  } catch (...) {
    conditions.swap(scan_.conditions);
    throw;
  }
  conditions.swap(scan_.conditions);
  scan_.take_work();
}

std::span<const RowCopy::Entry> TableLookup::find_in_copy() const {
  std::uint32_t hash = 0;
  for (std::size_t term = 0; term < roles_.size(); ++term) {
    const TableScan::Condition& condition = scan_.conditions[term];
    if (roles_[term] == Role::names_part || condition.relation != TableScan::Relation::equal) continue;
    if (std::holds_alternative<std::monostate>(condition.value)) return copy_->all();
    hash = RowCopy::hash(hash, cell_of(condition.value));
  }
  return copy_->find(hash, layout_.order ? scan_.range(table_.columns[*layout_.order].name)
                                         : std::pair<std::int64_t, std::int64_t>{0, 0});
}

}  // namespace perfvault
