#include "importers/paje/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "importers/common/derive_regions.hpp"
#include "importers/common/event_catalog.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"
#include "schema/trace/trace_writer.hpp"

namespace perfvault::paje {
namespace {

/// What one thread did in one path.
struct PathTotals {
  double time = 0;  // on top of the stack
  double calls = 0;
  double calls_made = 0;
  double rounding_ns = 0;  // by how much its trace records are longer than `time`
};

/// The events of states and of stacks of them, made on first use.
class StateEvents {
 public:
  StateEvents(const Contents& contents, Producer producer, std::vector<Event>& events)
      : contents_(contents), producer_(producer), catalog_(events), outermost_(contents.types.size()) {}

  EventIndex path(EventIndex parent, Index type, Index value) {
    if (parent != no_event) return catalog_.frame(parent, region(type, value));
    EventIndex& path = entry(type, value).path;
    if (path == no_event) path = catalog_.frame(no_event, region(type, value));
    return path;
  }

  EventIndex outside_mpi() { return catalog_.frame(no_event, catalog_.region("<outside MPI>")); }

  EventIndex driver_overlay(Index type, Index value) {
    return catalog_.add({.kind = EventKind::overlay, .name = "driver thread: " + describe(type, value).name});
  }

 private:
  struct Entry {
    EventIndex region = no_event;
    EventIndex path = no_event;
  };

  Event describe(Index type, Index value) const {
    return state_region(contents_.types[type], contents_.types[type].values[value], producer_);
  }
  Entry& entry(Index type, Index value) {
    outermost_[type].resize(contents_.types[type].values.size());
    return outermost_[type][value];
  }
  EventIndex region(Index type, Index value) {
    EventIndex& region = entry(type, value).region;
    if (region == no_event) region = catalog_.add(describe(type, value));
    return region;
  }

  const Contents& contents_;
  Producer producer_;
  EventCatalog catalog_;
  std::vector<std::vector<Entry>> outermost_;  // by type, then value
};

/// Writes one thread's intervals, which follow each other without gaps, as records in whole nanoseconds.
class IntervalWriter {
 public:
  IntervalWriter(BlockSpool& spool, ThreadIndex thread, TimeScale scale, std::vector<PathTotals>& tallies)
      : writer_(spool, thread), scale_(scale), tallies_(tallies) {}

  /// An interval that only goes on with the last one's event joins that record, unless it is a new call.
  void add(double start, EventIndex event, bool new_call) {
    if (started_ && event == last_event_ && !new_call) return;
    last_ns_ = round(start, event);
    writer_.add(last_ns_, event);
    last_event_ = event;
    started_ = true;
  }

  void finish(double end) { writer_.finish(std::max(last_ns_, scale_.ns(end))); }

 private:
  /// StarPU's corrected MPI clocks are finer than a nanosecond. Rounding each boundary to the nearest one
  /// would let the sums drift, so it goes down or up, whichever evens out the errors of the two events.
  std::int64_t round(double time, EventIndex next) {
    const double exact = scale_.exact_ns(time);
    double rounded = std::nearbyint(exact);
    if (std::abs(rounded - exact) < 1e-3) return std::max(last_ns_, static_cast<std::int64_t>(rounded));
    double unused = 0;
    double& ending = last_event_ == no_event ? unused : tallies_[last_event_].rounding_ns;
    double& starting = next == no_event ? unused : tallies_[next].rounding_ns;
    rounded =
        std::clamp(std::nearbyint(exact + (starting - ending) / 2), std::floor(exact), std::ceil(exact));
    rounded = std::max(rounded, static_cast<double>(last_ns_));
    ending += rounded - exact;
    starting -= rounded - exact;
    return static_cast<std::int64_t>(rounded);
  }

  TraceWriter writer_;
  TimeScale scale_;
  std::vector<PathTotals>& tallies_;
  std::int64_t last_ns_ = INT64_MIN;
  EventIndex last_event_ = no_event;
  bool started_ = false;
};

class Replay {
 public:
  Replay(const Contents& contents, Producer producer, TimeScale scale, Trial& trial)
      : contents_(contents),
        producer_(producer),
        scale_(scale),
        trial_(trial),
        events_(contents, producer, trial.events) {}

  void add_lane(const Lane& lane, ThreadIndex thread) {
    const Container& container = contents_.containers[lane.container];
    const double end = container.destroyed_at.value_or(contents_.end);
    if (lane.states != nullptr) play(*lane.states, thread, container.created_at, end);
    if (lane.driver_states != nullptr) tally_driver(*lane.driver_states, end);
    file_tallies(thread);
  }

  void add_notes() {
    if (empty_pops_ > 0) {
      warn(fmt::format("Skipped {} of a state where none was open.", counted(empty_pops_, "pop")));
    }
    if (late_changes_ > 0) {
      warn(
          fmt::format("Skipped {} dated after the container's end.", counted(late_changes_, "state change")));
    }
  }

 private:
  void warn(std::string message) { trial_.notes.push_back({Severity::warning, std::move(message)}); }
  EventIndex top() const { return stack_.empty() ? beneath_ : stack_.back(); }

  void count_call(EventIndex event) {
    if (event >= tallies_.size()) tallies_.resize(event + 1);
    if (tallies_[event].calls++ == 0) used_.push_back(event);
  }

  /// Ends the interval of the state on top.
  void advance(double time) {
    if (time <= now_ && !new_call_) return;
    if (top() != no_event) tallies_[top()].time += time - now_;
    writer_->add(now_, top(), new_call_);
    now_ = time;
    new_call_ = false;
  }

  /// StarPU's own states are not calls: it sets them over and over, often for no time at all.
  bool is_runtime_state(EventIndex path) const {
    return producer_ == Producer::starpu && named(trial_.events, path).activity != Activity::working;
  }

  void push(EventIndex path) {
    if (!stack_.empty()) ++tallies_[stack_.back()].calls_made;
    stack_.push_back(path);
    limits::nesting.check(stack_.size());
    count_call(path);
    new_call_ = !is_runtime_state(path);
  }

  /// From 1.3, StarPU sets each task twice at one time: plainly, then with its details.
  bool repeats_task(const StateChange& change, const StateChange& before) const {
    return producer_ == Producer::starpu && change.detailed && !before.detailed &&
           change.time == before.time && change.value == before.value && change.kind == Kind::set_state &&
           before.kind == Kind::set_state;
  }

  void apply(const StateChange& change, Index type) {
    if (change.kind == Kind::push_state) {
      push(events_.path(stack_.empty() ? no_event : stack_.back(), type, change.value));
    } else if (change.kind == Kind::set_state) {
      const EventIndex path = events_.path(no_event, type, change.value);
      const bool goes_on = !stack_.empty() && stack_.front() == path && is_runtime_state(path);
      stack_.resize(goes_on ? 1 : 0);
      if (!goes_on) push(path);
    } else if (change.kind == Kind::reset_state) {
      stack_.clear();
    } else if (stack_.empty()) {
      ++empty_pops_;
    } else {
      stack_.pop_back();
    }
  }

  void play(const Stack& states, ThreadIndex thread, double created, double end) {
    writer_.emplace(*trial_.blocks, thread, scale_, tallies_);
    now_ = std::min(states.changes.front().time, end);
    if (computes_between_states(contents_.types[states.type])) {
      now_ = std::min(now_, created);
      beneath_ = events_.outside_mpi();
      count_call(beneath_);
    }
    const StateChange* before = nullptr;
    for (const StateChange& change : states.changes) {
      if (change.time > end) {
        ++late_changes_;
      } else if (before == nullptr || !repeats_task(change, *before)) {
        advance(change.time);
        apply(change, states.type);
      }
      before = &change;
    }
    advance(end);
    writer_->finish(end);
    stack_.clear();
    beneath_ = no_event;
  }

  /// A driver's states run beside its worker's, so they are an overlay: time on top of the stack only.
  void tally_driver(const Stack& states, double end) {
    std::vector<EventIndex> overlays(contents_.types[states.type].values.size(), no_event);
    std::vector<EventIndex> stack;
    double now = 0;
    for (const StateChange& change : states.changes) {
      if (change.time > end) break;
      if (!stack.empty()) tallies_[stack.back()].time += change.time - now;
      now = change.time;
      if (change.kind == Kind::set_state || change.kind == Kind::reset_state) stack.clear();
      if (change.kind == Kind::pop_state && !stack.empty()) stack.pop_back();
      if (change.kind != Kind::set_state && change.kind != Kind::push_state) continue;
      EventIndex& overlay = overlays[change.value];
      if (overlay == no_event) overlay = events_.driver_overlay(states.type, change.value);
      stack.push_back(overlay);
      count_call(overlay);
    }
    if (!stack.empty()) tallies_[stack.back()].time += end - now;
  }

  void file_tallies(ThreadIndex thread) {
    for (const EventIndex event : used_) {
      const PathTotals tally = std::exchange(tallies_[event], {});
      trial_.metrics.front().cells[event].add(thread, tally.time, tally.time);
      trial_.calls[event].add(thread, tally.calls, tally.calls_made);
    }
    used_.clear();
  }

  const Contents& contents_;
  Producer producer_;
  TimeScale scale_;
  Trial& trial_;
  StateEvents events_;
  std::size_t empty_pops_ = 0;
  std::size_t late_changes_ = 0;

  // Of the lane at hand.
  std::optional<IntervalWriter> writer_;
  std::vector<PathTotals> tallies_;  // by event
  std::vector<EventIndex> used_;
  std::vector<EventIndex> stack_;
  EventIndex beneath_ = no_event;  // what an empty stack stands for
  double now_ = 0;
  bool new_call_ = false;  // the state on top began at `now_`, and has a record even if it ends there
};

}  // namespace

void replay_lanes(const Contents& contents, Producer producer, const std::vector<Lane>& lanes,
                  TimeScale scale, Trial& trial) {
  trial.call_tree = CallTree::complete;
  trial.metrics.push_back({.metric = {.name = "time",
                                      .unit = "s",
                                      .stored_per_unit = scale.units_per_second,
                                      .clock = Clock::wall,
                                      .description = "Time in a state of the trace"}});
  Replay replay(contents, producer, scale, trial);
  for (ThreadIndex thread = 0; thread < lanes.size(); ++thread) replay.add_lane(lanes[thread], thread);
  replay.add_notes();
  derive_inclusive_paths(trial, trial.metrics.front().cells);
  derive_regions(trial);
}

}  // namespace perfvault::paje
