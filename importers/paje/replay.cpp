#include "importers/paje/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "importers/common/trace_builder.hpp"
#include "schema/base/text.hpp"
#include "schema/rules/mpi_functions.hpp"

namespace perfvault::paje {
namespace {

/// The regions of states, made on first use.
class StateRegions {
 public:
  struct Entry {
    EventIndex region = no_event;
    bool is_runtime_state =
        false;  // StarPU's own are not calls: it sets them over and over, often for no time
    bool communicates = false;
  };

  StateRegions(const Contents& contents, Producer producer, TraceBuilder& builder)
      : contents_(contents), producer_(producer), builder_(builder), entries_(contents.types.size()) {}

  const Entry& of(Index type, Index value) {
    entries_[type].resize(contents_.types[type].values.size());
    Entry& entry = entries_[type][value];
    if (entry.region != no_event) return entry;
    entry.region = builder_.catalog().add(describe(type, value));
    const Event& region = builder_.trial().events[entry.region];
    entry.is_runtime_state = producer_ == Producer::starpu && region.activity != Activity::working;
    entry.communicates =
        region.activity == Activity::communication || !mpi_function(region.short_name).empty();
    return entry;
  }

  EventIndex driver_overlay(Index type, Index value) {
    return builder_.catalog().add(
        {.kind = EventKind::overlay, .name = "driver thread: " + describe(type, value).name});
  }

 private:
  Event describe(Index type, Index value) const {
    return state_region(contents_.types[type], contents_.types[type].values[value], producer_);
  }

  const Contents& contents_;
  Producer producer_;
  TraceBuilder& builder_;
  std::vector<std::vector<Entry>> entries_;  // by type, then value
};

/// Writes one thread's records in whole nanoseconds.
class RoundedRecords {
 public:
  RoundedRecords(BlockSpool& spool, ThreadIndex thread, TimeScale scale)
      : writer_(spool, thread), scale_(scale) {}

  void add(double start, EventIndex event) {
    last_ns_ = round(start, event);
    writer_.add(last_ns_, event);
    last_event_ = event;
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
    double& ending = last_event_ == no_event ? unused : excess_ns_[last_event_];
    double& starting = next == no_event ? unused : excess_ns_[next];
    rounded =
        std::clamp(std::nearbyint(exact + (starting - ending) / 2), std::floor(exact), std::ceil(exact));
    rounded = std::max(rounded, static_cast<double>(last_ns_));
    ending += rounded - exact;
    starting -= rounded - exact;
    return static_cast<std::int64_t>(rounded);
  }

  TraceWriter writer_;
  TimeScale scale_;
  std::unordered_map<EventIndex, double>
      excess_ns_;  // by how much an event's records are longer than its time
  std::int64_t last_ns_ = INT64_MIN;
  EventIndex last_event_ = no_event;
};

class Replay {
 public:
  Replay(const Contents& contents, Producer producer, TimeScale scale, TraceBuilder& builder)
      : contents_(contents),
        producer_(producer),
        scale_(scale),
        builder_(builder),
        trial_(builder.trial()),
        regions_(contents, producer, builder) {}

  std::vector<Call> add_lane(const Lane& lane, ThreadIndex thread) {
    const Container& container = contents_.containers[lane.container];
    const double end = container.destroyed_at.value_or(contents_.end);
    if (lane.states != nullptr) play(*lane.states, thread, container.created_at, end);
    if (lane.driver_states != nullptr) tally_driver(*lane.driver_states, thread, end);
    return std::exchange(calls_, {});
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
  using Player = ThreadBuilder<double, RoundedRecords>;

  void warn(std::string message) { trial_.notes.push_back({Severity::warning, std::move(message)}); }

  /// From 1.3, StarPU sets each task twice at one time: plainly, then with its details.
  bool repeats_task(const StateChange& change, const StateChange& before) const {
    return producer_ == Producer::starpu && change.detailed && !before.detailed &&
           change.time == before.time && change.value == before.value && change.kind == Kind::set_state &&
           before.kind == Kind::set_state;
  }

  void enter(Player& player, double time, const StateRegions::Entry& state) {
    const EventIndex path = player.enter(time, state.region, !state.is_runtime_state);
    if (call_depth_ > 0 || !state.communicates || contents_.arrows.empty()) return;
    call_depth_ = player.stack().size();
    calls_.push_back({.path = path, .start = time, .first_change = change_});
  }

  void leave_to(Player& player, double time, std::size_t depth) {
    player.leave_to(time, depth);
    if (depth >= call_depth_) return;
    call_depth_ = 0;
    calls_.back().end = time;
    calls_.back().last_change = change_;
  }

  void apply(Player& player, const StateChange& change, Index type) {
    const std::vector<EventIndex>& stack = player.stack();
    if (change.kind == Kind::push_state) {
      enter(player, change.time, regions_.of(type, change.value));
    } else if (change.kind == Kind::set_state) {
      const StateRegions::Entry& state = regions_.of(type, change.value);
      const bool goes_on =
          state.is_runtime_state && !stack.empty() && trial_.events[stack.front()].region == state.region;
      leave_to(player, change.time, goes_on ? 1 : 0);
      if (!goes_on) enter(player, change.time, state);
    } else {
      if (change.kind == Kind::pop_state && stack.empty()) ++empty_pops_;
      leave_to(player, change.time, change.kind == Kind::reset_state || stack.empty() ? 0 : stack.size() - 1);
    }
  }

  void play(const Stack& states, ThreadIndex thread, double created, double end) {
    Player player(builder_, thread, RoundedRecords(*trial_.blocks, thread, scale_));
    if (computes_between_states(contents_.types[states.type])) {
      player.set_background(std::min({states.changes.front().time, created, end}),
                            builder_.catalog().region("<outside MPI>"));
    }
    for (change_ = 0; change_ < states.changes.size(); ++change_) {
      const StateChange& change = states.changes[change_];
      if (change.time > end) {
        ++late_changes_;
      } else if (change_ == 0 || !repeats_task(change, states.changes[change_ - 1])) {
        apply(player, change, states.type);
      }
    }
    leave_to(player, end, 0);
    player.finish(end);
  }

  /// A driver's states run beside its worker's, so they are an overlay: time on top of the stack only.
  void tally_driver(const Stack& states, ThreadIndex thread, double end) {
    std::vector<EventIndex> overlays(contents_.types[states.type].values.size(), no_event);
    std::vector<EventIndex> stack;
    double now = 0;
    for (const StateChange& change : states.changes) {
      if (change.time > end) break;
      if (!stack.empty()) builder_.charge_time(stack.back(), change.time - now);
      now = change.time;
      if (change.kind == Kind::set_state || change.kind == Kind::reset_state) stack.clear();
      if (change.kind == Kind::pop_state && !stack.empty()) stack.pop_back();
      if (change.kind != Kind::set_state && change.kind != Kind::push_state) continue;
      EventIndex& overlay = overlays[change.value];
      if (overlay == no_event) overlay = regions_.driver_overlay(states.type, change.value);
      stack.push_back(overlay);
      builder_.count_call(overlay);
    }
    if (!stack.empty()) builder_.charge_time(stack.back(), end - now);
    builder_.end_thread(thread);
  }

  const Contents& contents_;
  Producer producer_;
  TimeScale scale_;
  TraceBuilder& builder_;
  Trial& trial_;
  StateRegions regions_;
  std::size_t empty_pops_ = 0;
  std::size_t late_changes_ = 0;

  // Of the lane at hand.
  std::size_t change_ = 0;
  std::vector<Call> calls_;
  std::size_t call_depth_ = 0;  // of the last call on the stack, from 1, while it is open
};

}  // namespace

std::vector<std::vector<Call>> replay_lanes(const Contents& contents, Producer producer,
                                            const std::vector<Lane>& lanes, TimeScale scale, Trial& trial) {
  TraceBuilder builder(trial, scale.units_per_second);
  Replay replay(contents, producer, scale, builder);
  std::vector<std::vector<Call>> calls(lanes.size());
  for (ThreadIndex thread = 0; thread < lanes.size(); ++thread)
    calls[thread] = replay.add_lane(lanes[thread], thread);
  replay.add_notes();
  builder.finish();
  return calls;
}

}  // namespace perfvault::paje
