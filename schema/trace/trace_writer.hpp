// Turns trace records and gauge values into blocks as they are read.
// docs/internals/trace-blocks.md gives the layout.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "schema/blocks/block_spool.hpp"
#include "schema/trace/trace_blocks.hpp"

namespace perfvault {

struct Trial;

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
    if (held_.events.size() == records_per_block) flush(time_ns);
    held_.edges.push_back(time_ns);
    held_.events.push_back(event);
  }
  /// The same for many records, which is faster.
  void add(std::span<const std::int64_t> times_ns, std::span<const EventIndex> events);

  /// Call once. Without `end_ns`, the last record's duration is unknown. Without records, it writes nothing.
  void finish(std::optional<std::int64_t> end_ns = std::nullopt);

 private:
  void flush(std::int64_t end_ns);

  struct State;
  std::unique_ptr<State> state_;
  TraceSteps held_;
};

/// Writes the values of `Trial::gauges[gauge]`. Each holds until the next, the last until the trace ends.
class GaugeWriter {
 public:
  GaugeWriter(BlockSpool& spool, std::size_t gauge);
  GaugeWriter(GaugeWriter&&) noexcept;
  GaugeWriter& operator=(GaugeWriter&&) noexcept;
  ~GaugeWriter();

  /// Times may repeat: every value is kept, and the last of a time holds. They may not decrease.
  void add(std::int64_t time_ns, double value);
  /// Call once.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// For a format whose clock starts before the first record, or runs on after the last. Call at most once.
void write_trace_span(BlockSpool& spool, std::int64_t first_ns, std::int64_t last_ns);

/// Adds up each thread's time while tasks were ready on its rank. A trial with a `ready_tasks` gauge needs
/// this once, when all its writers have finished.
void write_ready_totals(Trial& trial);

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
