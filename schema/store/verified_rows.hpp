#pragma once

#include "schema/store/stored_rows.hpp"

namespace perfvault {

/// A store's rows as they were written. Each format has its own means to tell. All throw DamagedBlock.
class VerifiedRows {
 public:
  virtual ~VerifiedRows() = default;

  virtual void verify(const TrialInfo& trial) = 0;
  virtual std::vector<Thread> threads(const TrialInfo& trial) = 0;
  virtual std::vector<Event> events(const TrialInfo& trial) = 0;
  virtual std::vector<StoredMetric> metrics(const TrialInfo& trial) = 0;
  virtual std::vector<MetadataRun> metadata_runs(const TrialInfo& trial, bool with_threads) = 0;
  virtual std::vector<Note> notes(const TrialInfo& trial) = 0;
  virtual std::vector<Gauge> gauges(const TrialInfo& trial) = 0;
  /// By event id.
  virtual std::vector<RegionStatistics> statistics(const TrialInfo& trial, MetricIndex metric) = 0;
  virtual std::optional<RegionStatistics> statistics(const TrialInfo& trial, MetricIndex metric,
                                                     std::int64_t event_id) = 0;
  /// Those of `search.kind`, of which none that the search asks for is lost or has a changed key. Valid until
  /// the next call.
  virtual std::span<const BlockEntry> blocks(const TrialInfo& trial, const BlockSearch& search) = 0;
};

/// The block in which a trial of format 1 has its rows' checksums.
inline constexpr std::string_view row_checksums_kind = "row-checksums";

std::unique_ptr<VerifiedRows> format_1_rows(StoredRows& rows, const ReadOptions& options);
std::unique_ptr<VerifiedRows> format_2_rows(StoredRows& rows, const ReadOptions& options);

}  // namespace perfvault
