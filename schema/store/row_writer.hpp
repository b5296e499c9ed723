// What adding a trial and bringing one up to date both write. All run inside the caller's write transaction.
#pragma once

#include "schema/store/stored_rows.hpp"

namespace perfvault {

inline std::optional<KeptText> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(KeptText{text});
}

/// Lists it under `name`, unless it is the checksum of no rows.
void write_checksum(StoredRows& rows, TrialId trial, std::string_view name, std::int64_t checksum);
/// The trial's own items, and its threads'.
void write_metadata_checksums(StoredRows& rows, TrialId trial, std::span<const MetadataRun> runs);

/// Calls `write` with each region, its `next_offset` and its checksum. The regions must be in order of id.
void chain_statistics(StoredRows& rows, TrialId trial, MetricIndex metric,
                      std::span<const RegionStatistics> regions,
                      const std::function<void(const RegionStatistics&, std::int64_t, std::int32_t)>& write);

std::int64_t find_or_add_metric(StoredRows& rows, const Metric& metric);
void remove_unused_metrics(StoredRows& rows);

}  // namespace perfvault
