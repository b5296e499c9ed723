// What every view of a timeline starts from: a trial's trace, its chosen threads, and its events' meaning.
#pragma once

#include "engine/timeline/call_stacks.hpp"
#include "engine/timeline/timeline.hpp"
#include "schema/trace/trace_reader.hpp"

namespace perfvault {

struct TraceScope {
  /// Throws NotAvailable for a trial without a trace, and Error if it has none on the chosen threads.
  TraceScope(TrialView& view, const TimelineOptions& options);

  TrialView& trial;
  TraceReader traces;
  std::vector<Activity> activities;
  CallStacks stacks;
  std::vector<bool> counts;          // by `slot`: whether the event lies in the focus
  std::vector<ThreadIndex> threads;  // the chosen ones that have records, rising
  std::vector<std::string> notes;

  Activity activity(EventIndex event) const { return event == no_event ? Activity::idle : activities[event]; }
  double offset_s(std::int64_t time_ns) const;
  double length_s() const { return offset_s(traces.span().to_ns); }
  /// What the trial's focus leaves of the trace.
  TimeSpan window() const;
  /// Throws Error beyond the trace's end.
  std::int64_t time_ns(double at_s) const;
  /// The one that was asked for, or else the default for the chosen threads.
  Colouring colouring(const TimelineOptions& options) const;
};

}  // namespace perfvault
