#include "schema/trace/trace_line.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace perfvault {
namespace {

/// The blocks of records `[first, end)` that a node stands for.
std::pair<std::size_t, std::size_t> blocks_under(const LineIndex& index, LineNode node) {
  std::size_t size = 1;
  for (std::size_t i = 0; i < node.level; ++i) size *= blocks_per_summary;
  return {node.number * size, std::min((node.number + 1) * size, index.blocks())};
}

BlockKey node_key(const LineKinds& kinds, const Line& line, LineNode node) {
  return steps_key(kinds, line.owner(), static_cast<std::int64_t>(node.level),
                   static_cast<std::int64_t>(node.number), line.records());
}

void check_place(const LineIndex& index, LineNode node, std::span<const std::int64_t> edges) {
  const auto [first, end] = blocks_under(index, node);
  if (edges.front() != index.edges[first] || edges.back() != index.edges[end]) {
    fail_block("its times are not those of its index");
  }
}

/// Of the block edges with stored totals, the one with the fewest blocks between it and the time.
std::size_t nearest_checkpoint(const LineIndex& index, const LineTotals& totals, std::int64_t time_ns) {
  if (time_ns <= index.edges.front()) return 0;
  if (time_ns >= index.edges.back()) return index.blocks();
  const std::size_t block = step_at(index.edges, time_ns);
  const auto next = std::ranges::upper_bound(totals.checkpoints, static_cast<std::int64_t>(block));
  const std::size_t before = next == totals.checkpoints.begin() ? 0 : static_cast<std::size_t>(next[-1]);
  const std::size_t after =
      next == totals.checkpoints.end() ? index.blocks() : static_cast<std::size_t>(*next);
  return block - before < after - block ? before : after;
}

/// Appends the time of each event of some records, so that later work follows the events and not the records.
/// It leaves nothing of use in `events`.
void add_up_by_event(std::span<const std::int64_t> edges, std::span<EventIndex> events,
                     std::size_t event_count, EventTimes& times) {
  thread_local std::vector<std::uint64_t> kept_sums;  // all 0 between calls
  kept_sums.resize(std::max(kept_sums.size(), event_count + 1));
  times.events.reserve(times.events.size() + events.size());
  times.ns.reserve(times.ns.size() + events.size());
  std::uint64_t* const sums = kept_sums.data();
  std::size_t found = 0;
  for (std::size_t i = 0; i < events.size(); ++i) {
    const EventIndex event = events[found] = events[i];
    found += sums[slot(event)] == 0 ? 1U : 0U;
    sums[slot(event)] += static_cast<std::uint64_t>(edges[i + 1] - edges[i]);
  }
  for (const EventIndex event : events.first(found)) {
    times.events.push_back(event);
    times.ns.push_back(std::exchange(sums[slot(event)], 0));
  }
}

}  // namespace

std::vector<LineNode> nodes_for(const LineIndex& index, TimeSpan window, std::int64_t blur_ns) {
  std::vector<LineNode> chosen;
  std::vector<LineNode> open{{index.blur_ns.size(), 0}};
  while (!open.empty()) {
    const LineNode node = open.back();
    open.pop_back();
    const auto [first, end] = blocks_under(index, node);
    if (first >= end || index.edges[first] >= window.to_ns || index.edges[end] <= window.from_ns) continue;
    if (node.level == 0 || index.blur_ns[node.level - 1][node.number] <= blur_ns) {
      chosen.push_back(node);
      continue;
    }
    for (std::size_t child = blocks_per_summary; child-- > 0;) {
      open.push_back({node.level - 1, node.number * blocks_per_summary + child});
    }
  }
  return chosen;
}

SpoolBlocks::SpoolBlocks(const BlockSpool& spool, const std::function<bool(const BlockKey&)>& wanted)
    : source_([this](const BlockKey& key) {
        return blocks_.at({key.kind, key.owner, key.level, key.first});
      }) {
  spool.for_each([&](const Block& block) {
    if (wanted(block.key))
      blocks_[{block.key.kind, block.key.owner, block.key.level, block.key.first}] = block;
  });
}

const BlockKey* SpoolBlocks::index_key(const LineKinds& kinds, std::size_t owner) const {
  const auto number = static_cast<std::int64_t>(owner);
  const auto found = blocks_.lower_bound({std::string(kinds.index), number, 0, -time_limit_ns});
  if (found == blocks_.end()) return nullptr;
  const BlockKey& key = found->second.key;
  return key.kind == kinds.index && key.owner == number ? &key : nullptr;
}

std::map<std::int64_t, std::size_t> ready_queues(const std::vector<Gauge>& gauges) {
  std::map<std::int64_t, std::size_t> queues;
  for (std::size_t gauge = 0; gauge < gauges.size(); ++gauge) {
    if (gauges[gauge].ready_tasks) queues.emplace(gauges[gauge].rank, gauge);
  }
  return queues;
}

std::size_t step_at(std::span<const std::int64_t> edges, std::int64_t time_ns) {
  if (edges.size() < 2) return 0;
  return static_cast<std::size_t>(std::upper_bound(edges.begin() + 1, edges.end() - 1, time_ns) -
                                  edges.begin()) -
         1;
}

std::pair<std::size_t, std::size_t> blocks_starting_in(const LineIndex& index, std::int64_t first_ns,
                                                       std::int64_t last_ns) {
  const auto& edges = index.edges;
  const auto first = std::lower_bound(edges.begin() + 1, edges.end(), first_ns) - (edges.begin() + 1);
  const auto end = std::upper_bound(edges.begin(), edges.end() - 1, last_ns) - edges.begin();
  return {static_cast<std::size_t>(first), static_cast<std::size_t>(std::max(first, end))};
}

GaugeLine::GaugeLine(const BlockSource& source, const BlockKey& index_key)
    : Line(source, index_key), index_(decode_gauge_index(source(index_key))), positive_before_{0} {
  for (const std::int64_t ns : index_.positive_ns) positive_before_.push_back(positive_before_.back() + ns);
}

GaugeSteps GaugeLine::steps(std::size_t level, std::size_t number) const {
  GaugeSteps steps = decode_gauge_steps(fetch(node_key(gauge_kinds, *this, {level, number})));
  check_place(index_.line, {level, number}, steps.edges);
  return steps;
}

const GaugeLine::Decoded& GaugeLine::decoded(std::size_t number) {
  if (const auto found = cache_.find(number); found != cache_.end()) return found->second;
  constexpr std::size_t most_cached = 256;  // 24 MiB
  if (cache_.size() == most_cached) cache_.clear();
  Decoded entry{block(number), {positive_before_[number]}};
  const auto& edges = entry.steps.edges;
  for (std::size_t i = 0; i + 1 < edges.size(); ++i) {
    entry.positive_ns.push_back(entry.positive_ns.back() +
                                (entry.steps.values[i] > 0 ? edges[i + 1] - edges[i] : 0));
  }
  return cache_[number] = std::move(entry);
}

void GaugeLine::to_positive_ns(std::span<std::int64_t> times_ns) {
  const Decoded* entry = nullptr;
  std::size_t step = 0;
  for (std::int64_t& time : times_ns) {
    if (time <= span().from_ns) {
      time = 0;
    } else if (time >= span().to_ns) {
      time = positive_before_.back() + (index_.last_value > 0 ? time - span().to_ns : 0);
    } else {
      if (!entry || time >= entry->steps.edges.back()) {
        entry = &decoded(step_at(index_.line.edges, time));
        step = step_at(entry->steps.edges, time);
      }
      while (entry->steps.edges[step + 1] <= time) ++step;
      time = entry->positive_ns[step] + (entry->steps.values[step] > 0 ? time - entry->steps.edges[step] : 0);
    }
  }
}

GaugeLine::Statistics GaugeLine::statistics(TimeSpan window) const {
  if (window.length_ns() <= 0) return {};
  double peak = unknown;
  double integral = 0;
  const auto add = [&](std::int64_t from_ns, std::int64_t to_ns, double value) {
    const std::int64_t ns = std::min(to_ns, window.to_ns) - std::max(from_ns, window.from_ns);
    if (ns <= 0) return;
    peak = std::fmax(peak, value);
    integral += value * static_cast<double>(ns);
  };
  add(window.from_ns, span().from_ns, 0);
  add(span().to_ns, window.to_ns, index_.last_value);
  const auto& edges = index_.line.edges;
  for (std::size_t number = step_at(edges, window.from_ns); number < blocks() && edges[number] < window.to_ns;
       ++number) {
    if (edges[number] >= window.from_ns && edges[number + 1] <= window.to_ns) {
      peak = std::fmax(peak, index_.peaks[number]);
      integral += index_.integrals[number];
    } else {
      const GaugeSteps part = block(number);
      for (std::size_t i = 0; i < part.values.size(); ++i)
        add(part.edges[i], part.edges[i + 1], part.values[i]);
    }
  }
  return {peak, integral / static_cast<double>(window.length_ns())};
}

void GaugeLine::scan(TimeSpan window, std::int64_t blur_ns,
                     const std::function<void(const GaugeSteps&)>& visit) const {
  if (window.from_ns < span().from_ns) visit({{window.from_ns, span().from_ns}, {0}});
  for (const LineNode node : nodes_for(index_.line, window, blur_ns)) visit(steps(node.level, node.number));
  if (window.to_ns > span().to_ns) visit({{span().to_ns, window.to_ns}, {index_.last_value}});
}

const TraceIndex& TraceLine::index() {
  if (!index_) index_ = decode_trace_index(fetch(key()));
  return *index_;
}

LineTotals TraceLine::totals(Counted counted) const {
  return decode_totals(fetch(totals_key(owner(), counted, records())), events_);
}

TraceSteps TraceLine::steps(LineNode node) {
  TraceSteps steps = decode_trace_steps(fetch(node_key(trace_kinds, *this, node)), events_);
  check_place(index().line, node, steps.edges);
  return steps;
}

std::optional<TraceLine::Record> TraceLine::at(std::int64_t time_ns) {
  if (time_ns < span().from_ns || (time_ns > span().to_ns && index().end_known)) return std::nullopt;
  const TraceSteps records = block(step_at(index().line.edges, time_ns));
  const std::size_t step = step_at(records.edges, time_ns);
  return Record{records.edges[step], records.events[step]};
}

/// Adds the records between the two times, or takes them away if `to_ns` is the earlier.
void TraceLine::add_records(std::int64_t from_ns, std::int64_t to_ns, GaugeLine* ready, EventTimes& times) {
  const TimeSpan between{std::min(from_ns, to_ns), std::max(from_ns, to_ns)};
  if (between.length_ns() == 0) return;
  for (const LineNode node : nodes_for(index().line, between, -1)) {
    TraceSteps records = steps(node);
    const std::size_t first = step_at(records.edges, between.from_ns);
    const std::size_t count = step_at(records.edges, between.to_ns) + 1 - first;
    const std::span<std::int64_t> edges(records.edges.data() + first, count + 1);
    edges.front() = std::max(edges.front(), between.from_ns);
    edges.back() = std::min(edges.back(), between.to_ns);
    if (ready) ready->to_positive_ns(edges);
    const std::size_t held = times.ns.size();
    add_up_by_event(edges, {records.events.data() + first, count}, events_, times);
    for (std::size_t i = held; to_ns < from_ns && i < times.ns.size(); ++i) times.ns[i] = -times.ns[i];
  }
}

EventTimes TraceLine::times(TimeSpan window, GaugeLine* ready) {
  const std::int64_t from_ns = std::max(window.from_ns, span().from_ns);
  const std::int64_t to_ns = std::min(window.to_ns, span().to_ns);
  if (from_ns >= to_ns) return {};
  const Counted counted = ready ? Counted::while_ready : Counted::always;
  if (to_ns - from_ns == span().length_ns()) return totals(counted).times;

  const LineIndex& line = index().line;
  EventTimes times;
  if (step_at(line.edges, to_ns) - step_at(line.edges, from_ns) < 2) {
    add_records(from_ns, to_ns, ready, times);
    return times;
  }

  // The difference of two checkpoints, corrected by the records between each one and its end of the window.
  const LineTotals whole = totals(counted);
  const auto totals_before = [&](std::size_t block) {
    if (block == blocks()) return whole.times.ns;
    std::vector<std::uint64_t> ns;
    if (block > 0)
      ns = decode_checkpoint(fetch(checkpoint_key(owner(), counted, static_cast<std::int64_t>(block))));
    ns.resize(whole.times.ns.size());
    return ns;
  };
  const std::size_t first = nearest_checkpoint(line, whole, from_ns);
  const std::size_t last = nearest_checkpoint(line, whole, to_ns);
  times = {whole.times.events, totals_before(last)};
  std::ranges::transform(times.ns, totals_before(first), times.ns.begin(), std::minus{});
  add_records(from_ns, line.edges[first], ready, times);
  add_records(line.edges[last], to_ns, ready, times);
  return times;
}

void TraceLine::scan(TimeSpan window, std::int64_t blur_ns,
                     const std::function<void(const TraceSteps&)>& visit) {
  for (const LineNode node : nodes_for(index().line, window, blur_ns)) visit(steps(node));
}

}  // namespace perfvault
