// The blocks of traces and gauges. docs/internals/trace-blocks.md gives their layout and the reasons for it.
// A "line" is one thread's records, or one gauge's values. Keys count its records from 0.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "schema/blocks/block.hpp"
#include "schema/model.hpp"

namespace perfvault {

inline constexpr std::int64_t records_per_block = 4096;
inline constexpr std::int64_t blocks_per_summary = 4;
/// Times lie strictly within this of 0, so that the difference of any two is a 64-bit integer.
inline constexpr std::int64_t time_limit_ns = std::int64_t{1} << 62;

struct LineKinds {
  std::string_view records, summary, index;
};
inline constexpr LineKinds trace_kinds{"trace", "trace-summary", "trace-index"};
inline constexpr LineKinds gauge_kinds{"gauge", "gauge-summary", "gauge-index"};
inline constexpr std::string_view totals_kind = "trace-totals";
inline constexpr std::string_view checkpoint_kind = "trace-checkpoint";
inline constexpr std::string_view span_kind = "trace-span";

/// From `from_ns` up to, and without, `to_ns`.
struct TimeSpan {
  std::int64_t from_ns = 0;
  std::int64_t to_ns = 0;
  std::int64_t length_ns() const { return to_ns - from_ns; }
};

/// Step `i` lasts from `edges[i]` to `edges[i + 1]`. In records it has one event, and `ends` and `shares`
/// are empty. In a summary it mixes the events up to `ends[i]`, each with a share of `whole_share`.
struct TraceSteps {
  static constexpr std::uint32_t whole_share = 255;
  std::vector<std::int64_t> edges;
  std::vector<EventIndex> events;
  std::vector<std::uint32_t> ends;
  std::vector<std::uint32_t> shares;

  std::size_t first_event(std::size_t step) const {
    return ends.empty() || step == 0 ? step : ends[step - 1];
  }
  /// Calls `visit(event, fraction of the step)`.
  template <class Visit>
  void for_each_event(std::size_t step, Visit&& visit) const {
    if (ends.empty()) return visit(events[step], 1.0F);
    for (std::size_t i = first_event(step); i < ends[step]; ++i) {
      visit(events[i], static_cast<float>(shares[i]) * (1.0F / whole_share));
    }
  }
};

/// A value for each step: in a summary, the highest that held during it.
struct GaugeSteps {
  std::vector<std::int64_t> edges;
  std::vector<double> values;
};

/// Finds a line's blocks by time.
struct LineIndex {
  std::vector<std::int64_t> edges;  // where each block of records starts, then where the last one ends
  /// For each level from 1, and each summary on it: the longest step that mixes records.
  std::vector<std::vector<std::int64_t>> blur_ns;

  std::size_t blocks() const { return edges.size() - 1; }
};

struct TraceIndex {
  LineIndex line;
  bool end_known = false;
};

struct GaugeIndex {
  LineIndex line;
  std::vector<std::int64_t> positive_ns;  // by block: the time that its values were above 0
  std::vector<double> integrals;          // by block: value x nanoseconds
  std::vector<double> peaks;              // by block
  double last_value = 0;
};

/// Which of a thread's time its totals count.
enum class Counted : std::uint8_t { always, while_ready };

/// Nanoseconds for each event. Sums wrap around, so a difference of two sums is exact.
struct EventTimes {
  std::vector<EventIndex> events;
  std::vector<std::uint64_t> ns;
};

struct LineTotals {
  std::vector<std::int64_t> checkpoints;  // the blocks before which the totals so far are stored too
  EventTimes times;                       // in order of first appearance
};

/// The key of block `number` on a level of a line with `records` records. Level 0 holds the records.
BlockKey steps_key(const LineKinds& kinds, std::int64_t owner, std::int64_t level, std::int64_t number,
                   std::int64_t records);
BlockKey index_key(const LineKinds& kinds, std::int64_t owner, const LineIndex& index, std::int64_t records);
BlockKey totals_key(std::int64_t thread, Counted counted, std::int64_t records);
BlockKey checkpoint_key(std::int64_t thread, Counted counted, std::int64_t block);

Block encode(const TraceSteps& steps, BlockKey key);
Block encode(const GaugeSteps& steps, BlockKey key);
Block encode(const TraceIndex& index, BlockKey key);
Block encode(const GaugeIndex& index, BlockKey key);
Block encode(const LineTotals& totals, BlockKey key);
Block encode_checkpoint(std::span<const std::uint64_t> ns, BlockKey key);

/// These throw DamagedBlock unless the content is sound, and every event is below `events` or `no_event`.
TraceSteps decode_trace_steps(const Block& block, std::size_t events);
GaugeSteps decode_gauge_steps(const Block& block);
TraceIndex decode_trace_index(const Block& block);
GaugeIndex decode_gauge_index(const Block& block);
LineTotals decode_totals(const Block& block, std::size_t events);
std::vector<std::uint64_t> decode_checkpoint(const Block& block);
TimeSpan decode_span(const Block& block);

/// Decodes a block of any of the kinds above. Returns false for another kind.
bool check_trace_block(const Block& block, std::size_t events);

}  // namespace perfvault
