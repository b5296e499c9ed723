#include "schema/store/checksums.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <array>
#include <bit>
#include <cmath>

namespace perfvault {
namespace {

/// SQLite keeps neither the bits of a NaN nor the sign of a zero.
std::int64_t stored_bits(double value) {
  return std::isnan(value) ? -1 : std::bit_cast<std::int64_t>(value + 0.0);
}

}  // namespace

std::int64_t Checksum::value() const {
  return static_cast<std::int64_t>(XXH3_64bits(bytes_.data(), bytes_.size()));
}

void Checksum::put(double value) { put(stored_bits(value)); }

void Checksum::put(std::string_view text) {
  put(text.size());
  bytes_ += text;
}

std::int64_t checksum_of(const TrialInfo& trial, std::int64_t format) {
  Checksum sum;
  sum.add(trial.format, trial.content_hash, trial.ranks, trial.threads, trial.processors, trial.time_metric,
          trial.runtime_s, word(trial.call_tree), trial.has_trace);
  if (format >= 2) sum.add(trial.importer_version, trial.rules_version);
  return sum.value();
}

std::int64_t checksum_of(std::span<const Thread> threads, std::int64_t format) {
  Checksum sum;
  for (const Thread& thread : threads) {
    sum.add(thread.name, thread.rank, thread.thread, thread.context, word(thread.kind), thread.device,
            thread.host, thread.is_processor());
    if (format >= 2) sum.add(word(thread.role), thread.reason);
  }
  return sum.value();
}

std::int64_t checksum_of(std::span<const StoredMetric> metrics) {
  Checksum sum;
  for (const StoredMetric& metric : metrics) {
    sum.add(metric.name, metric.unit, metric.additive, metric.stored_per_unit, word(metric.clock),
            metric.sums_only, metric.total_sum, metric.total_max, metric.irregular_values);
  }
  return sum.value();
}

std::int64_t checksum_of(std::span<const MetadataRun> runs) {
  Checksum sum;
  for (const MetadataRun& run : runs)
    sum.add(run.first_thread, run.threads, run.digits, run.key, run.value, run.number);
  return sum.value();
}

std::int64_t checksum_of(std::span<const Note> notes) {
  Checksum sum;
  for (const Note& note : notes) sum.add(word(note.severity), note.message);
  return sum.value();
}

std::int64_t checksum_of(std::span<const Gauge> gauges) {
  Checksum sum;
  for (const Gauge& gauge : gauges)
    sum.add(gauge.name, gauge.owner, gauge.thread, gauge.rank, gauge.ready_tasks);
  return sum.value();
}

std::int64_t checksum_of(std::span<const BlockEntry> blocks) {
  Checksum sum;
  for (const BlockEntry& block : blocks) sum.add(block.key);
  return sum.value();
}

std::int32_t event_checksum(const Event& event, std::int64_t parent_id, std::int64_t region_id) {
  Checksum sum;
  sum.add(word(event.kind), event.file, event.line, event.module,
          event.activity ? word(*event.activity) : "");
  if (event.kind == EventKind::path) sum.add(word(event.role));
  sum.add(parent_id, region_id);
  if (!event.is_frame()) sum.add(event.name, event.function, event.short_name);
  return static_cast<std::int32_t>(sum.value());
}

std::int32_t statistics_checksum(TrialId trial, MetricIndex metric, const RegionStatistics& region,
                                 std::int64_t next_offset) {
  const auto& [event, present, calls, own, whole] = region;
  // As Checksum would have it, without its allocation: `changes` reads millions of these.
  const std::array<std::int64_t, 14> fields{number(trial),
                                            metric,
                                            event,
                                            next_offset,
                                            present.value_or(-1),
                                            stored_bits(calls),
                                            stored_bits(own.sum),
                                            stored_bits(own.min),
                                            stored_bits(own.max),
                                            stored_bits(own.stddev),
                                            stored_bits(whole.sum),
                                            stored_bits(whole.min),
                                            stored_bits(whole.max),
                                            stored_bits(whole.stddev)};
  return static_cast<std::int32_t>(XXH3_64bits(fields.data(), sizeof fields));
}

void fail_changed(std::string_view rows) {
  fail_block(fmt::format("its {} have changed since they were stored", rows));
}

}  // namespace perfvault
