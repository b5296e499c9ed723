// Turns trace records and gauge values into blocks as they are read. docs/trace-blocks.md gives the layout.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "schema/block_spool.hpp"
#include "schema/model.hpp"

namespace perfvault {

/// Writes one thread's trace. Writers that share a spool may run on different cores.
class TraceWriter {
 public:
  TraceWriter(BlockSpool& spool, ThreadIndex thread);
  TraceWriter(TraceWriter&&) noexcept;
  TraceWriter& operator=(TraceWriter&&) noexcept;
  ~TraceWriter();

  /// From `time_ns` on, the thread is in `event`: a path or a region, or `no_event` while nothing runs.
  /// Times may repeat. One that decreases makes this or a later call throw Error.
  void add(std::int64_t time_ns, EventIndex event) {
    if (times_.size() == records_per_block) flush(time_ns);
    times_.push_back(time_ns);
    events_.push_back(event);
  }
  /// Call once. Without `end_ns`, the last record's duration is unknown. Without records, it writes nothing.
  void finish(std::optional<std::int64_t> end_ns = std::nullopt);

  static constexpr std::size_t records_per_block = 4096;

 private:
  void flush(std::optional<std::int64_t> end_ns);

  struct State;
  std::unique_ptr<State> state_;
  std::vector<std::int64_t> times_;
  std::vector<EventIndex> events_;
};

/// Writes the values of `Trial::gauges[gauge]`. Each holds until the next, the last until the trace ends.
class GaugeWriter {
 public:
  GaugeWriter(BlockSpool& spool, std::size_t gauge);
  GaugeWriter(GaugeWriter&&) noexcept;
  GaugeWriter& operator=(GaugeWriter&&) noexcept;
  ~GaugeWriter();

  /// Times may repeat: every value is kept, and the last of a time holds. One that decreases throws Error.
  void add(std::int64_t time_ns, double value);
  /// Call once.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct TraceRecords {
  std::vector<std::int64_t> times_ns;
  std::vector<EventIndex> events;
  std::optional<std::int64_t> end_ns;  // of the last record
};

struct GaugeValues {
  std::vector<std::int64_t> times_ns;
  std::vector<double> values;
};

/// All that a writer was given, for a trial that is not in a store.
TraceRecords read_trace(const BlockSpool& spool, ThreadIndex thread);
GaugeValues read_gauge(const BlockSpool& spool, std::size_t gauge);

}  // namespace perfvault
