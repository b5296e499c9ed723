// SQLite does not notice a changed letter or digit in a row, or a lost row, so the store keeps checksums.
// docs/internals/file-format.md says what each covers.
// A released one never changes: a new field gets a new name.
#pragma once

#include <span>

#include "schema/store/store_reader.hpp"

namespace perfvault {

/// The names of a trial's checksums.
namespace checksum_name {
inline constexpr std::string_view trial = "trial";
inline constexpr std::string_view threads = "threads";
inline constexpr std::string_view metrics = "metrics";
inline constexpr std::string_view metadata = "metadata";
inline constexpr std::string_view thread_metadata = "thread-metadata";
inline constexpr std::string_view notes = "notes";
inline constexpr std::string_view gauges = "gauges";
inline constexpr std::string_view blocks = "blocks/";  // and their kind
inline std::string statistics(MetricIndex metric) { return "statistics/" + std::to_string(metric); }
}  // namespace checksum_name

/// Collects fields, and hashes them.
class Checksum {
 public:
  template <class... Values>
  Checksum& add(const Values&... values) {
    (put(values), ...);
    return *this;
  }
  std::int64_t value() const;

 private:
  void put(std::int64_t value) { bytes_.append(reinterpret_cast<const char*>(&value), sizeof value); }
  void put(std::integral auto value) { put(static_cast<std::int64_t>(value)); }
  void put(std::optional<std::int64_t> value) { put(value.value_or(-1)); }
  void put(double value);
  void put(std::string_view text);
  void put(const Statistics& values) { add(values.sum, values.min, values.max, values.stddev); }
  void put(const BlockKey& key) { add(key.owner, key.level, key.first, key.last, key.items); }

  std::string bytes_;
};

std::int64_t checksum_of(const TrialInfo& trial, std::int64_t format = 2);
std::int64_t checksum_of(std::span<const Thread> threads, std::int64_t format = 2);
std::int64_t checksum_of(std::span<const StoredMetric> metrics);
std::int64_t checksum_of(std::span<const MetadataRun> runs);
std::int64_t checksum_of(std::span<const Note> notes);
std::int64_t checksum_of(std::span<const Gauge> gauges);
/// Of the blocks of one kind, in the order of `find_blocks`.
std::int64_t checksum_of(std::span<const BlockEntry> blocks);

/// Events are shared, and statistics are read one at a time, so each of their rows has a short checksum.
std::int32_t event_checksum(const Event& event, std::int64_t parent_id, std::int64_t region_id);
std::int32_t statistics_checksum(TrialId trial, MetricIndex metric, const RegionStatistics& region,
                                 std::int64_t next_offset);
/// Each row of a metric's statistics leads to the next, and this to the first. Its id is 0 if there is none.
inline std::int64_t first_region_checksum(std::int64_t event_id) { return Checksum().add(event_id).value(); }

/// Throws DamagedBlock: "its threads have changed since they were stored".
[[noreturn]] void fail_changed(std::string_view rows);

}  // namespace perfvault
