#include "schema/store/format_2_migration.hpp"

#include <set>
#include <unordered_set>

#include "schema/store/checksums.hpp"
#include "schema/store/row_writer.hpp"
#include "schema/store/verified_rows.hpp"
#include "schema/trace/trace_blocks.hpp"

namespace perfvault {
namespace {

class ChecksumMigration {
 public:
  explicit ChecksumMigration(sqlite3* connection) : rows_(connection) {}

  void migrate(const TrialInfo& trial) {
    old_ = format_1_rows(rows_, {.verify_everything = true});
    list(trial, checksum_name::trial, [&] {
      old_->verify(trial);
      return trial.damage.empty() ? checksum_of(trial) : failing;
    });
    list(trial, checksum_name::threads, [&] { return checksum_of(old_->threads(trial)); });
    list(trial, checksum_name::metrics, [&] { return checksum_of(old_->metrics(trial)); });
    list(trial, checksum_name::notes, [&] { return checksum_of(old_->notes(trial)); });
    list(trial, checksum_name::gauges, [&] { return checksum_of(old_->gauges(trial)); });
    if (!succeeds([&] { write_metadata_checksums(rows_, trial.id, old_->metadata_runs(trial, true)); }))
      write_checksum(rows_, trial.id, checksum_name::metadata, failing);
    // Rows of these two that get no checksum count as damaged.
    succeeds([&] { migrate_events(trial); });
    succeeds([&] { migrate_statistics(trial); });
    migrate_blocks(trial);
  }

 private:
  static constexpr std::int64_t failing = 0;

  static bool succeeds(const std::function<void()>& step) {
    try {
      step();
      return true;
    } catch (const DamagedBlock&) {
      return false;
    }
  }

  void list(const TrialInfo& trial, std::string_view name, const std::function<std::int64_t()>& verified) {
    std::int64_t checksum = failing;
    succeeds([&] { checksum = verified(); });
    write_checksum(rows_, trial.id, name, checksum);
  }

  void migrate_events(const TrialInfo& trial) {
    const auto is_done = [&](std::int64_t id) { return done_events_.contains(id); };
    if (std::ranges::all_of(rows_.event_list(trial).ids, is_done)) return;
    Query& update = rows_.prepared("UPDATE main.stored_event SET checksum = ? WHERE id = ?");
    for (const Event& event : old_->events(trial)) {
      const StoredEvent& stored = rows_.event(event.id);
      if (done_events_.insert(event.id).second)
        update.with(event_checksum(event, stored.parent_id, stored.region_id), event.id).run();
    }
  }

  void migrate_statistics(const TrialInfo& trial) {
    Query& update = rows_.prepared(
        "UPDATE main.stored_statistics SET next_offset = ?, checksum = ? "
        "WHERE trial_id = ? AND position = ? AND event_id = ?");
    for (const StoredMetric& metric : old_->metrics(trial)) {
      chain_statistics(rows_, trial.id, metric.index, old_->statistics(trial, metric.index),
                       [&](const RegionStatistics& region, std::int64_t next_offset, std::int32_t checksum) {
                         update.with(next_offset, checksum, trial.id, metric.index, region.event).run();
                       });
    }
  }

  void migrate_blocks(const TrialInfo& trial) {
    for (const std::string_view kind :
         {events_kind, word(EventKind::region), word(EventKind::path), word(EventKind::overlay),
          thread_totals_kind, counters_kind, trace_kinds.records, trace_kinds.summary, trace_kinds.index,
          gauge_kinds.records, gauge_kinds.summary, gauge_kinds.index, totals_kind, checkpoint_kind,
          span_kind}) {
      list(trial, std::string(checksum_name::blocks) + std::string(kind),
           [&] { return checksum_of(old_->blocks(trial, {kind})); });
    }
    rows_.prepared("DELETE FROM main.stored_block WHERE trial_id = ? AND kind = ?")
        .with(trial.id, row_checksums_kind)
        .run();
  }

  StoredRows rows_;
  std::unique_ptr<VerifiedRows> old_;
  std::unordered_set<std::int64_t> done_events_;
};

}  // namespace

void write_format_2_checksums(StoreReader& reader) {
  ChecksumMigration migration(reader.connection());
  for (const TrialInfo& trial : reader.rows().trials("1", {})) {
    reader.throw_if_cancelled();
    migration.migrate(trial);
  }
}

}  // namespace perfvault
