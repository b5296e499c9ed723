#include "engine/focus/window.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "schema/base/mention.hpp"

namespace perfvault {
namespace {

double length_s(TimeSpan span) { return static_cast<double>(span.length_ns()) / 1e9; }

}  // namespace

std::int64_t time_at(TimeSpan trace, double offset_s) {
  if (offset_s >= length_s(trace)) return trace.to_ns;
  return std::min<std::int64_t>(trace.to_ns, trace.from_ns + std::llround(std::max(offset_s, 0.0) * 1e9));
}

std::string beyond_the_end(const TrialInfo& trial, TimeSpan trace, double offset_s) {
  return fmt::format(
      "the trace of {} ends at {} s, so it has nothing at {} s; times are seconds from its start",
      trial.label(), length_s(trace), offset_s);
}

TimeSpan window_in(const TrialInfo& trial, TimeSpan trace, const FocusRequest& request) {
  const double from_s = request.from_s.value_or(0);
  const TimeSpan window{time_at(trace, from_s), time_at(trace, request.to_s.value_or(length_s(trace)))};
  if (window.length_ns() > 0) return window;
  if (from_s > 0 && from_s >= length_s(trace)) throw NotAvailable(beyond_the_end(trial, trace, from_s));
  if (trace.length_ns() == 0) return window;
  throw UsageError(
      fmt::format("the window is empty: {} must be later than {}", mention("to"), mention("from")));
}

Cells window_seconds(const TraceReader& traces, TimeSpan window, EventIndex idle) {
  Cells cells;
  for (const ThreadIndex thread : traces.threads()) {
    const EventTimes times = traces.line(thread).times(window);
    std::map<EventIndex, std::uint64_t> sums;
    for (std::size_t at = 0; at < times.events.size(); ++at)
      sums[times.events[at] == no_event ? idle : times.events[at]] += times.ns[at];
    for (const auto& [event, ns] : sums) {
      if (ns > 0) cells[event].add(thread, static_cast<double>(ns) / 1e9, 0);
    }
  }
  return cells;
}

}  // namespace perfvault
