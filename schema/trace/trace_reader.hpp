#pragma once

#include "schema/store/store_reader.hpp"
#include "schema/trace/trace_line.hpp"

namespace perfvault {

/// The traces and gauges of one stored trial. Use its lines inside `naming_damage`. Different lines may be
/// read on different cores, but not from within an SQL function, whose caller holds the connection.
class TraceReader {
 public:
  /// `events` is the number of the trial's events.
  TraceReader(StoreReader& reader, const TrialInfo& trial, std::size_t events);
  TraceReader(const TraceReader&) = delete;
  TraceReader& operator=(const TraceReader&) = delete;
  ~TraceReader();

  /// The threads that have records, rising.
  const std::vector<ThreadIndex>& threads() const { return threads_; }
  bool has_line(ThreadIndex thread) const { return lines_.contains(thread); }
  bool has_gauge(std::size_t gauge) const { return gauges_.contains(gauge); }

  TraceLine line(ThreadIndex thread) const { return {source_, lines_.at(thread), events_}; }
  GaugeLine gauge(std::size_t gauge) const { return {source_, gauges_.at(gauge)}; }

  /// From the trace's start to its end, over all threads. Empty without records.
  TimeSpan span() const { return span_; }

 private:
  struct Fetcher;
  std::unique_ptr<Fetcher> fetcher_;
  BlockSource source_;
  std::size_t events_;
  std::vector<ThreadIndex> threads_;
  std::map<std::size_t, BlockKey> lines_;
  std::map<std::size_t, BlockKey> gauges_;
  TimeSpan span_;
};

}  // namespace perfvault
