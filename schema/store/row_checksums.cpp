#include "schema/store/row_checksums.hpp"

#include <fmt/core.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstring>
#include <utility>

#include "schema/base/parallel.hpp"

namespace perfvault {
namespace {

class Fields {
 public:
  Fields() { XXH3_64bits_reset(&hash_); }

  template <class... Values>
  void add(const Values&... values) {
    (put(values), ...);
  }
  std::int64_t checksum() {
    flush();
    return static_cast<std::int64_t>(XXH3_64bits_digest(&hash_));
  }

 private:
  void flush() { XXH3_64bits_update(&hash_, waiting_.data(), std::exchange(size_, 0)); }

  void put_bytes(const void* bytes, std::size_t size) {
    if (size > waiting_.size() - size_) {
      flush();
      XXH3_64bits_update(&hash_, bytes, size);
    } else if (size > 0) {
      std::memcpy(waiting_.data() + std::exchange(size_, size_ + size), bytes, size);
    }
  }
  void put(std::integral auto value) {
    const auto wide = static_cast<std::int64_t>(value);
    put_bytes(&wide, sizeof wide);
  }
  void put(std::optional<std::int64_t> value) { put(value.value_or(-1)); }
  /// SQLite keeps neither the bits of a NaN nor the sign of a zero.
  void put(double value) { put(std::isnan(value) ? -1 : std::bit_cast<std::int64_t>(value + 0.0)); }
  void put(std::string_view text) {
    put(text.size());
    put_bytes(text.data(), text.size());
  }
  void put(const Statistics& values) { add(values.sum, values.min, values.max, values.stddev); }

  XXH3_state_t hash_{};
  std::array<char, 4096> waiting_{};  // a call to hash each field would cost more than the hashing
  std::size_t size_ = 0;
};

void add_trial(Fields& fields, const PackedTrial& packed) {
  const TrialInfo& info = packed.info;
  fields.add(info.format, info.content_hash, info.ranks, info.threads, info.processors, info.time_metric,
             info.runtime_s, word(info.call_tree), info.has_trace);
}

void add_threads(Fields& fields, const PackedTrial& packed) {
  for (const Thread& thread : packed.trial.threads) {
    fields.add(thread.name, thread.rank, thread.thread, thread.context, word(thread.kind), thread.device,
               thread.host, thread.is_processor());
  }
}

void add_events(Fields& fields, const PackedTrial& packed) {
  for (const Event& event : packed.trial.events) {
    fields.add(word(event.kind), event.file, event.line, event.activity ? word(*event.activity) : "");
    if (event.kind == EventKind::path) fields.add(word(event.role), event.parent, event.region);
    if (!event.is_frame()) fields.add(event.name, event.function, event.short_name);
  }
}

void add_metrics(Fields& fields, const PackedTrial& packed) {
  for (std::size_t index = 0; index < packed.summaries.size(); ++index) {
    const Metric& metric = packed.trial.metrics[index].metric;
    const MetricSummary& summary = packed.summaries[index];
    fields.add(metric.name, metric.unit, metric.additive, metric.stored_per_unit, word(metric.clock),
               metric.sums_only, summary.total_sum, summary.total_max, summary.irregular_values);
  }
}

void add_statistics(Fields& fields, const PackedTrial& packed) {
  for (std::size_t index = 0; index < packed.summaries.size(); ++index) {
    for (const RegionStatistics& region : packed.summaries[index].regions) {
      fields.add(index, region.event, region.threads_present, region.calls, region.exclusive,
                 region.inclusive);
    }
  }
}

void add_metadata(Fields& fields, const PackedTrial& packed) {
  for (const MetadataRun& run : packed.metadata)
    fields.add(run.first_thread, run.threads, run.digits, run.key, run.value, run.number);
}

void add_notes(Fields& fields, const PackedTrial& packed) {
  for (const Note& note : packed.trial.notes) fields.add(word(note.severity), note.message);
}

void add_gauges(Fields& fields, const PackedTrial& packed) {
  for (const Gauge& gauge : packed.trial.gauges) {
    fields.add(gauge.name, gauge.owner, gauge.thread, gauge.rank, gauge.ready_tasks);
  }
}

struct Rows {
  std::string_view name;
  void (*add)(Fields&, const PackedTrial&);

  std::int64_t checksum(const PackedTrial& packed) const {
    Fields fields;
    add(fields, packed);
    return fields.checksum();
  }
};

constexpr std::array checked_rows{Rows{"own figures", add_trial},     Rows{"threads", add_threads},
                                  Rows{"events", add_events},         Rows{"metrics", add_metrics},
                                  Rows{"statistics", add_statistics}, Rows{"metadata items", add_metadata},
                                  Rows{"notes", add_notes},           Rows{"gauges", add_gauges}};

}  // namespace

Block row_checksums_block(const PackedTrial& packed) {
  std::vector<std::int64_t> checksums(checked_rows.size());
  parallel_for(checked_rows.size(),
               [&](std::size_t index) { checksums[index] = checked_rows[index].checksum(packed); });
  BlockEncoder encoder;
  encoder.add_integers(checksums);
  return encoder.finish({.kind = std::string(row_checksums_kind), .items = std::ssize(checksums)});
}

void verify_rows(const PackedTrial& packed, const Block& checksums) {
  const std::vector<std::int64_t> stored = BlockDecoder(checksums).integers();
  for (std::size_t index = 0; index < checked_rows.size(); ++index) {
    if (index < stored.size() && stored[index] == checked_rows[index].checksum(packed)) continue;
    fail_block(fmt::format("its {} have changed since they were stored", checked_rows[index].name));
  }
}

}  // namespace perfvault
