// The bottom-up tree: a region's cost, split by who called it, and by who called them.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <set>

#include "engine/event_names.hpp"
#include "engine/tree/tree_builder.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// A part of the region's cost, which has been followed up to some call.
struct Share {
  double inclusive = 0;
  double exclusive = 0;
  double calls = 0;
  bool assumed = false;    // it was split where several calls lead to one junction
  bool estimated = false;  // it was not a measurement to begin with

  void add(const Share& other, double fraction) {
    inclusive += fraction * other.inclusive;
    exclusive += fraction * other.exclusive;
    calls += fraction * other.calls;
    assumed |= other.assumed;
    estimated |= other.estimated;
  }
};

using Shares = std::map<std::uint32_t, Share>;  // by call

/// For each path: whether a frame of `region` stands above it.
std::vector<bool> paths_within(const TreeBuilder& builder, EventIndex region) {
  const std::vector<Event>& events = builder.events();
  std::vector<bool> within(events.size());
  for (std::size_t index = 0; index < events.size(); ++index) {
    const EventIndex parent = events[index].parent;
    within[index] = parent != no_event &&
                    (within[parent] || (events[parent].region == region && builder.includes(parent)));
  }
  return within;
}

/// Chains do not say under which outermost call a recursion ran: its cost goes by what each spent in callees.
void spread(const Share& recursion, Shares& outermost) {
  double weights = 0;
  for (const auto& [call, share] : outermost) weights += share.inclusive - share.exclusive;
  if (!(weights > 0)) return;
  for (auto& [call, share] : outermost) {
    const double fraction = (share.inclusive - share.exclusive) / weights;
    share.add(recursion, fraction);
    share.estimated = fraction > 0 && fraction < 1;
  }
}

/// The outermost calls of the region, each with the exclusive cost of the recursive calls within it.
Shares outermost_calls(TreeBuilder& builder, EventIndex region) {
  const std::vector<Event>& events = builder.events();
  const CallGraph& graph = builder.graph();
  const bool complete = builder.kind() == CallTree::complete;
  const std::vector<bool> within = paths_within(builder, region);
  std::vector<std::uint32_t> owners(graph.outgoing.size());  // by junction of a complete tree: the call above
  Shares outermost;
  Share recursion;
  std::set<std::string> recursive_callers;
  for (std::uint32_t index = 0; index < graph.calls.size(); ++index) {
    const Call& call = graph.calls[index];
    if (complete) owners[call.to] = within[call.event] ? owners[call.from] : index;
    if (region_of(events, call.event) != region) continue;
    if (within[call.event]) {
      (complete ? outermost[owners[call.to]] : recursion).add({0, call.exclusive, call.calls}, 1);
      recursive_callers.insert(events[events[events[call.event].parent].region].short_name);
    } else {
      outermost[index] = {call.measured_inclusive, call.exclusive, call.calls};
    }
  }
  if (recursive_callers.empty()) return outermost;
  if (!complete) spread(recursion, outermost);
  std::vector<std::string> names(recursive_callers.begin(), recursive_callers.end());
  names.resize(std::min<std::size_t>(names.size(), 5));
  builder.note(fmt::format(
      "{} is also called from within itself, by {}{}; those calls count for the outermost one.",
      events[region].short_name, join(names, ", "), recursive_callers.size() > 5 ? " and others" : ""));
  return outermost;
}

Share sum_of(const Shares& shares) {
  Share sum;
  for (const auto& [call, share] : shares) sum.add(share, 1);
  return sum;
}

/// One level up, by the calling region.
std::map<EventIndex, Shares> climb(const TreeBuilder& builder, const Shares& shares, std::size_t& steps) {
  const CallGraph& graph = builder.graph();
  std::map<EventIndex, Shares> by_caller;
  for (const auto& [call, share] : shares) {
    for (const std::uint32_t index : graph.incoming[graph.calls[call].from]) {
      const Call& caller = graph.calls[index];
      ++steps;
      if (caller.share == 0) continue;
      Share& above = by_caller[region_of(builder.events(), caller.event)][index];
      above.add(share, caller.share);
      above.assumed |= caller.shared;
    }
  }
  return by_caller;
}

void add_callers(TreeBuilder& builder, Shares outermost, double least) {
  // Every call of the region has a stack of its own, so a deep tree could take quadratic time.
  const std::size_t most_steps = 1'000'000 + 8 * builder.graph().calls.size();
  std::deque<std::pair<std::uint32_t, Shares>> waiting;
  waiting.emplace_back(0, std::move(outermost));
  for (std::size_t steps = 0; !waiting.empty() && steps < most_steps; waiting.pop_front()) {
    const std::uint32_t parent = waiting.front().first;
    const bool beyond_chains = builder.node(parent).depth >= builder.graph().known_callers;
    for (auto& [region, shares] : climb(builder, waiting.front().second, steps)) {
      const Share sum = sum_of(shares);
      if (sum.inclusive == 0 && sum.exclusive == 0 && !(sum.calls > 0)) continue;
      const std::uint32_t node = builder.add({.parent = parent,
                                              .estimated = sum.estimated || (sum.assumed && beyond_chains),
                                              .inclusive = sum.inclusive,
                                              .exclusive = sum.exclusive,
                                              .calls = std::round(sum.calls)},
                                             builder.graph().calls[shares.begin()->first].event);
      if (!(std::abs(sum.inclusive) < least)) waiting.emplace_back(node, std::move(shares));
    }
  }
  if (!waiting.empty()) {
    builder.note(fmt::format("The callers are too many to follow beyond level {}.",
                             builder.node(waiting.front().first).depth));
  }
}

}  // namespace

CostTree callers(TrialView& trial, const TreeOptions& options, std::string_view region, double least_share) {
  TreeBuilder builder(trial, options);
  builder.turn_bottom_up();
  const EventIndex root = find_region(builder.events(), region);
  const EventSums own = builder.sums_of_region(root);
  builder.add({.inclusive = own.inclusive, .exclusive = own.exclusive, .calls = own.calls}, root);

  Shares outermost = outermost_calls(builder, root);
  if (sum_of(outermost).inclusive > own.inclusive * (1 + 1e-5)) {
    builder.note(
        "These callers overlap: the region is part of a recursion that the chains are too short to show.");
  }
  if (builder.kind() == CallTree::phases)
    builder.note("These are the phases that it ran in, not its callers.");
  add_callers(builder, std::move(outermost), least_share * std::abs(own.inclusive));
  return builder.finish();
}

}  // namespace perfvault
