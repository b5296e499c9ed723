// A trial of format 2 lists its checksums by name, and rows of events and statistics have their own.
#include <fmt/core.h>

#include <algorithm>

#include "schema/store/checksums.hpp"
#include "schema/store/verified_rows.hpp"

namespace perfvault {
namespace {

class Format2Rows : public VerifiedRows {
 public:
  Format2Rows(StoredRows& rows, const ReadOptions& options) : rows_(rows), options_(options) {}

  void verify(const TrialInfo& trial) override {
    expect(trial, checksum_name::trial, checksum_of(trial), "own figures");
  }
  std::vector<Thread> threads(const TrialInfo& trial) override {
    return verified(trial, checksum_name::threads, rows_.threads(trial));
  }
  std::vector<StoredMetric> metrics(const TrialInfo& trial) override {
    return verified(trial, checksum_name::metrics, rows_.metrics(trial));
  }
  std::vector<Note> notes(const TrialInfo& trial) override {
    return verified(trial, checksum_name::notes, rows_.notes(trial));
  }
  std::vector<Gauge> gauges(const TrialInfo& trial) override {
    return verified(trial, checksum_name::gauges, rows_.gauges(trial));
  }

  std::vector<Event> events(const TrialInfo& trial) override {
    std::vector<Event> events = rows_.events(rows_.event_list(trial));
    const auto is_sound = [&](const Event& event) { return rows_.event(event.id).is_sound; };
    if (!options_.accept_damaged_names && !std::ranges::all_of(events, is_sound)) fail_changed("events");
    return events;
  }

  std::vector<MetadataRun> metadata_runs(const TrialInfo& trial, bool with_threads) override {
    std::vector<MetadataRun> runs = rows_.metadata_runs(trial, with_threads);
    const auto own_end =
        std::ranges::find_if(runs, [](const MetadataRun& run) { return run.first_thread != whole_trial; });
    expect(trial, checksum_name::metadata, checksum_of(std::span(runs.begin(), own_end)), "metadata items");
    if (with_threads)
      expect(trial, checksum_name::thread_metadata, checksum_of(std::span(own_end, runs.end())),
             "metadata items");
    return runs;
  }

  std::vector<RegionStatistics> statistics(const TrialInfo& trial, MetricIndex metric) override {
    const std::vector<StatisticsRow> rows = rows_.statistics(trial, metric);
    expect_first_region(trial, metric, rows.empty() ? 0 : rows.front().region.event);
    std::vector<RegionStatistics> regions;
    regions.reserve(rows.size());
    for (std::size_t at = 0; at < rows.size(); ++at) {
      verify_row(trial, metric, rows[at]);
      const std::int64_t next_id = rows[std::min(at + 1, rows.size() - 1)].region.event;
      if (rows[at].region.event + rows[at].next_offset != next_id) fail_changed("statistics");
      regions.push_back(rows[at].region);
    }
    return regions;
  }

  /// That a region has no row is shown by the row before, which leads past it.
  std::optional<RegionStatistics> statistics(const TrialInfo& trial, MetricIndex metric,
                                             std::int64_t event_id) override {
    const auto row = rows_.statistics_up_to(trial, metric, event_id);
    if (!row) {
      Query& first = rows_.prepared(
          "SELECT min(event_id) FROM main.stored_statistics WHERE trial_id = ? AND position = ?");
      expect_first_region(trial, metric, first_integer(first.with(trial.id, metric)));
      return std::nullopt;
    }
    verify_row(trial, metric, *row);
    if (row->region.event == event_id) return row->region;
    if (row->next_offset != 0 && row->region.event + row->next_offset <= event_id) fail_changed("statistics");
    return std::nullopt;
  }

  std::span<const BlockEntry> blocks(const TrialInfo& trial, const BlockSearch& search) override {
    constexpr std::size_t most_kept = 16;
    std::pair key{trial.id, std::string(search.kind)};
    if (const auto known = blocks_.find(key); known != blocks_.end()) return known->second;
    std::vector<BlockEntry> found = rows_.blocks(trial, search.kind);
    search.kind.empty() ? expect_all_blocks(trial, found) : expect_blocks(trial, search.kind, found);
    if (blocks_.size() == most_kept) blocks_.clear();
    return blocks_[std::move(key)] = std::move(found);
  }

 private:
  /// A checksum that is not listed is that of no rows.
  bool matches(const TrialInfo& trial, std::string_view name, std::int64_t checksum) {
    Query& query =
        rows_.prepared("SELECT checksum FROM main.stored_checksum WHERE trial_id = ? AND name = ?");
    const auto stored =
        first_row(query.with(trial.id, name), [](const Query& row) { return row.integer(0); });
    return checksum == (stored ? *stored : Checksum().value());
  }

  void expect(const TrialInfo& trial, std::string_view name, std::int64_t checksum, std::string_view what) {
    if (!matches(trial, name, checksum)) fail_changed(what);
  }

  template <class Row>
  std::vector<Row> verified(const TrialInfo& trial, std::string_view name, std::vector<Row> rows) {
    expect(trial, name, checksum_of(rows), name);
    return rows;
  }

  void expect_first_region(const TrialInfo& trial, MetricIndex metric, std::int64_t event_id) {
    expect(trial, checksum_name::statistics(metric), first_region_checksum(event_id), "statistics");
  }

  static void verify_row(const TrialInfo& trial, MetricIndex metric, const StatisticsRow& row) {
    if (row.checksum != statistics_checksum(trial.id, metric, row.region, row.next_offset))
      fail_changed("statistics");
  }

  void expect_blocks(const TrialInfo& trial, std::string_view kind, std::span<const BlockEntry> found) {
    if (!matches(trial, std::string(checksum_name::blocks) + std::string(kind), checksum_of(found)))
      fail_block(fmt::format("a block of the kind '{}' is missing, or its key has changed", kind));
  }

  void expect_all_blocks(const TrialInfo& trial, std::span<const BlockEntry> found) {
    std::map<std::string, std::vector<BlockEntry>> by_kind;
    for (const BlockEntry& entry : found) by_kind[entry.key.kind].push_back(entry);
    Query& listed = rows_.prepared("SELECT name FROM main.stored_checksum WHERE trial_id = ?");
    for (listed.with(trial.id); listed.next();) {
      if (listed.bytes(0).starts_with(checksum_name::blocks))
        by_kind.try_emplace(listed.text(0).substr(checksum_name::blocks.size()));
    }
    for (const auto& [kind, entries] : by_kind) expect_blocks(trial, kind, entries);
  }

  StoredRows& rows_;
  ReadOptions options_;
  std::map<std::pair<TrialId, std::string>, std::vector<BlockEntry>> blocks_;  // the latest lists, by kind
};

}  // namespace

std::unique_ptr<VerifiedRows> format_2_rows(StoredRows& rows, const ReadOptions& options) {
  return std::make_unique<Format2Rows>(rows, options);
}

}  // namespace perfvault
