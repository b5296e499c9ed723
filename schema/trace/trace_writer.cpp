#include "schema/trace/trace_writer.hpp"

#include <algorithm>
#include <cmath>

#include "schema/base/error.hpp"
#include "schema/trace/trace_line.hpp"
#include "schema/trace/trace_summary.hpp"
#include "schema/trial.hpp"

namespace perfvault {
namespace {

/// With `events_per_step`, this makes a summary about as large as one of the blocks that it stands for.
constexpr std::size_t summary_steps_per_block = 128;

void check_times(std::span<const std::int64_t> edges) {
  if (!std::ranges::is_sorted(edges)) throw Error("the trace goes back in time, so the file is damaged");
  if (edges.front() <= -time_limit_ns || edges.back() >= time_limit_ns) {
    throw Error("the trace has a time over 146 years from its clock's start, so the file is damaged");
  }
}

/// These keep the memory for the next block.
void clear(TraceSteps& steps) {
  steps.edges.clear();
  steps.events.clear();
  steps.ends.clear();
  steps.shares.clear();
}

void clear(GaugeSteps& steps) {
  steps.edges.clear();
  steps.values.clear();
}

/// Writes a line's blocks, a summary of every few blocks, a summary of every few of those, and so on.
template <class Steps>
class LineWriter {
 public:
  LineWriter(BlockSpool& spool, const LineKinds& kinds, std::int64_t owner)
      : spool_(spool), kinds_(kinds), owner_(owner) {}

  std::int64_t records() const { return records_; }

  void add(const Steps& block) {
    check_times(block.edges);
    if (index_.edges.empty()) index_.edges.push_back(block.edges.front());
    index_.edges.push_back(block.edges.back());
    records_ += std::ssize(block.edges) - 1;
    write(0, block, 0);
    for (std::size_t level = 0; levels_[level].waiting == blocks_per_summary; ++level)
      summarise_waiting(level);
  }

  LineIndex finish() {
    for (std::size_t level = 0; levels_[level].written > 1; ++level) {
      if (levels_[level].waiting > 0) summarise_waiting(level);
    }
    levels_.clear();
    return std::move(index_);
  }

  template <class Index>
  void write_index(const Index& index) {
    spool_.add(encode(index, index_key(kinds_, owner_, index.line, records_)));
  }

 private:
  struct Level {
    std::int64_t written = 0;
    std::size_t waiting = 0;  // the last blocks, which have no summary yet
    Steps steps;              // of those
    std::int64_t blur_ns = 0;
  };

  void write(std::size_t number, const Steps& steps, std::int64_t blur_ns) {
    if (number == levels_.size()) levels_.emplace_back();
    Level& level = levels_[number];
    spool_.add(
        encode(steps, steps_key(kinds_, owner_, static_cast<std::int64_t>(number), level.written, records_)));
    ++level.written;
    ++level.waiting;
    append(level.steps, steps);
    level.blur_ns = std::max(level.blur_ns, blur_ns);
  }

  void summarise_waiting(std::size_t number) {
    Level& level = levels_[number];
    const Grouping grouping = group_steps(level.steps.edges, level.waiting * summary_steps_per_block);
    const Steps summary = summarise(level.steps, grouping);
    const std::int64_t blur_ns = std::max(level.blur_ns, grouping.blur_ns);
    level.waiting = 0;
    level.blur_ns = 0;
    clear(level.steps);
    if (number == index_.blur_ns.size()) index_.blur_ns.emplace_back();
    index_.blur_ns[number].push_back(blur_ns);
    write(number + 1, summary, blur_ns);
  }

  BlockSpool& spool_;
  LineKinds kinds_;
  std::int64_t owner_;
  std::int64_t records_ = 0;
  std::vector<Level> levels_;
  LineIndex index_;
};

/// Adds up a thread's time by event, and stores the sums so far every now and then.
class TotalsWriter {
 public:
  TotalsWriter(BlockSpool& spool, std::int64_t thread, Counted counted)
      : spool_(spool), thread_(thread), counted_(counted) {}

  /// The edges may be those of any clock that never runs backwards.
  void add(const TraceSteps& block) {
    EventTimes& times = totals_.times;
    // Checkpoints stay a small part of the store, however many events there are.
    if (records_ - checkpoint_at_ > 2 * std::ssize(times.events)) {
      totals_.checkpoints.push_back(records_ / records_per_block);
      spool_.add(encode_checkpoint(times.ns, checkpoint_key(thread_, counted_, totals_.checkpoints.back())));
      checkpoint_at_ = records_;
    }
    for (std::size_t i = 0; i < block.events.size(); ++i) {
      const std::size_t position = position_of(block.events[i]);
      times.ns[position] += static_cast<std::uint64_t>(block.edges[i + 1] - block.edges[i]);
    }
    records_ += std::ssize(block.events);
  }

  void finish() { spool_.add(encode(totals_, totals_key(thread_, counted_, records_))); }

 private:
  /// The event's slot in `slots_`, a flat hash table: std::unordered_map is several times slower.
  std::uint32_t& slot_of(EventIndex event) {
    for (std::size_t i = (event * std::uint64_t{0x9E3779B97F4A7C15}) >> 32;; ++i) {
      std::uint32_t& slot = slots_[i & (slots_.size() - 1)];
      if (slot == 0 || totals_.times.events[slot - 1] == event) return slot;
    }
  }

  std::size_t position_of(EventIndex event) {
    std::uint32_t& slot = slot_of(event);
    if (slot != 0) return slot - 1;
    std::vector<EventIndex>& events = totals_.times.events;
    events.push_back(event);
    totals_.times.ns.push_back(0);
    slot = static_cast<std::uint32_t>(events.size());
    if (events.size() * 4 > slots_.size()) {
      slots_.assign(slots_.size() * 4, 0);
      for (std::uint32_t i = 0; i < events.size(); ++i) slot_of(events[i]) = i + 1;
    }
    return events.size() - 1;
  }

  BlockSpool& spool_;
  std::int64_t thread_;
  Counted counted_;
  std::int64_t records_ = 0;
  std::int64_t checkpoint_at_ = 0;
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(64);  // positions in the totals, plus 1
  LineTotals totals_;
};

}  // namespace

struct TraceWriter::State {
  LineWriter<TraceSteps> line;
  TotalsWriter totals;
};

TraceWriter::TraceWriter(BlockSpool& spool, ThreadIndex thread)
    : state_(new State{{spool, trace_kinds, thread}, {spool, thread, Counted::always}}) {}
TraceWriter::TraceWriter(TraceWriter&&) noexcept = default;
TraceWriter& TraceWriter::operator=(TraceWriter&&) noexcept = default;
TraceWriter::~TraceWriter() = default;

void TraceWriter::add(std::span<const std::int64_t> times_ns, std::span<const EventIndex> events) {
  for (std::size_t first = 0, end = 0; first < events.size(); first = end) {
    if (held_.events.size() == records_per_block) flush(times_ns[first]);
    end = std::min(events.size(), first + records_per_block - held_.events.size());
    held_.edges.insert(held_.edges.end(), times_ns.data() + first, times_ns.data() + end);
    held_.events.insert(held_.events.end(), events.data() + first, events.data() + end);
  }
}

void TraceWriter::flush(std::int64_t end_ns) {
  held_.edges.push_back(end_ns);
  state_->line.add(held_);
  state_->totals.add(held_);
  clear(held_);
}

void TraceWriter::finish(std::optional<std::int64_t> end_ns) {
  if (held_.events.empty()) return;
  flush(end_ns.value_or(held_.edges.back()));
  state_->line.write_index(TraceIndex{state_->line.finish(), end_ns.has_value()});
  state_->totals.finish();
  state_.reset();
  held_ = {};
}

struct GaugeWriter::State {
  LineWriter<GaugeSteps> line;
  GaugeSteps held;
  GaugeIndex index;

  void flush(std::int64_t end_ns) {
    held.edges.push_back(end_ns);
    line.add(held);
    std::int64_t& positive_ns = index.positive_ns.emplace_back(0);
    double& integral = index.integrals.emplace_back(0);
    double& peak = index.peaks.emplace_back(unknown);
    for (std::size_t i = 0; i < held.values.size(); ++i) {
      const std::int64_t ns = held.edges[i + 1] - held.edges[i];
      if (ns == 0) continue;
      if (held.values[i] > 0) positive_ns += ns;
      integral += held.values[i] * static_cast<double>(ns);
      peak = std::fmax(peak, held.values[i]);
    }
    index.last_value = held.values.back();
    clear(held);
  }
};

GaugeWriter::GaugeWriter(BlockSpool& spool, std::size_t gauge)
    : state_(new State{.line = {spool, gauge_kinds, static_cast<std::int64_t>(gauge)}}) {}
GaugeWriter::GaugeWriter(GaugeWriter&&) noexcept = default;
GaugeWriter& GaugeWriter::operator=(GaugeWriter&&) noexcept = default;
GaugeWriter::~GaugeWriter() = default;

void GaugeWriter::add(std::int64_t time_ns, double value) {
  if (state_->held.values.size() == records_per_block) state_->flush(time_ns);
  state_->held.edges.push_back(time_ns);
  state_->held.values.push_back(value);
}

void GaugeWriter::finish() {
  if (state_->held.values.empty()) return;
  state_->flush(state_->held.edges.back());
  state_->index.line = state_->line.finish();
  state_->line.write_index(state_->index);
}

void write_trace_span(BlockSpool& spool, std::int64_t first_ns, std::int64_t last_ns) {
  const std::vector<std::int64_t> edges{first_ns, last_ns};
  check_times(edges);
  BlockEncoder encoder;
  encoder.add_integers(edges);
  spool.add(encoder.finish({.kind = std::string(span_kind), .first = first_ns, .last = last_ns}));
}

void write_ready_totals(Trial& trial) {
  const auto queues = ready_queues(trial.gauges);
  if (queues.empty()) return;
  const SpoolBlocks spool(*trial.blocks, [&](const BlockKey& key) {
    if (key.kind == trace_kinds.records || key.kind == trace_kinds.index) return true;
    return (key.kind == gauge_kinds.records || key.kind == gauge_kinds.index) &&
           trial.gauges.at(static_cast<std::size_t>(key.owner)).ready_tasks;
  });
  std::optional<GaugeLine> ready;
  for (std::size_t thread = 0; thread < trial.threads.size(); ++thread) {
    const auto queue = queues.find(trial.threads[thread].rank);
    if (queue == queues.end()) continue;
    const BlockKey* const line_key = spool.index_key(trace_kinds, thread);
    const BlockKey* const queue_key = spool.index_key(gauge_kinds, queue->second);
    if (!line_key || !queue_key) continue;
    if (!ready || ready->owner() != queue_key->owner) ready.emplace(spool.source(), *queue_key);
    TraceLine line(spool.source(), *line_key, trial.events.size());
    TotalsWriter totals(*trial.blocks, line.owner(), Counted::while_ready);
    for (std::size_t number = 0; number < line.blocks(); ++number) {
      TraceSteps block = line.block(number);
      ready->to_positive_ns(block.edges);
      totals.add(block);
    }
    totals.finish();
  }
}

TraceRecords read_trace(const BlockSpool& spool, ThreadIndex thread) {
  TraceSteps all;
  bool end_known = false;
  spool.for_each([&](const Block& block) {
    if (block.key.owner != thread) return;
    if (block.key.kind == trace_kinds.records) append(all, decode_trace_steps(block, no_event));
    if (block.key.kind == trace_kinds.index) end_known = decode_trace_index(block).end_known;
  });
  const std::optional<std::int64_t> end_ns = end_known ? std::optional(all.edges.back()) : std::nullopt;
  all.edges.resize(all.events.size());
  return {std::move(all.edges), std::move(all.events), end_ns};
}

GaugeValues read_gauge(const BlockSpool& spool, std::size_t gauge) {
  GaugeSteps all;
  spool.for_each([&](const Block& block) {
    if (block.key.kind == gauge_kinds.records && block.key.owner == static_cast<std::int64_t>(gauge)) {
      append(all, decode_gauge_steps(block));
    }
  });
  all.edges.resize(all.values.size());
  return {std::move(all.edges), std::move(all.values)};
}

}  // namespace perfvault
