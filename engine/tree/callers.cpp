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

constexpr std::uint32_t no_call = UINT32_MAX;

/// For each call of a complete tree: the outermost call of its region that it lies in, or itself.
std::vector<std::uint32_t> owners_in_tree(const TreeBuilder& builder) {
  const CallGraph& graph = builder.graph();
  std::vector<std::uint32_t> owners(graph.calls.size(), no_call);
  std::map<EventIndex, std::uint32_t> open;  // by region
  std::vector<std::uint32_t> waiting = graph.outgoing[top_junction];
  while (!waiting.empty()) {
    const std::uint32_t index = waiting.back();
    const EventIndex region = region_of(builder.events(), graph.calls[index].event);
    if (owners[index] == no_call) {
      owners[index] = open.try_emplace(region, index).first->second;
      const std::vector<std::uint32_t>& callees = graph.outgoing[graph.calls[index].to];
      waiting.insert(waiting.end(), callees.begin(), callees.end());
    } else {
      if (owners[index] == index) open.erase(region);
      waiting.pop_back();
    }
  }
  return owners;
}

/// A chain may show that it lies in a call of its own region, but not in which: its owner is `no_call`.
std::vector<std::uint32_t> owners_in_chains(const TreeBuilder& builder) {
  const std::vector<Event>& events = builder.events();
  std::vector<std::uint32_t> owners;
  for (const Call& call : builder.graph().calls) {
    EventIndex above = events[call.event].parent;
    while (above != no_event && events[above].region != events[call.event].region)
      above = events[above].parent;
    owners.push_back(above == no_event ? static_cast<std::uint32_t>(owners.size()) : no_call);
  }
  return owners;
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

struct RegionCalls {
  Shares outermost;  // each with the exclusive cost of the recursive calls within it
  Share recursion;   // of chains, until it is spread
  std::set<std::string> recursive_callers;
};

/// Of the `wanted` region, or of all for `no_event`.
std::map<EventIndex, RegionCalls> calls_by_region(const TreeBuilder& builder, EventIndex wanted) {
  const std::vector<Event>& events = builder.events();
  const std::vector<std::uint32_t> owners =
      builder.kind() == CallTree::complete ? owners_in_tree(builder) : owners_in_chains(builder);
  std::map<EventIndex, RegionCalls> regions;
  for (std::uint32_t index = 0; index < owners.size(); ++index) {
    const Call& call = builder.graph().calls[index];
    const EventIndex region = region_of(events, call.event);
    if (wanted != no_event && region != wanted) continue;
    RegionCalls& found = regions[region];
    const bool is_outermost = owners[index] == index;
    (owners[index] == no_call ? found.recursion : found.outermost[owners[index]])
        .add({is_outermost ? call.measured_inclusive : 0, call.exclusive, call.calls}, 1);
    if (!is_outermost && wanted != no_event)
      found.recursive_callers.insert(events[events[events[call.event].parent].region].short_name);
  }
  for (auto& [region, found] : regions) {
    if (found.recursion.exclusive != 0 || found.recursion.calls > 0) spread(found.recursion, found.outermost);
  }
  return regions;
}

void note_recursion(TreeBuilder& builder, EventIndex region, const std::set<std::string>& callers) {
  if (callers.empty()) return;
  std::vector<std::string> names(callers.begin(), callers.end());
  names.resize(std::min<std::size_t>(names.size(), 5));
  builder.note(fmt::format(
      "{} is also called from within itself, by {}{}; those calls count for the outermost one.",
      builder.events()[region].short_name, join(names, ", "), callers.size() > 5 ? " and others" : ""));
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

/// The nodes whose callers are still to be added.
using Climbs = std::deque<std::pair<std::uint32_t, Shares>>;

void add_callers(TreeBuilder& builder, Climbs waiting, double least) {
  if (builder.kind() == CallTree::phases)
    builder.note("These are the phases that it ran in, not its callers.");
  // Every call of the region has a stack of its own, so a deep tree could take quadratic time.
  const std::size_t most_steps = 1'000'000 + 8 * builder.graph().calls.size();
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
      if (!(std::abs(builder.cost(node)) < least)) waiting.emplace_back(node, std::move(shares));
    }
  }
  if (!waiting.empty()) {
    builder.note(fmt::format("The callers are too many to follow beyond level {}.",
                             builder.node(waiting.front().first).depth));
  }
}

}  // namespace

void add_callers_of(TreeBuilder& builder, EventIndex region, double least_share) {
  builder.turn_bottom_up(false);
  const EventSums own = builder.sums_of_region(region);
  builder.add({.inclusive = own.inclusive, .exclusive = own.exclusive, .calls = own.calls}, region);

  RegionCalls found = std::move(calls_by_region(builder, region)[region]);
  note_recursion(builder, region, found.recursive_callers);
  if (sum_of(found.outermost).inclusive > own.inclusive * (1 + 1e-5)) {
    builder.note(
        "These callers overlap: the region is part of a recursion that the chains are too short to show.");
  }
  Climbs root;
  root.emplace_back(0, std::move(found.outermost));
  add_callers(builder, std::move(root), least_share * std::abs(own.inclusive));
}

CostTree callers(TrialView& trial, const TreeOptions& options, std::string_view region, double least_share) {
  TreeBuilder builder(trial, options);
  add_callers_of(builder, find_region(builder.events(), region), least_share);
  return builder.finish();
}

CostTree callers_of_all(TrialView& trial, const TreeOptions& options, double least_share) {
  TreeBuilder builder(trial, options);
  builder.turn_bottom_up(true);
  const double least = least_share * std::abs(builder.total());
  std::map<EventIndex, RegionCalls> calls = calls_by_region(builder, no_event);
  const std::vector<EventSums> sums = builder.sums_of_regions();
  Climbs roots;
  for (EventIndex region = 0; region < sums.size(); ++region) {
    const EventSums& own = sums[region];
    if (own.inclusive == 0 && own.exclusive == 0 && !(own.calls > 0)) continue;
    const std::uint32_t node =
        builder.add({.inclusive = own.inclusive, .exclusive = own.exclusive, .calls = own.calls}, region);
    if (!(std::abs(own.exclusive) < least)) roots.emplace_back(node, std::move(calls[region].outermost));
  }
  add_callers(builder, std::move(roots), least);
  return builder.finish();
}

}  // namespace perfvault
