#pragma once

#include "schema/store/store_reader.hpp"

namespace perfvault {

/// A trial with all the slow work done, so that storing it holds the lock briefly.
struct PackedTrial {
  TrialInfo info;
  Tags tags;
  Trial trial;  // its cells and counters have moved into its blocks, and its metadata into the runs
  std::vector<MetricSummary> summaries;
  std::vector<MetadataRun> metadata;
};

/// Summarises and compresses a trial. The caller fills in the names, the date, the source and the tags.
PackedTrial pack(Trial trial);

/// Its metrics with their totals.
std::vector<StoredMetric> stored_metrics(const PackedTrial& packed);

/// A stored trial without its blocks. Throws DamagedTrial unless its rows are as they were stored.
PackedTrial read_verified_rows(StoreReader& store, const TrialInfo& info);

/// A stored trial as it is, for another store. Verifies its rows and every block's checksum.
PackedTrial read_packed(StoreReader& reader, const TrialInfo& info);

/// A stored trial's whole profile, without its trace.
Trial read_trial(StoreReader& reader, const TrialInfo& info);

}  // namespace perfvault
