#pragma once

#include <functional>
#include <map>
#include <memory>

#include "schema/base/error.hpp"
#include "schema/blocks/profile_blocks.hpp"
#include "schema/statistics.hpp"
#include "schema/store/metadata_runs.hpp"

struct sqlite3;

namespace perfvault {

class Cancellation;
class Focus;
class Query;
class StoredRows;

/// A row of the table `trial`.
struct TrialInfo {
  TrialId id{};
  std::string application, experiment, name;
  std::string started_at;
  std::string date_source;  // "given", "recorded" or "file"
  std::string imported_at;
  std::string format;
  std::string source;
  std::string content_hash;
  std::optional<std::int64_t> ranks, threads,
      processors;              // a trial without threads may still know the others
  std::string time_metric;     // empty if there is none
  double runtime_s = unknown;  // the largest thread total of that metric
  CallTree call_tree = CallTree::none;
  bool has_trace = false;
  std::int64_t importer_version = 1;
  std::int64_t rules_version = 0;  // of what is stored; a StoreReader gives today's values whatever it is
  /// Why the figures above cannot be trusted. They are then unknown, and to read the trial throws.
  std::string damage;
  std::string group;  // not stored: "compiler=gcc", where an analysis was asked to group its trials
  std::shared_ptr<Focus> focus;  // not stored: the part of the run that an analysis was asked to look at

  std::size_t thread_count() const { return static_cast<std::size_t>(threads.value_or(0)); }
  /// "gromacs/strong"
  std::string experiment_name() const { return application + "/" + experiment; }
  /// "gromacs/strong (compiler=gcc)": the trials that share it make one study or history.
  std::string series_name() const { return experiment_name() + (group.empty() ? "" : " (" + group + ")"); }
  /// "gromacs/strong/256"
  std::string full_name() const { return experiment_name() + "/" + name; }
  /// "gromacs/strong/256 (@8)", for messages.
  std::string label() const { return full_name() + " (@" + std::to_string(number(id)) + ")"; }
};

/// One of a trial's metrics. Its totals are in the stored unit.
struct StoredMetric : Metric {
  MetricIndex index = 0;
  double total_sum = unknown;
  double total_max = unknown;
  std::int64_t irregular_values = 0;
};

using Tags = std::map<std::string, std::string>;

struct BlockSearch {
  std::string_view kind;  // empty: every block of the trial
  std::optional<std::int64_t> owner;
  std::optional<std::int64_t> level;
  std::int64_t from = INT64_MIN;  // blocks whose first..last meets from..to
  std::int64_t to = INT64_MAX;
};

struct BlockEntry {
  BlockKey key;
  std::int64_t id = 0;
};

struct ReadOptions {
  const Cancellation* cancellation = nullptr;
  bool verify_everything = false;     // in format 1, also where that takes far longer than the reading
  bool accept_damaged_names = false;  // of events, for a rescue
};

/// Reads a store through a borrowed connection, whose owner holds the transaction. For one thread at a time.
/// It verifies what it reads, and throws DamagedTrial. What schema/rules/ derives comes by today's rules.
/// Values come as stored; engine/metrics/measure.hpp gives them in their units.
class StoreReader {
 public:
  explicit StoreReader(sqlite3* connection, ReadOptions options = {});
  ~StoreReader();
  sqlite3* connection() const { return connection_; }
  const ReadOptions& options() const { return options_; }
  /// Reading does so by itself. For a long computation between two reads.
  void throw_if_cancelled() const;

  /// The trials for which an SQL `condition` on the table `trial` holds, oldest first.
  std::vector<TrialInfo> trials(const std::string& condition = "1",
                                const std::vector<std::string>& parameters = {});
  std::optional<TrialInfo> trial(TrialId id);

  std::vector<Thread> threads(const TrialInfo& trial);
  std::vector<Event> events(const TrialInfo& trial);
  EventList event_list(const TrialInfo& trial);  // throws DamagedBlock
  std::vector<StoredMetric> metrics(const TrialInfo& trial);
  Tags tags(const TrialInfo& trial);
  /// The trial's own entries, then its threads' if `with_threads`.
  std::vector<Metadata> metadata(const TrialInfo& trial, bool with_threads = true);
  std::vector<MetadataRun> metadata_runs(const TrialInfo& trial, bool with_threads = true);
  std::vector<Note> notes(const TrialInfo& trial);
  std::vector<Gauge> gauges(const TrialInfo& trial);
  std::vector<Counter> counters(const TrialInfo& trial);

  /// A region or an overlay of any trial, by its id. It lives as long as the reader.
  const Event& region(std::int64_t id);
  /// The regions of all trials, less any whose name is damaged.
  std::vector<const Event*> regions(EventKind kind = EventKind::region);

  /// From the statistics table, without touching a block. Means are left unknown.
  std::vector<RegionStatistics> region_statistics(const TrialInfo& trial, MetricIndex metric);
  std::optional<RegionStatistics> region_statistics(const TrialInfo& trial, MetricIndex metric,
                                                    std::int64_t event_id);
  /// A value a thread, or one value with sums only.
  std::vector<double> thread_totals(const TrialInfo& trial, const StoredMetric& metric);
  /// Empty unless the metric has sums only, and its source gave each event's range over the ranks.
  RankSpreads spreads(const TrialInfo& trial, MetricIndex metric);

  /// Visits, in event order, the columns of one kind that a metric index or `calls_owner` has.
  /// With `wanted`, which rises, it reads those events' blocks only.
  void scan(const TrialInfo& trial, std::int64_t owner, EventKind kind, const ColumnVisitor& visit,
            const std::vector<EventIndex>* wanted = nullptr);

  /// By kind, owner, level and first; equal ones in the order they were written. Reads no data.
  std::vector<BlockEntry> find_blocks(const TrialInfo& trial, const BlockSearch& search);
  /// Decode it inside `naming_damage`.
  Block block(const BlockEntry& entry);
  /// Throws DamagedBlock unless there is exactly one.
  Block only_block(const TrialInfo& trial, std::string_view kind, std::int64_t owner);

  /// The length of `events`, without reading them.
  std::size_t event_count(const TrialInfo& trial);

  /// For the store's own code.
  StoredRows& rows();
  /// After a change to rows that it may have read. Ends the life of all regions that it gave.
  void forget();

 private:
  struct State;

  sqlite3* connection_;
  ReadOptions options_;
  std::unique_ptr<State> state_;
};

class DamagedTrial : public Error {
 public:
  DamagedTrial(const TrialInfo& trial, std::string why);
  std::string reason;
};

/// Runs `decode`, and turns a DamagedBlock into a DamagedTrial. Safe on any thread.
void naming_damage(const TrialInfo& trial, const std::function<void()>& decode);

}  // namespace perfvault
