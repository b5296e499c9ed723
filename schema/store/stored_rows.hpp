#pragma once

#include <unordered_map>

#include "schema/store/query.hpp"
#include "schema/store/store_reader.hpp"

namespace perfvault {

struct StoredEvent {
  Event event;  // without the indexes of its parent and region
  std::int64_t parent_id = 0;
  std::int64_t region_id = 0;
  bool is_sound = true;  // by the row's own checksum, which format 1 lacks
};

struct StatisticsRow {
  RegionStatistics region;
  std::int64_t next_offset = 0;  // from its event's id to the next row's; 0 in the last
  std::int64_t checksum = 0;
};

/// The rows of a store of any format, as they are in the file: neither verified nor brought up to today's
/// rules. Throws DamagedBlock for a row that makes no sense.
class StoredRows {
 public:
  explicit StoredRows(sqlite3* connection) : connection_(connection) {}

  sqlite3* connection() const { return connection_; }
  std::int64_t format();
  /// `sql` must be a literal: its address names the statement.
  Query& prepared(const char* sql);

  std::vector<TrialInfo> trials(const std::string& condition, const std::vector<std::string>& parameters);
  std::optional<TrialInfo> trial(TrialId id);
  std::vector<Thread> threads(const TrialInfo& trial);
  std::vector<StoredMetric> metrics(const TrialInfo& trial);
  std::vector<MetadataRun> metadata_runs(const TrialInfo& trial, bool with_threads);
  std::vector<Note> notes(const TrialInfo& trial);
  std::vector<Gauge> gauges(const TrialInfo& trial);

  /// It lives as long as this object.
  const StoredEvent& event(std::int64_t id);
  EventList event_list(const TrialInfo& trial);
  std::vector<Event> events(EventList list);

  /// By event id.
  std::vector<StatisticsRow> statistics(const TrialInfo& trial, MetricIndex metric);
  /// The row of this event, or else the one before it.
  std::optional<StatisticsRow> statistics_up_to(const TrialInfo& trial, MetricIndex metric,
                                                std::int64_t event_id);

  /// By kind, owner, level, first and id. An empty kind stands for all.
  std::vector<BlockEntry> blocks(const TrialInfo& trial, std::string_view kind);
  Block block(const BlockEntry& entry);
  Block only_block(const TrialInfo& trial, std::string_view kind, std::int64_t owner);

  /// Set where format 1 has given rows that would have taken too long to verify.
  bool has_unverified_rows = false;

 private:
  std::int64_t first_thread_id(const TrialInfo& trial);

  sqlite3* connection_;
  std::int64_t format_ = 0;
  std::unordered_map<const char*, Query> statements_;
  std::unordered_map<std::int64_t, StoredEvent> events_;
};

template <class Read>
auto all_rows(Query& query, Read read) {
  std::vector<decltype(read(query))> rows;
  while (query.next()) rows.push_back(read(query));
  return rows;
}

template <class Read>
auto first_row(Query& query, Read read) {
  std::optional<decltype(read(query))> row;
  if (query.next()) row = read(query);
  query.reset();
  return row;
}

inline std::int64_t first_integer(Query& query) {
  return first_row(query, [](const Query& row) { return row.integer(0); }).value_or(0);
}

}  // namespace perfvault
