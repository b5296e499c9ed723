// A trial of format 1 has one block of checksums, each over all its rows of a table, and no list of its
// blocks.
#include <algorithm>
#include <array>
#include <set>

#include "schema/store/checksums.hpp"
#include "schema/store/verified_rows.hpp"
#include "schema/trace/trace_blocks.hpp"

namespace perfvault {
namespace {

class Format1Rows : public VerifiedRows {
 public:
  Format1Rows(StoredRows& rows, const ReadOptions& options) : rows_(rows), options_(options) {}

  void verify(const TrialInfo& trial) override { expect(trial, of_trial, checksum_of(trial, 1)); }
  std::vector<Thread> threads(const TrialInfo& trial) override {
    std::vector<Thread> threads = rows_.threads(trial);
    expect(trial, of_threads, checksum_of(threads, 1));
    return threads;
  }
  std::vector<StoredMetric> metrics(const TrialInfo& trial) override {
    return verified(trial, of_metrics, rows_.metrics(trial));
  }
  std::vector<Note> notes(const TrialInfo& trial) override {
    return verified(trial, of_notes, rows_.notes(trial));
  }
  std::vector<Gauge> gauges(const TrialInfo& trial) override {
    return verified(trial, of_gauges, rows_.gauges(trial));
  }

  std::vector<Event> events(const TrialInfo& trial) override {
    std::vector<Event> events = rows_.events(rows_.event_list(trial));
    if (!options_.accept_damaged_names) expect_events(trial, events);
    return events;
  }

  std::vector<MetadataRun> metadata_runs(const TrialInfo& trial, bool with_threads) override {
    if (!with_threads && !may_read_more()) return rows_.metadata_runs(trial, false);
    std::vector<MetadataRun> runs = verified(trial, of_metadata, rows_.metadata_runs(trial, true));
    if (!with_threads)
      extra_rows_ +=
          std::erase_if(runs, [](const MetadataRun& run) { return run.first_thread != whole_trial; });
    return runs;
  }

  std::vector<RegionStatistics> statistics(const TrialInfo& trial, MetricIndex metric) override {
    const std::vector<StatisticsRow> rows = rows_.statistics(trial, metric);
    verify_statistics(trial, metric, &rows);
    std::vector<RegionStatistics> regions;
    regions.reserve(rows.size());
    for (const StatisticsRow& row : rows) regions.push_back(row.region);
    return regions;
  }

  std::optional<RegionStatistics> statistics(const TrialInfo& trial, MetricIndex metric,
                                             std::int64_t event_id) override {
    if (!sound_statistics_.contains(trial.id) && may_read_more()) verify_statistics(trial, metric, nullptr);
    const auto row = rows_.statistics_up_to(trial, metric, event_id);
    return row && row->region.event == event_id ? std::optional(row->region) : std::nullopt;
  }

  /// The block of events was written first, and the others in the order of their keys, with consecutive ids.
  /// So a lost block leaves a gap, and one with a changed key is out of order or next to where it belongs.
  std::span<const BlockEntry> blocks(const TrialInfo& trial, const BlockSearch& search) override {
    if (listed_trial_ != trial.id) list_blocks(trial);
    if (search.kind.empty()) return blocks_;
    if (search.kind == events_kind) return std::span(blocks_).first(1);
    const auto place = [&](const BlockEntry& entry) {
      return std::pair(std::string_view(entry.key.kind), search.owner ? entry.key.owner : 0);
    };
    const std::pair wanted(search.kind, search.owner.value_or(0));
    const auto first = std::ranges::lower_bound(blocks_.begin() + 1, blocks_.end(), wanted, {}, place);
    const auto end = std::ranges::upper_bound(first, blocks_.end(), wanted, {}, place);
    for (auto entry = first - 1; entry != blocks_.end() && entry <= end; ++entry) {
      if (sound_blocks_.contains(entry->id)) continue;
      verify_checksum(rows_.block(*entry));
      sound_blocks_.insert(entry->id);
    }
    return {first, end};
  }

 private:
  /// Positions in the block of checksums.
  enum Rows : std::uint8_t {
    of_trial,
    of_threads,
    of_events,
    of_metrics,
    of_statistics,
    of_metadata,
    of_notes,
    of_gauges
  };
  using Checksums = std::array<std::int64_t, 8>;

  /// To verify a few rows takes all that share their checksum. Over thousands of trials that would be
  /// tens of times slower than the reading itself, so it has a limit.
  static constexpr std::size_t most_extra_rows = 100'000;
  bool may_read_more() {
    if (options_.verify_everything || extra_rows_ < most_extra_rows) return true;
    rows_.has_unverified_rows = true;
    return false;
  }

  const Checksums& checksums(const TrialInfo& trial) {
    if (const auto known = checksums_.find(trial.id); known != checksums_.end()) return known->second;
    const auto stored = BlockDecoder(rows_.only_block(trial, row_checksums_kind, 0)).integers();
    Checksums all{};
    std::copy_n(stored.begin(), std::min(stored.size(), all.size()), all.begin());
    return checksums_[trial.id] = all;
  }

  void expect(const TrialInfo& trial, Rows rows, std::int64_t checksum) {
    constexpr std::array names{"own figures", "threads",        "events", "metrics",
                               "statistics",  "metadata items", "notes",  "gauges"};
    if (checksums(trial)[rows] != checksum) fail_changed(names[rows]);
  }

  template <class Row>
  std::vector<Row> verified(const TrialInfo& trial, Rows which, std::vector<Row> rows) {
    expect(trial, which, checksum_of(rows));
    return rows;
  }

  void expect_events(const TrialInfo& trial, const std::vector<Event>& events) {
    Checksum sum;
    for (const Event& event : events) {
      sum.add(word(event.kind), event.file, event.line, event.activity ? word(*event.activity) : "");
      if (event.kind == EventKind::path) sum.add(word(event.role), event.parent, event.region);
      if (!event.is_frame()) sum.add(event.name, event.function, event.short_name);
    }
    expect(trial, of_events, sum.value());
  }

  /// Also the names, which whoever reads statistics looks up next. `known` are the rows of `metric`, or null.
  void verify_statistics(const TrialInfo& trial, MetricIndex metric,
                         const std::vector<StatisticsRow>* known) {
    if (sound_statistics_.contains(trial.id)) return;
    const std::size_t count = metrics(trial).size();
    if (count > 1 && !may_read_more()) return;
    const Block block = rows_.only_block(trial, events_kind, 0);
    if (indexed_list_ != block.checksum) index_events(trial, block);

    Checksum sum;
    for (MetricIndex position = 0; position < count; ++position) {
      const bool is_known = known != nullptr && position == metric;
      const auto others = is_known ? std::vector<StatisticsRow>() : rows_.statistics(trial, position);
      extra_rows_ += others.size();
      std::vector<std::pair<EventIndex, const RegionStatistics*>> in_order;
      for (const StatisticsRow& row : is_known ? *known : others) {
        const auto index = event_indexes_.find(row.region.event);
        if (index == event_indexes_.end()) fail_changed("statistics");
        in_order.emplace_back(index->second, &row.region);
      }
      if (!std::ranges::is_sorted(in_order)) std::ranges::sort(in_order);
      for (const auto& [index, region] : in_order)
        sum.add(position, index, region->threads_present, region->calls, region->exclusive,
                region->inclusive);
    }
    expect(trial, of_statistics, sum.value());
    sound_statistics_.insert(trial.id);
  }

  /// Runs of one program mostly have the same list, and so share this work.
  void index_events(const TrialInfo& trial, const Block& block) {
    indexed_list_.reset();
    EventList list = read_event_list(block);
    event_indexes_.clear();
    for (EventIndex index = 0; index < list.ids.size(); ++index)
      event_indexes_.emplace(list.ids[index], index);
    // Whoever verifies everything asks for the events themselves.
    if (!options_.verify_everything && !options_.accept_damaged_names && may_read_more()) {
      extra_rows_ += list.ids.size();
      expect_events(trial, rows_.events(std::move(list)));
    }
    indexed_list_ = block.checksum;
  }

  void list_blocks(const TrialInfo& trial) {
    listed_trial_.reset();
    sound_blocks_.clear();
    blocks_ = rows_.blocks(trial, {});
    std::stable_partition(blocks_.begin(), blocks_.end(),
                          [](const BlockEntry& entry) { return entry.key.kind == events_kind; });
    const auto has_gap = [](const BlockEntry& a, const BlockEntry& b) { return a.id != b.id - 1; };
    if (blocks_.empty() || blocks_.front().key.kind != events_kind ||
        std::ranges::adjacent_find(blocks_, has_gap) != blocks_.end() || !has_last_block(trial)) {
      fail_block("a block is missing, or its key has changed");
    }
    listed_trial_ = trial.id;
  }

  /// The last block leaves no gap. It holds the last metric's totals, or those of the last thread's trace.
  bool has_last_block(const TrialInfo& trial) {
    const auto last_of = [&](std::string_view kind) -> const BlockKey* {
      const auto found = std::find_if(blocks_.rbegin(), blocks_.rend(),
                                      [&](const BlockEntry& entry) { return entry.key.kind == kind; });
      return found == blocks_.rend() ? nullptr : &found->key;
    };
    const BlockKey& last = blocks_.back().key;
    const BlockKey* line = last_of(trace_kinds.index);
    if (line != nullptr) {
      return last.kind == totals_kind && last.owner == line->owner &&
             (last.level > 0 || !has_ready_tasks(trial, line->owner));
    }
    const BlockKey* totals = last_of(thread_totals_kind);
    return !trial.has_trace && (totals == nullptr ? 0 : totals->owner + 1) == std::ssize(metrics(trial));
  }

  /// Whether the thread's trace has a second block of totals, for the time that tasks were ready.
  bool has_ready_tasks(const TrialInfo& trial, std::int64_t thread) {
    const std::vector<Gauge> all = gauges(trial);
    if (std::ranges::none_of(all, &Gauge::ready_tasks)) return false;
    const std::vector<Thread> ranked = threads(trial);
    return std::ranges::any_of(blocks_, [&](const BlockEntry& entry) {
      const auto gauge = static_cast<std::size_t>(entry.key.owner);
      const auto index = static_cast<std::size_t>(thread);
      return entry.key.kind == gauge_kinds.index && gauge < all.size() && index < ranked.size() &&
             all[gauge].ready_tasks && all[gauge].rank == ranked[index].rank;
    });
  }

  StoredRows& rows_;
  ReadOptions options_;
  std::unordered_map<TrialId, Checksums> checksums_;
  std::size_t extra_rows_ = 0;  // read only to verify others
  std::set<TrialId> sound_statistics_;
  std::optional<std::int64_t> indexed_list_;  // the checksum of the block that `event_indexes_` is of
  std::unordered_map<std::int64_t, EventIndex> event_indexes_;
  std::optional<TrialId> listed_trial_;
  std::vector<BlockEntry> blocks_;  // of that trial, as they were written
  std::set<std::int64_t> sound_blocks_;
};

}  // namespace

std::unique_ptr<VerifiedRows> format_1_rows(StoredRows& rows, const ReadOptions& options) {
  return std::make_unique<Format1Rows>(rows, options);
}

}  // namespace perfvault
