// Reads one thread's trace, or one gauge, at a cost that does not grow with its records.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <tuple>

#include "schema/blocks/block_spool.hpp"
#include "schema/trace/trace_blocks.hpp"

namespace perfvault {

/// Gives a trial's block for its key, or throws.
using BlockSource = std::function<Block(const BlockKey&)>;

/// Some of a spool's blocks, in memory, for lines that are not in a store yet.
class SpoolBlocks {
 public:
  SpoolBlocks(const BlockSpool& spool, const std::function<bool(const BlockKey&)>& wanted);
  SpoolBlocks(const SpoolBlocks&) = delete;
  SpoolBlocks& operator=(const SpoolBlocks&) = delete;

  const BlockSource& source() const { return source_; }
  /// Null for a line without records.
  const BlockKey* index_key(const LineKinds& kinds, std::size_t owner) const;

 private:
  std::map<std::tuple<std::string, std::int64_t, std::int64_t, std::int64_t>, Block> blocks_;
  BlockSource source_;
};

/// A block of a line's records, which are level 0, or one of its summaries.
struct LineNode {
  std::size_t level = 0;
  std::size_t number = 0;
};

/// The fewest nodes that cover the window with no more than the blur, in order of time.
std::vector<LineNode> nodes_for(const LineIndex& index, TimeSpan window, std::int64_t blur_ns);

/// For each rank that has one, the index of its first `ready_tasks` gauge.
std::map<std::int64_t, std::size_t> ready_queues(const std::vector<Gauge>& gauges);

/// What traces and gauges have in common. `source` must outlive it.
class Line {
 public:
  std::int64_t owner() const { return key_.owner; }
  std::int64_t records() const { return key_.items; }
  std::size_t blocks() const { return static_cast<std::size_t>((records() - 1) / records_per_block + 1); }
  TimeSpan span() const { return {key_.first, key_.last}; }

 protected:
  Line(const BlockSource& source, BlockKey index_key) : source_(&source), key_(std::move(index_key)) {}
  Block fetch(const BlockKey& key) const { return (*source_)(key); }
  const BlockKey& key() const { return key_; }

 private:
  const BlockSource* source_;
  BlockKey key_;
};

/// A gauge is 0 before its first value, and keeps its last one. Of values at one time, the last counts.
class GaugeLine : public Line {
 public:
  GaugeLine(const BlockSource& source, const BlockKey& index_key);

  const LineIndex& index() const { return index_.line; }
  GaugeSteps block(std::size_t number) const { return steps(0, number); }

  /// Replaces rising times by how long the gauge has been above 0 by then.
  void to_positive_ns(std::span<std::int64_t> times_ns);
  struct Statistics {
    double peak = unknown;
    double mean = unknown;  // weighted by time
  };
  Statistics statistics(TimeSpan window) const;
  /// Visits steps that cover the window, in order. None that joins values is longer than `blur_ns`.
  void scan(TimeSpan window, std::int64_t blur_ns, const std::function<void(const GaugeSteps&)>& visit) const;

 private:
  struct Decoded {
    GaugeSteps steps;
    std::vector<std::int64_t> positive_ns;  // by edge
  };
  GaugeSteps steps(std::size_t level, std::size_t number) const;
  const Decoded& decoded(std::size_t number);

  GaugeIndex index_;
  std::vector<std::int64_t> positive_before_;  // by block edge
  std::map<std::size_t, Decoded> cache_;       // a rank's workers ask about the same times
};

class TraceLine : public Line {
 public:
  TraceLine(const BlockSource& source, const BlockKey& index_key, std::size_t events)
      : Line(source, index_key), events_(events) {}

  const TraceIndex& index();
  LineTotals totals(Counted counted = Counted::always) const;
  TraceSteps steps(LineNode node);
  TraceSteps block(std::size_t number) { return steps({0, number}); }

  struct Record {
    std::int64_t time_ns = 0;
    EventIndex event = no_event;
  };
  /// The last record at or before the time. Nothing before the first one, or after a known end.
  std::optional<Record> at(std::int64_t time_ns);
  /// The exact time of each event in the window; with `ready`, only while that gauge is above 0.
  /// An event may stand several times, and a part may be negative: add them up before any other use.
  EventTimes times(TimeSpan window, GaugeLine* ready = nullptr);
  /// Visits the steps that overlap the window, in order. None that mixes events is longer than `blur_ns`.
  void scan(TimeSpan window, std::int64_t blur_ns, const std::function<void(const TraceSteps&)>& visit);

 private:
  void add_records(std::int64_t from_ns, std::int64_t to_ns, GaugeLine* ready, EventTimes& times);

  std::size_t events_;
  std::optional<TraceIndex> index_;  // the totals of a whole line need none
};

/// The blocks `[first, end)` that may hold a record whose time is from `first_ns` to `last_ns`.
std::pair<std::size_t, std::size_t> blocks_starting_in(const LineIndex& index, std::int64_t first_ns,
                                                       std::int64_t last_ns);

/// A position for every event in a list that starts with `no_event`.
inline std::size_t slot(EventIndex event) { return static_cast<EventIndex>(event + 1); }

/// The step that holds `time_ns`: the last one that starts at or before it, or else the first.
std::size_t step_at(std::span<const std::int64_t> edges, std::int64_t time_ns);

}  // namespace perfvault
