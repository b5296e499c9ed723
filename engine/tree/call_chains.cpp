#include "engine/tree/call_chains.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace perfvault {
namespace {

/// Sums of the same timers' values agree to this fraction, even after a trip through text.
constexpr double rounding = 1e-6;

Junction junction_of(EventIndex path) { return path == no_event ? no_junction : path + 1; }

std::uint64_t chain_key(EventIndex parent, EventIndex region) { return std::uint64_t{parent} << 32 | region; }

Call measured_call(EventIndex event, Junction from, Junction to, const EventSums& sums) {
  return {.event = event,
          .from = from,
          .to = to,
          .exclusive = sums.exclusive,
          .measured_inclusive = sums.inclusive,
          .calls = sums.calls};
}

double callee_cost(const Call& call) {
  const double cost = call.measured_inclusive - call.exclusive;
  return cost > rounding * call.measured_inclusive ? cost : 0;
}

/// Ends each call that closes a cycle, and returns the junctions, callees before their callers.
std::vector<Junction> cut_cycles(CallGraph& graph, std::vector<bool>& in_cycle) {
  enum class Visit : std::uint8_t { never, open, done };
  std::vector<Visit> visits(graph.outgoing.size());
  std::vector<Junction> finished;
  std::vector<std::pair<Junction, std::size_t>> open;
  for (Junction start = top_junction; start < visits.size(); ++start) {
    if (visits[start] == Visit::never) open.emplace_back(start, 0);
    while (!open.empty()) {
      const Junction junction = open.back().first;
      visits[junction] = Visit::open;
      if (open.back().second == graph.outgoing[junction].size()) {
        visits[junction] = Visit::done;
        finished.push_back(junction);
        open.pop_back();
        continue;
      }
      Call& call = graph.calls[graph.outgoing[junction][open.back().second++]];
      if (call.to == no_junction) continue;
      if (visits[call.to] == Visit::never) open.emplace_back(call.to, 0);
      if (visits[call.to] == Visit::open) in_cycle[std::exchange(call.to, no_junction)] = true;
    }
  }
  return finished;
}

/// Splits what follows a junction among the calls that lead to it, by what each spent in its callees.
void apportion(CallGraph& graph, Junction junction, bool in_cycle) {
  double below = 0;
  for (const std::uint32_t index : graph.outgoing[junction]) below += graph.calls[index].inclusive;
  const std::vector<std::uint32_t>& callers = graph.incoming[junction];
  double weights = 0;
  std::size_t contributors = 0;
  for (const std::uint32_t index : callers) {
    weights += callee_cost(graph.calls[index]);
    if (callee_cost(graph.calls[index]) > 0) ++contributors;
  }
  for (const std::uint32_t index : callers) {
    Call& call = graph.calls[index];
    call.share = weights > 0 ? callee_cost(call) / weights : 1 / static_cast<double>(callers.size());
    call.shared = in_cycle || (weights > 0 ? contributors : callers.size()) > 1;
    call.inclusive += call.share * below;
  }
}

}  // namespace

Chains::Chains(const std::vector<Event>& events) : lengths_(events.size()), tails_(events.size(), no_event) {
  for (EventIndex index = 0; index < events.size(); ++index) {
    if (events[index].is_frame())
      children_.emplace(chain_key(events[index].parent, events[index].region), index);
  }
  for (EventIndex index = 0; index < events.size(); ++index) {
    const Event& path = events[index];
    if (!path.is_frame()) continue;
    lengths_[index] = path.parent == no_event ? 1 : lengths_[path.parent] + 1;
    longest_ = std::max(longest_, lengths_[index]);
    if (lengths_[index] == 2) tails_[index] = child(no_event, path.region);
    if (lengths_[index] > 2 && tails_[path.parent] != no_event)
      tails_[index] = child(tails_[path.parent], path.region);
  }
}

Junction Chains::after_root(EventIndex region) const { return junction_of(child(no_event, region)); }

Junction Chains::after(EventIndex path) const {
  return junction_of(lengths_[path] < longest_ ? path : tails_[path]);
}

EventIndex Chains::child(EventIndex parent, EventIndex region) const {
  const auto found = children_.find(chain_key(parent, region));
  return found == children_.end() ? no_event : found->second;
}

std::vector<Call> measured_calls(const std::vector<Event>& events, const std::vector<EventSums>& sums,
                                 const Chains& chains) {
  std::vector<Call> calls;
  std::vector<EventSums> rest = sums;
  std::vector<bool> called(events.size());
  for (EventIndex index = 0; index < events.size(); ++index) {
    const Event& path = events[index];
    if (!path.is_frame() || path.parent == no_event || !sums[index].present) continue;
    calls.push_back(measured_call(index, junction_of(path.parent), chains.after(index), sums[index]));
    called[path.region] = true;
    rest[path.region].exclusive -= sums[index].exclusive;
    rest[path.region].inclusive -= sums[index].inclusive;
    rest[path.region].calls -= sums[index].calls;
  }
  for (EventIndex index = 0; index < events.size(); ++index) {
    if (events[index].kind != EventKind::region || !sums[index].present) continue;
    EventSums& root = rest[index];
    const bool has_rest = root.exclusive > rounding * sums[index].exclusive ||
                          root.inclusive > rounding * sums[index].inclusive;
    if (called[index] && !has_rest) continue;
    if (called[index]) {
      root.exclusive = std::max(root.exclusive, 0.0);
      root.inclusive = std::max(root.inclusive, root.exclusive);  // the chains of a recursion overlap
    }
    calls.push_back(measured_call(index, top_junction, chains.after_root(index), root));
  }
  return calls;
}

CallGraph graph_of_chains(const std::vector<Event>& events, const std::vector<EventSums>& sums) {
  const Chains chains(events);
  const std::size_t junctions = events.size() + 1;
  CallGraph graph{.calls = measured_calls(events, sums, chains),
                  .known_callers = std::max<std::size_t>(chains.longest(), 1) - 1};
  graph.link(junctions);
  // The costliest call first, so that a cycle is entered where most of the run entered it.
  for (std::vector<std::uint32_t>& calls : graph.outgoing) {
    std::stable_sort(calls.begin(), calls.end(), [&](std::uint32_t one, std::uint32_t other) {
      return callee_cost(graph.calls[one]) > callee_cost(graph.calls[other]);
    });
  }
  std::vector<bool> in_cycle(junctions);
  const std::vector<Junction> order = cut_cycles(graph, in_cycle);

  graph.link(junctions);
  for (Call& call : graph.calls) {
    call.inclusive = call.exclusive;
    if (graph.incoming[call.from].empty()) call.from = top_junction;  // its callers' chains are missing
  }
  graph.link(junctions);
  for (const Junction junction : order) apportion(graph, junction, in_cycle[junction]);
  return graph;
}

}  // namespace perfvault
