#pragma once

#include <map>
#include <memory>

#include "schema/blocks/block_spool.hpp"
#include "schema/model.hpp"

namespace perfvault {

/// The events that have values. A column stays where it is, so a reader may keep pointers to it.
using Cells = std::map<EventIndex, Column>;

/// How an event's value varies over the ranks that have it, from a source that keeps no rank's own value.
struct RankSpread {
  struct Range {
    double min = unknown, mean = unknown, max = unknown;
  };
  std::optional<std::int64_t> ranks;  // that have the event
  Range exclusive, inclusive;
};
using RankSpreads = std::map<EventIndex, RankSpread>;

struct MetricValues {
  Metric metric;
  Cells cells;
  /// With sums only, the largest thread's total where the source knows it. A command's wall time is its own.
  double total_max = unknown;
  RankSpreads spreads;  // with sums only
};

/// One run in memory, as an importer yields it and as an exporter takes it.
struct Trial {
  std::string format;                      // "tau-ppk", "hpctoolkit-v4"
  std::string content_hash;                // of the source's bytes, unzipped
  std::optional<std::int64_t> started_us;  // the earliest recorded start, since the Unix epoch
  CallTree call_tree = CallTree::none;
  std::vector<Thread> threads;  // by rank, then thread
  std::vector<Event> events;
  std::vector<MetricValues> metrics;
  Cells calls;  // empty where the source counts none
  std::vector<Counter> counters;
  std::vector<Gauge> gauges;
  std::vector<Metadata> metadata;
  std::vector<Note> notes;
  /// Trace records and gauge values, which go here compressed as they are read (trace_writer.hpp).
  std::unique_ptr<BlockSpool> blocks = std::make_unique<BlockSpool>();
  std::int64_t importer_version = 1;  // rises when an importer reads the same bytes differently
  std::optional<std::int64_t> ranks;  // of a run without `threads`, where the source knows how many it had
};

/// Puts a column in thread order, and adds up the cells of a thread that stands in it twice.
void sort_and_merge(Column& column);

}  // namespace perfvault
