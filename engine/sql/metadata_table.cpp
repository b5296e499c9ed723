#include "engine/sql/metadata_table.hpp"

#include <tuple>

#include "engine/sql/virtual_table.hpp"
#include "schema/base/text.hpp"
#include "schema/store/migrations.hpp"
#include "schema/store/query.hpp"

namespace perfvault {
namespace {

class MetadataRows : public TrialRows {
 public:
  enum { trial_id, thread, key_name, value, value_number };
  using TrialRows::TrialRows;

  RowKey key() override { return key_in_trial(0, firsts_[next_run_ - 1] + offset()); }

  Cell cell(std::size_t column) override {
    const MetadataRun& run = runs_[next_run_ - 1];
    const std::string_view text = std::string_view(run.value).substr(
        offset() * run.digits, run.digits == 0 ? run.value.size() : run.digits);
    switch (column) {
      case trial_id:
        return number(trial().info().id);
      case thread:
        return thread_id(run.first_thread + static_cast<ThreadIndex>(offset()));
      case key_name:
        return run.key;
      case value:
        return text;
      default:
        return run.digits == 0 ? run.number : number_in(text);
    }
  }

 private:
  std::size_t offset() const { return next_offset_ - 1; }

  void start_trial() override {
    constexpr std::uint64_t run_work = 64;
    runs_ = scan().reader().metadata_runs(trial().info());
    scan().add_work(run_work * runs_.size());
    wanted_key_ = scan().text("key");
    firsts_.assign(1, 0);
    for (const MetadataRun& run : runs_) firsts_.push_back(firsts_.back() + run.threads);
    next_run_ = next_offset_ = end_offset_ = 0;
    wanted_thread_.reset();
    if (const auto id = scan().integer("thread_id")) {
      const std::vector<Thread>& threads = trial().threads();
      if (threads.empty() || *id < threads.front().id || *id > threads.back().id) return runs_.clear();
      wanted_thread_ = static_cast<std::size_t>(*id - threads.front().id);
    }
  }

  /// The wanted items of a run, as `[first, end)` from its first thread.
  std::pair<std::size_t, std::size_t> wanted_in(const MetadataRun& run) const {
    if (wanted_key_ && run.key != *wanted_key_) return {};
    if (!wanted_thread_) return {0, run.threads};
    if (*wanted_thread_ < run.first_thread || *wanted_thread_ - run.first_thread >= run.threads) return {};
    return {*wanted_thread_ - run.first_thread, *wanted_thread_ - run.first_thread + 1};
  }

  bool next_in_trial() override {
    while (next_offset_ == end_offset_) {
      if (next_run_ == runs_.size()) return false;
      std::tie(next_offset_, end_offset_) = wanted_in(runs_[next_run_++]);
    }
    ++next_offset_;
    return true;
  }

  std::uint64_t size_in_trial() override {
    std::uint64_t items = 0;
    for (const MetadataRun& run : runs_) {
      const auto [first, end] = wanted_in(run);
      items += end - first;
    }
    return items;
  }

  std::vector<MetadataRun> runs_;
  std::vector<std::uint64_t> firsts_;  // the number of items before each run
  std::optional<std::string> wanted_key_;
  std::optional<std::size_t> wanted_thread_;
  std::size_t next_run_ = 0, next_offset_ = 0, end_offset_ = 0;
};

std::int64_t pragma_value(sqlite3* connection, const std::string& name) {
  Query query(connection, "PRAGMA " + name);
  return query.next() ? query.integer(0) : 0;
}

}  // namespace

void add_metadata_table(sqlite3* connection) {
  try {
    if (pragma_value(connection, "main.application_id") != application_id) return;
  } catch (const SqliteError&) {
    return;  // the extension can be loaded beside any file, and the stored view serves as well
  }
  add_virtual_table(connection, {"stored_metadata_items",
                                 {trial_id_column(),
                                  thread_id_of_small_table(),
                                  {"key", "TEXT", Pushdown::equality, 20},
                                  {"value", "TEXT"},
                                  {"number", "REAL"}},
                                 [](TableScan& scan) { return std::make_unique<MetadataRows>(scan); }});
  const bool was_query_only = pragma_value(connection, "query_only") != 0;
  Query(connection, "PRAGMA query_only = 0").run();
  Query(connection, "CREATE TEMP VIEW IF NOT EXISTS metadata AS SELECT * FROM stored_metadata_items").run();
  if (was_query_only) Query(connection, "PRAGMA query_only = 1").run();
}

}  // namespace perfvault
