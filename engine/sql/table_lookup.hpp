#pragma once

#include <map>
#include <tuple>

#include "engine/sql/row_copy.hpp"

namespace perfvault {

/// What SQLite will ask of a table at one place in a query.
struct LookupPlan {
  struct Term {
    std::size_t column;
    TableScan::Relation relation;
  };
  std::vector<Term> terms;
  std::vector<std::size_t> used_columns;
};

/// The passes that one place in a query makes over a table. A join makes one for each outer row. At first
/// each goes to the table itself; once that has cost more than a copy would, they go to a copy.
///
/// A copy holds one part of the table: an analysis's result for some arguments, else the trial that a pass
/// names, else all trials. It is narrowed by the conditions whose values have not changed from pass to pass.
class TableLookup {
 public:
  TableLookup(const VirtualTable& table, LookupPlan plan, StoreReader& reader);

  const LookupPlan& plan() const { return plan_; }
  /// For a term of the next pass. NULL stands for a value by which no row can be skipped.
  void set_value(std::size_t term, Value value);

  /// Both move to a row, and say whether there is one.
  bool start();
  bool next();
  Cell cell(std::size_t column);
  RowKey key() { return rows_ ? rows_->key() : copy_->key(found_.front().row); }

 private:
  enum class Role : std::uint8_t {
    names_part,
    steady,   // narrows the copies
    varying,  // or of no use to the table itself
  };
  struct PartName {
    std::optional<TrialId> trial;
    std::vector<Value> arguments;
    bool operator==(const PartName&) const = default;
    bool operator<(const PartName& other) const {
      return std::tie(trial, arguments) < std::tie(other.trial, other.arguments);
    }
  };
  struct Part {
    std::uint64_t passes = 0, work = 0;
    std::optional<std::uint64_t> size;
    bool was_copied = false;
    std::unique_ptr<RowCopy> copy;
  };
  using Parts = std::map<PartName, Part>;

  void choose_part();
  bool copy_pays(Part& part);
  void make_copy(Part& part);
  /// Runs `use` on the rows that a copy would hold.
  void with_rows_of_part(const std::function<void(Rows&)>& use);
  std::span<const RowCopy::Entry> find_in_copy() const;

  const VirtualTable& table_;
  LookupPlan plan_;
  RowCopy::Layout layout_;
  TableScan scan_;
  std::vector<Role> roles_;  // by term
  bool has_started_ = false;

  Parts parts_;
  Parts::iterator part_ = parts_.end();
  std::vector<Part*> copied_;
  std::uint64_t copied_bytes_ = 0;
  bool parts_recur_ = false;
  bool last_part_was_copied_ = false;

  std::unique_ptr<Rows> rows_;  // of this pass, unless it goes to `copy_`
  const RowCopy* copy_ = nullptr;
  std::span<const RowCopy::Entry> found_;
};

}  // namespace perfvault
