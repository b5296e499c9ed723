#pragma once

#include <deque>
#include <unordered_map>

#include "engine/activity.hpp"
#include "engine/sql/lake/column_chunk.hpp"

namespace perfvault {

/// The lake's tables, as docs/internals/lake-format.md describes them.
enum class LakeTable : std::uint8_t {
  trial,
  thread,
  activity,
  profile,
  measurement,
  metadata,
  tag,
  note,
  problem,  // never written: the trials that could not be read
};

class LakeChunks {
 public:
  LakeChunks();
  ColumnChunk& operator[](LakeTable table) { return chunks_[static_cast<std::size_t>(table)]; }
  /// Takes out a chunk that has rows, and at least so many bytes.
  std::optional<ColumnChunk> take(std::size_t least_bytes);

 private:
  std::vector<ColumnChunk> chunks_;
};

/// Adds one trial's rows, in steps of bounded size. Its row in `trial` comes last, and is what makes the
/// others count, so a trial that proves damaged on the way stays out of the lake.
class TrialExport {
 public:
  TrialExport(StoreReader& reader, const TrialInfo& info, std::string key, LakeChunks& chunks);

  /// False after the last step.
  bool step();

 private:
  /// Some regions of one metric.
  struct Slice {
    const StoredMetric* metric;
    std::vector<EventIndex> regions;
  };

  void plan_slices();
  void classify_regions();
  void add_measurements(const Slice& slice);
  void add_profile(const StoredMetric& metric);
  void add_threads();
  void add_activities();
  void add_labels();
  void add_trial();

  TrialView trial_;
  std::string key_;
  LakeChunks& chunks_;
  std::deque<Slice> slices_;
  std::optional<Measure> time_;
  std::optional<ThreadActivities> by_thread_;                // if it has times by thread
  std::unordered_map<std::int64_t, Activity> activities_;    // by region id
  std::unordered_map<std::int64_t, double> processor_sums_;  // by region id, of the metric under way
  std::string_view time_detail_;
  std::string blind_spot_;
  std::string setting_;
};

}  // namespace perfvault
