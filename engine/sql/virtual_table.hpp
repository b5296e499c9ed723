// Shows what a store keeps in blocks, and what the engine computes, as read-only SQL tables.
#pragma once

#include <cmath>
#include <utility>

#include "engine/table.hpp"
#include "engine/trial_view.hpp"

namespace perfvault {

/// A text must stay valid until the next call on its `Rows`. A double that is not a number is NULL.
using Cell = std::variant<std::monostate, std::int64_t, double, std::string_view>;

inline bool fits_an_integer(double real) { return std::abs(real) < 0x1p63 && real == std::trunc(real); }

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
  /// In place of going through them: about how many there are, and rather more than fewer.
  virtual std::uint64_t size() { return 0; }
};

/// The conditions on a column that its table uses itself. An equality on any other column is left to
/// TableLookup.
enum class Pushdown : std::uint8_t {
  none,
  equality,
  range,     // of integers; equality too
  argument,  // of a table-valued function: a hidden column
};

struct VirtualColumn {
  std::string name;
  std::string type;  // INTEGER, REAL, TEXT, BLOB, or none
  Pushdown pushdown = Pushdown::none;
  double saving = 2;  // how many times cheaper a pass gets with a condition on it; steers joins
};

/// SQLite takes every table for a million rows. By these savings it goes to a trial's rows trial by trial,
/// and to a thread's only where a condition has left few threads.
inline VirtualColumn trial_id_column() { return {"trial_id", "INTEGER", Pushdown::equality, 1e6}; }
inline VirtualColumn thread_id_column() { return {"thread_id", "INTEGER", Pushdown::equality, 3000}; }
/// Of two virtual tables, the one that saves more is looked up, so that a larger one can stream.
inline VirtualColumn thread_id_of_small_table() {
  return {"thread_id", "INTEGER", Pushdown::equality, 30'000};
}

/// Passes over a table, one at a time. The conditions may be used to skip rows; SQLite checks each row
/// against them again.
class TableScan {
 public:
  explicit TableScan(StoreReader& reader) : reader_(reader) {}
  StoreReader& reader() { return reader_; }

  /// What the column must equal, if a condition says so with a value of that type.
  std::optional<std::int64_t> integer(std::string_view column) const;
  std::optional<std::string> text(std::string_view column) const;
  /// Both ends included.
  std::pair<std::int64_t, std::int64_t> range(std::string_view column) const;

  /// The one trial that a condition on `trial_id` or `thread_id` leaves. It need not exist.
  std::optional<TrialId> named_trial();
  /// That trial, or else all, by id.
  std::vector<TrialInfo> trials();
  /// Valid until another trial is asked for. It outlives the pass, since a join makes many over one trial.
  TrialView& view(const TrialInfo& trial);
  /// What else a table would work out about that trial in every pass. It lives as long as the view.
  std::shared_ptr<void>& kept() { return kept_; }

  /// Work tells when a copy pays. Its unit is the decoding of one value.
  void add_work(std::uint64_t values) { work_ += values; }
  /// For a search of the view's events, which may have had to be read.
  void add_search_work();
  std::uint64_t take_work() { return std::exchange(work_, 0); }

  enum class Relation : std::uint8_t { equal, at_least, at_most };
  struct Condition {
    std::string_view column;
    Relation relation;
    Value value;
  };
  /// Set them before a pass.
  std::vector<Condition> conditions;

 private:
  template <class Type>
  std::optional<Type> equal_to(std::string_view column) const;

  struct ThreadIds {
    TrialId trial{};
    std::int64_t first = 1, last = 0;
  };

  StoreReader& reader_;
  std::optional<TrialView> view_;
  std::shared_ptr<void> kept_;
  bool is_new_view_ = false;
  ThreadIds last_threads_;
  std::uint64_t work_ = 0;
};

/// Goes through the trials that the conditions leave, one in memory at a time.
class TrialRows : public Rows {
 public:
  explicit TrialRows(TableScan& scan) : scan_(scan), trials_(scan.trials()) {}

  bool next() final {
    while (trial_ == nullptr || !next_in_trial()) {
      if (!next_trial()) return false;
    }
    return true;
  }

  std::uint64_t size() final {
    std::uint64_t rows = 0;
    while (next_trial()) rows += size_in_trial();
    return rows;
  }

 protected:
  virtual void start_trial() = 0;
  virtual bool next_in_trial() = 0;
  virtual std::uint64_t size_in_trial() = 0;

  RowKey key_in_trial(std::uint64_t part, std::uint64_t position) {
    return {{trial().info().id, part}, position};
  }
  TableScan& scan() { return scan_; }
  TrialView& trial() { return *trial_; }
  Cell thread_id(ThreadIndex thread) {
    return thread == whole_trial ? Cell() : Cell(trial().threads()[thread].id);
  }

 private:
  bool next_trial() {
    if (next_trial_ == trials_.size()) return false;
    trial_ = &scan_.view(trials_[next_trial_++]);
    start_trial();
    return true;
  }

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
  bool streams = false;  // a function whose rows are never copied for a join
  bool reads_store = true;

  /// Read from the trials' blocks. Any other table is worked out whole, whatever the conditions.
  bool is_stored() const { return columns.front().pushdown == Pushdown::equality; }
};

void add_virtual_table(sqlite3* connection, VirtualTable table);

}  // namespace perfvault
