// Shows what a store keeps in blocks, and what the engine computes, as read-only SQL tables.
#pragma once

#include <utility>

#include "engine/table.hpp"
#include "engine/trial_view.hpp"

namespace perfvault {

/// A text must stay valid until the next call on its `Rows`. A double that is not a number is NULL.
using Cell = std::variant<std::monostate, std::int64_t, double, std::string_view>;

/// Tells a row from all others, whatever conditions led to it. For `a OR b`, SQLite makes a pass for each
/// side and drops the rows that it has seen.
struct RowKey {
  std::pair<TrialId, std::uint64_t> group;
  std::uint64_t position = 0;  // below 2^36
};

class Rows {
 public:
  virtual ~Rows() = default;
  /// Moves to the next row, at first to the first. False at the end.
  virtual bool next() = 0;
  virtual Cell cell(std::size_t column) = 0;
  virtual RowKey key() = 0;
};

enum class Pushdown : std::uint8_t {
  none,
  equality,
  range,     // of integers; equality too
  argument,  // of a table-valued function: a hidden column
};

struct VirtualColumn {
  std::string name;
  std::string type;  // INTEGER, REAL or TEXT
  Pushdown pushdown = Pushdown::none;
  double saving = 1;  // how many times cheaper a scan gets with a condition on it; steers joins
};

/// One pass over a table. The conditions may be used to skip rows; SQLite checks each row against them again.
class TableScan {
 public:
  explicit TableScan(sqlite3* connection) : reader_(connection) {}
  StoreReader& reader() { return reader_; }

  /// What the column must equal, if a condition says so with a value of that type.
  std::optional<std::int64_t> integer(std::string_view column) const;
  std::optional<std::string> text(std::string_view column) const;
  /// Both ends included.
  std::pair<std::int64_t, std::int64_t> range(std::string_view column) const;

  /// The trials that conditions on `trial_id` and `thread_id` leave, by id.
  std::vector<TrialInfo> trials();
  /// Valid until another trial is asked for. It outlives the pass, since a join makes many over one trial.
  TrialView& view(const TrialInfo& trial);

  enum class Relation : std::uint8_t { equal, at_least, at_most };
  struct Condition {
    std::string_view column;
    Relation relation;
    Value value;
  };
  void start(std::vector<Condition> conditions) { conditions_ = std::move(conditions); }

 private:
  template <class Type>
  std::optional<Type> equal_to(std::string_view column) const;

  StoreReader reader_;
  std::vector<Condition> conditions_;
  std::optional<TrialView> view_;
};

/// Goes through the trials that the conditions leave, one in memory at a time.
class TrialRows : public Rows {
 public:
  explicit TrialRows(TableScan& scan) : scan_(scan), trials_(scan.trials()) {}

  bool next() final {
    while (trial_ == nullptr || !next_in_trial()) {
      if (next_trial_ == trials_.size()) return false;
      trial_ = &scan_.view(trials_[next_trial_++]);
      start_trial();
    }
    return true;
  }

 protected:
  virtual void start_trial() = 0;
  virtual bool next_in_trial() = 0;

  RowKey key_in_trial(std::uint64_t part, std::uint64_t position) {
    return {{trial().info().id, part}, position};
  }
  TableScan& scan() { return scan_; }
  TrialView& trial() { return *trial_; }
  Cell thread_id(ThreadIndex thread) {
    return thread == whole_trial ? Cell() : Cell(trial().threads()[thread].id);
  }

 private:
  TableScan& scan_;
  std::vector<TrialInfo> trials_;
  std::size_t next_trial_ = 0;
  TrialView* trial_ = nullptr;
};

struct VirtualTable {
  std::string name;
  std::vector<VirtualColumn> columns;
  /// The scan outlives the rows. Any exception becomes the query's error.
  std::function<std::unique_ptr<Rows>(TableScan&)> open;
};

void add_virtual_table(sqlite3* connection, VirtualTable table);

}  // namespace perfvault
