#include "schema/store/row_writer.hpp"

#include <algorithm>

#include "schema/store/checksums.hpp"

namespace perfvault {

void write_checksum(StoredRows& rows, TrialId trial, std::string_view name, std::int64_t checksum) {
  if (checksum == Checksum().value()) return;
  rows.prepared("INSERT OR REPLACE INTO main.stored_checksum VALUES (?, ?, ?)")
      .with(trial, name, checksum)
      .run();
}

void write_metadata_checksums(StoredRows& rows, TrialId trial, std::span<const MetadataRun> runs) {
  const auto own_end =
      std::ranges::find_if(runs, [](const MetadataRun& run) { return run.first_thread != whole_trial; });
  write_checksum(rows, trial, checksum_name::metadata, checksum_of(std::span(runs.begin(), own_end)));
  write_checksum(rows, trial, checksum_name::thread_metadata, checksum_of(std::span(own_end, runs.end())));
}

void chain_statistics(StoredRows& rows, TrialId trial, MetricIndex metric,
                      std::span<const RegionStatistics> regions,
                      const std::function<void(const RegionStatistics&, std::int64_t, std::int32_t)>& write) {
  write_checksum(rows, trial, checksum_name::statistics(metric),
                 first_region_checksum(regions.empty() ? 0 : regions.front().event));
  for (std::size_t at = 0; at < regions.size(); ++at) {
    const std::int64_t next_offset = at + 1 < regions.size() ? regions[at + 1].event - regions[at].event : 0;
    write(regions[at], next_offset, statistics_checksum(trial, metric, regions[at], next_offset));
  }
}

std::int64_t find_or_add_metric(StoredRows& rows, const Metric& metric) {
  const auto description = unless_empty(metric.description);
  rows.prepared("INSERT OR IGNORE INTO main.metric VALUES (NULL, ?, ?, ?, ?)")
      .with(metric.name, metric.unit, metric.additive, description)
      .run();
  const std::int64_t id =
      first_integer(rows.prepared("SELECT id FROM main.metric WHERE name = ? AND unit = ? AND additive = ?")
                        .with(metric.name, metric.unit, metric.additive));
  if (description) {
    rows.prepared("UPDATE main.metric SET description = ? WHERE id = ? AND description IS NULL")
        .with(description, id)
        .run();
  }
  return id;
}

void remove_unused_metrics(StoredRows& rows) {
  Query(rows.connection(),
        "DELETE FROM main.metric WHERE id NOT IN (SELECT metric_id FROM main.stored_metric)")
      .run();
}

}  // namespace perfvault
