// A trace as the analyses of messages see it: MPI calls, and the regions that ran between them.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "engine/trial_view.hpp"
#include "schema/trace/timed_rows.hpp"
#include "schema/trace/trace_reader.hpp"

namespace perfvault {

inline double to_seconds(std::int64_t ns) { return static_cast<double>(ns) / 1e9; }

inline bool is_message(const Link& link) {
  return link.kind == LinkKind::message || link.kind == LinkKind::synchronous_message;
}
inline bool is_matched(const Link& link) {
  return link.from.posted_ns != no_time && link.to.completed_ns != no_time;
}

/// False for a trial that surely has neither messages nor collective operations. It decodes nothing.
bool may_have_messages(StoreReader& reader, const TrialInfo& trial);
/// "X has no messages...", with what would record them.
std::string without_messages(const TrialInfo& trial);

/// An outermost MPI region on a thread.
struct MpiCall {
  std::int64_t enter_ns = 0;
  std::int64_t leave_ns = 0;
  EventIndex path = no_event;
};

/// One thread's calls, in order.
struct MpiCalls {
  std::vector<MpiCall> all;
  TimeSpan active;  // from the thread's first enter to its last leave

  /// The position of the call of this path that runs at the time, both its ends included.
  std::optional<std::size_t> find(std::int64_t time_ns, EventIndex path) const;
  /// The same, but of two that meet at the time, the later.
  std::optional<std::size_t> starting_at(std::int64_t time_ns, EventIndex path) const;
};

class MpiTrace {
 public:
  /// Throws NotAvailable unless the trial `may_have_messages`.
  explicit MpiTrace(TrialView& trial);

  TrialView& trial() const { return trial_; }
  const TraceReader& lines() const { return lines_; }
  /// What the trial's focus leaves of the trace.
  TimeSpan window() const { return window_; }

  bool has_shifted_clocks() const { return has_shifted_clocks_; }

  MpiCalls calls(ThreadIndex thread) const;
  /// "allreduce" for a path that is a call of MPI_Allreduce; empty for one that is no call.
  const std::string& function(EventIndex path) const { return functions_[path]; }
  /// The region that an event's time goes by: its MPI call, or else its innermost region.
  EventIndex region(EventIndex event) const { return event == no_event ? no_event : regions_[event]; }
  /// These take what `region` gives.
  std::string name(EventIndex region) const;
  std::string label(EventIndex region) const;

 private:
  TrialView& trial_;
  TraceReader lines_;
  TimeSpan window_;
  std::vector<std::string> functions_;  // by event, as are the next three
  std::vector<EventIndex> call_paths_;
  std::vector<EventIndex> regions_;
  std::vector<std::string> labels_;
  std::map<ThreadIndex, double> after_last_leave_s_;  // where the import closed regions that were left open
  bool has_shifted_clocks_ = false;
};

/// Reads stretches of one thread's trace, and keeps the block that it is in.
class TraceCursor {
 public:
  TraceCursor(const MpiTrace& trace, ThreadIndex thread) : trace_(&trace), thread_(thread) {}

  /// Visits each event's nanoseconds, which add up to the stretch: untraced time is `no_event`'s.
  void read(TimeSpan stretch, const std::function<void(EventIndex, std::int64_t)>& visit);

 private:
  /// False if the thread has no record at the time.
  bool seek(std::int64_t time_ns);

  const MpiTrace* trace_;
  ThreadIndex thread_;
  std::optional<TraceLine> line_;
  TraceSteps steps_;
};

}  // namespace perfvault
