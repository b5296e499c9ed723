// Turns enter and leave events into a trial's trace, call tree and call counts, for every trace format.
#pragma once

#include <array>

#include "importers/common/event_catalog.hpp"
#include "schema/limits.hpp"
#include "schema/trace/trace_writer.hpp"
#include "schema/trial.hpp"

namespace perfvault {

/// Holds what a trial's threads share. Play them one after another, each through a ThreadBuilder.
class TraceBuilder {
 public:
  static constexpr MetricIndex time_metric = 0;

  /// Gives `trial`, which has no metric or event yet, the metric `time`, in the unit of the events' times.
  explicit TraceBuilder(Trial& trial, double units_per_second = 1e9);

  Trial& trial() { return trial_; }
  EventCatalog& catalog() { return catalog_; }
  /// A further metric that adds up, such as a hardware counter.
  MetricIndex add_metric(Metric metric);

  /// The same as `catalog().frame`, and quicker.
  EventIndex path(EventIndex parent, EventIndex region) {
    RecentPath& recent = recent_paths_[(parent * 31 + region) % recent_paths_.size()];
    if (recent.parent != parent || recent.region != region)
      recent = {parent, region, catalog_.frame(parent, region)};
    return recent.path;
  }

  /// These add up what the thread at hand did in a path or an overlay. Count a call before charging it.
  void count_call(EventIndex event, EventIndex caller = no_event) {
    if (event >= tallies_.size()) tallies_.resize(event + 1);
    if (tallies_[event].calls++ == 0) used_.push_back(event);
    if (caller != no_event) ++tallies_[caller].calls_made;
  }
  void charge_time(EventIndex event, double time) { tallies_[event].time += time; }
  void charge(EventIndex event, MetricIndex metric, double amount);
  /// Moves those sums into the thread's cells.
  void end_thread(ThreadIndex thread);

  /// Call it once, after the last thread. It derives the inclusive values and the regions' columns.
  void finish();

 private:
  struct PathTotals {
    double time = 0, calls = 0, calls_made = 0;
  };
  struct RecentPath {
    EventIndex parent = no_event, region = no_event, path = no_event;
  };

  Trial& trial_;
  EventCatalog catalog_;
  std::array<RecentPath, 1024> recent_paths_;
  std::vector<PathTotals> tallies_;           // by event
  std::vector<std::vector<double>> amounts_;  // by metric, then event; empty for a metric that is not charged
  std::vector<EventIndex> used_;
};

/// One thread's stack. Time goes to the innermost open region, or nowhere. A time before the last one counts
/// as the last one. Each call starts a record of its own, even if it takes no time.
///
/// By default, times are nanoseconds and go to the trial's trace. A format with another clock gives `Records`
/// that convert them, with `add(Time start, EventIndex)` and `finish(Time end)`.
template <class Time = std::int64_t, class Records = TraceWriter>
class ThreadBuilder {
 public:
  ThreadBuilder(TraceBuilder& trace, ThreadIndex thread)
      : ThreadBuilder(trace, thread, Records(*trace.trial().blocks, thread)) {}
  ThreadBuilder(TraceBuilder& trace, ThreadIndex thread, Records records)
      : trace_(trace), thread_(thread), records_(std::move(records)) {}

  /// The open paths, outermost first.
  const std::vector<EventIndex>& stack() const { return stack_; }
  /// The path that runs now, or `no_event`.
  EventIndex top() const { return stack_.empty() ? background_ : stack_.back(); }

  /// Returns the call's path. Without `own_record`, it is a state that may be set over and over: it has no
  /// record if it takes no time, and joins the one before if that is of the same path.
  EventIndex enter(Time time, EventIndex region, bool own_record = true) {
    advance(time);
    const EventIndex caller = stack_.empty() ? no_event : stack_.back();
    const EventIndex path = trace_.path(caller, region);
    trace_.count_call(path, caller);
    stack_.push_back(path);
    limits::nesting.check(stack_.size());
    starts_call_ = own_record;
    return path;
  }

  /// Closes the innermost region. Returns false if none is open.
  bool leave(Time time) {
    advance(time);
    if (stack_.empty()) return false;
    stack_.pop_back();
    return true;
  }

  /// Closes all but the outermost `depth` regions.
  void leave_to(Time time, std::size_t depth) {
    advance(time);
    if (depth < stack_.size()) stack_.resize(depth);
  }

  /// From `time` on, `region` runs whenever no other is open. It is not their caller.
  void set_background(Time time, EventIndex region) {
    advance(time);
    background_ = trace_.path(no_event, region);
    trace_.count_call(background_);
  }

  /// Charges the path that runs now, if any, with the rise of a metric from `add_metric`.
  void charge(MetricIndex metric, double amount) {
    if (top() != no_event) trace_.charge(top(), metric, amount);
  }

  /// Call it once. Regions that are still open end at `end`.
  void finish(Time end) {
    advance(end);
    records_.finish(now_);
    trace_.end_thread(thread_);
  }

 private:
  /// Ends the interval of the path on top.
  void advance(Time time) {
    if (!started_) now_ = time;
    started_ = true;
    if (time <= now_ && !starts_call_) return;
    const EventIndex path = top();
    if (starts_call_ || recorded_ != path) records_.add(now_, path);
    recorded_ = path;
    starts_call_ = false;
    if (time <= now_) return;
    if (path != no_event) trace_.charge_time(path, static_cast<double>(time - now_));
    now_ = time;
  }

  TraceBuilder& trace_;
  ThreadIndex thread_;
  Records records_;
  std::vector<EventIndex> stack_;
  EventIndex background_ = no_event;
  std::optional<EventIndex> recorded_;  // in the last record
  Time now_{};
  bool started_ = false;
  bool starts_call_ = false;  // the path on top was entered at `now_`
};

}  // namespace perfvault
