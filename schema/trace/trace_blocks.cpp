#include "schema/trace/trace_blocks.hpp"

#include <algorithm>

namespace perfvault {
namespace {

constexpr auto rising = BlockEncoder::Order::rising;

void require(bool sound, std::string_view fault) {
  if (!sound) fail_block(fault);
}

std::int64_t groups_of(std::int64_t count, std::int64_t size) { return (count - 1) / size + 1; }

/// Events are stored one higher, so that `no_event` becomes 0 and does not widen the array.
void add_events(BlockEncoder& encoder, std::vector<EventIndex> events) {
  for (EventIndex& event : events) ++event;
  encoder.add_indexes(events);
}

std::vector<EventIndex> take_events(BlockDecoder& decoder, std::size_t count) {
  std::vector<EventIndex> events = decoder.indexes();
  const auto highest = static_cast<EventIndex>(std::min<std::size_t>(count, no_event));
  unsigned strays = 0;  // a bool would keep the loop from being vectorised
  for (EventIndex& event : events) strays |= event-- > highest ? 1U : 0U;
  require(strays == 0, "it names an event that the trial lacks");
  return events;
}

void add_durations(BlockEncoder& encoder, std::span<const std::uint64_t> ns) {
  encoder.add_integers(std::vector<std::int64_t>(ns.begin(), ns.end()));
}

std::vector<std::uint64_t> take_durations(BlockDecoder& decoder) {
  const std::vector<std::int64_t> ns = decoder.integers();
  return {ns.begin(), ns.end()};
}

std::vector<std::int64_t> take_edges(BlockDecoder& decoder) {
  std::vector<std::int64_t> edges = decoder.integers();
  // The top bit is that of any step backwards, and of any time out of range. This needs no branch.
  std::uint64_t signs = 0;
  const auto from_limit = [&](std::size_t i) { return static_cast<std::uint64_t>(edges[i]) + time_limit_ns; };
  for (std::size_t i = 1; i < edges.size(); ++i) signs |= from_limit(i) | (from_limit(i) - from_limit(i - 1));
  require(!edges.empty() && signs >> 63 == 0 && edges.front() > -time_limit_ns &&
              edges.front() <= edges.back() && edges.back() < time_limit_ns,
          "its times are out of order or out of range");
  return edges;
}

void add_line_index(BlockEncoder& encoder, const LineIndex& index) {
  encoder.add_integers(index.edges, rising);
  for (const auto& level : index.blur_ns) encoder.add_integers(level);
}

LineIndex take_line_index(BlockDecoder& decoder, const BlockKey& key) {
  LineIndex index{.edges = take_edges(decoder)};
  require(key.items > 0 && std::ssize(index.edges) == groups_of(key.items, records_per_block) + 1 &&
              index.edges.front() == key.first && index.edges.back() == key.last,
          "its index does not fit its key");
  for (std::int64_t count = std::ssize(index.edges) - 1; count > 1;) {
    count = groups_of(count, blocks_per_summary);
    require(std::ssize(index.blur_ns.emplace_back(decoder.integers())) == count,
            "its index has the wrong number of summaries");
  }
  return index;
}

void check_step_count(const BlockKey& key, std::size_t edges, std::size_t steps) {
  require(edges == steps + 1 && (key.level > 0 || static_cast<std::int64_t>(steps) == key.items),
          "it has the wrong number of steps");
}

}  // namespace

BlockKey steps_key(const LineKinds& kinds, std::int64_t owner, std::int64_t level, std::int64_t number,
                   std::int64_t records) {
  std::int64_t size = records_per_block;
  for (std::int64_t i = 0; i < level; ++i) size *= blocks_per_summary;
  const std::int64_t first = number * size;
  const std::int64_t items = std::min(size, records - first);
  return {
      std::string(level == 0 ? kinds.records : kinds.summary), owner, level, first, first + items - 1, items};
}

BlockKey index_key(const LineKinds& kinds, std::int64_t owner, const LineIndex& index, std::int64_t records) {
  return {std::string(kinds.index), owner, 0, index.edges.front(), index.edges.back(), records};
}

BlockKey totals_key(std::int64_t thread, Counted counted, std::int64_t records) {
  return {std::string(totals_kind), thread, static_cast<std::int64_t>(counted), 0, records - 1, records};
}

BlockKey checkpoint_key(std::int64_t thread, Counted counted, std::int64_t block) {
  const std::int64_t records = block * records_per_block;
  return {
      std::string(checkpoint_kind), thread, static_cast<std::int64_t>(counted), records, records, records};
}

Block encode(const TraceSteps& steps, BlockKey key) {
  BlockEncoder encoder;
  encoder.add_integers(steps.edges, rising);
  add_events(encoder, steps.events);
  if (key.level > 0) {
    encoder.add_indexes(steps.ends, rising);
    encoder.add_indexes(steps.shares);
  }
  return encoder.finish(std::move(key));
}

TraceSteps decode_trace_steps(const Block& block, std::size_t events) {
  BlockDecoder decoder(block);
  TraceSteps steps;
  steps.edges = take_edges(decoder);
  steps.events = take_events(decoder, events);
  if (block.key.level > 0) {
    steps.ends = decoder.indexes();
    steps.shares = decoder.indexes();
    require(std::ranges::is_sorted(steps.ends) && steps.shares.size() == steps.events.size() &&
                steps.events.size() == (steps.ends.empty() ? 0 : steps.ends.back()),
            "its shares do not fit its steps");
  }
  check_step_count(block.key, steps.edges.size(),
                   block.key.level > 0 ? steps.ends.size() : steps.events.size());
  return steps;
}

Block encode(const GaugeSteps& steps, BlockKey key) {
  BlockEncoder encoder;
  encoder.add_integers(steps.edges, rising);
  encoder.add_reals(steps.values);
  return encoder.finish(std::move(key));
}

GaugeSteps decode_gauge_steps(const Block& block) {
  BlockDecoder decoder(block);
  GaugeSteps steps{take_edges(decoder), decoder.reals()};
  check_step_count(block.key, steps.edges.size(), steps.values.size());
  return steps;
}

Block encode(const TraceIndex& index, BlockKey key) {
  BlockEncoder encoder;
  add_line_index(encoder, index.line);
  encoder.add_integers(std::vector<std::int64_t>{index.end_known ? 1 : 0});
  return encoder.finish(std::move(key));
}

TraceIndex decode_trace_index(const Block& block) {
  BlockDecoder decoder(block);
  TraceIndex index{.line = take_line_index(decoder, block.key)};
  const std::vector<std::int64_t> flags = decoder.integers();
  require(flags.size() == 1, "it does not say whether the trace's end is known");
  index.end_known = flags[0] != 0;
  return index;
}

Block encode(const GaugeIndex& index, BlockKey key) {
  BlockEncoder encoder;
  add_line_index(encoder, index.line);
  encoder.add_integers(index.positive_ns);
  encoder.add_reals(index.integrals);
  encoder.add_reals(index.peaks);
  encoder.add_reals({&index.last_value, 1});
  return encoder.finish(std::move(key));
}

GaugeIndex decode_gauge_index(const Block& block) {
  BlockDecoder decoder(block);
  GaugeIndex index{take_line_index(decoder, block.key), decoder.integers(), decoder.reals(), decoder.reals()};
  const std::vector<double> last = decoder.reals();
  const std::size_t blocks = index.line.blocks();
  require(index.positive_ns.size() == blocks && index.integrals.size() == blocks &&
              index.peaks.size() == blocks && last.size() == 1,
          "its sums do not fit its blocks");
  for (std::size_t i = 0; i < blocks; ++i) {
    require(
        index.positive_ns[i] >= 0 && index.positive_ns[i] <= index.line.edges[i + 1] - index.line.edges[i],
        "it counts more time than has passed");
  }
  index.last_value = last[0];
  return index;
}

Block encode(const LineTotals& totals, BlockKey key) {
  BlockEncoder encoder;
  encoder.add_integers(totals.checkpoints, rising);
  add_events(encoder, totals.times.events);
  add_durations(encoder, totals.times.ns);
  return encoder.finish(std::move(key));
}

LineTotals decode_totals(const Block& block, std::size_t events) {
  BlockDecoder decoder(block);
  LineTotals totals{decoder.integers(), {take_events(decoder, events), take_durations(decoder)}};
  const auto& points = totals.checkpoints;
  require(block.key.items > 0 && totals.times.ns.size() == totals.times.events.size() &&
              std::ranges::is_sorted(points) &&
              (points.empty() ||
               (points.front() > 0 && points.back() < groups_of(block.key.items, records_per_block))),
          "its totals do not fit its records");
  return totals;
}

Block encode_checkpoint(std::span<const std::uint64_t> ns, BlockKey key) {
  BlockEncoder encoder;
  add_durations(encoder, ns);
  return encoder.finish(std::move(key));
}

std::vector<std::uint64_t> decode_checkpoint(const Block& block) {
  BlockDecoder decoder(block);
  return take_durations(decoder);
}

TimeSpan decode_span(const Block& block) {
  BlockDecoder decoder(block);
  const std::vector<std::int64_t> edges = take_edges(decoder);
  return {edges.front(), edges.back()};
}

bool check_trace_block(const Block& block, std::size_t events) {
  const std::string& kind = block.key.kind;
  if (kind == trace_kinds.records || kind == trace_kinds.summary) {
    decode_trace_steps(block, events);
  } else if (kind == gauge_kinds.records || kind == gauge_kinds.summary) {
    decode_gauge_steps(block);
  } else if (kind == trace_kinds.index) {
    decode_trace_index(block);
  } else if (kind == gauge_kinds.index) {
    decode_gauge_index(block);
  } else if (kind == totals_kind) {
    decode_totals(block, events);
  } else if (kind == checkpoint_kind) {
    decode_checkpoint(block);
  } else if (kind == span_kind) {
    decode_span(block);
  } else {
    return false;
  }
  return true;
}

}  // namespace perfvault
