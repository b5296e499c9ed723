#include "engine/tree/call_graph.hpp"

#include <cmath>
#include <map>
#include <tuple>

namespace perfvault {
namespace {

bool is_shown(const Event& path, Detail detail) {
  return path.is_frame() || detail == Detail::lines ||
         (detail == Detail::loops && path.role == PathRole::loop);
}

}  // namespace

void CallGraph::link(std::size_t junctions) {
  outgoing.assign(junctions, {});
  incoming.assign(junctions, {});
  for (std::uint32_t index = 0; index < calls.size(); ++index) {
    outgoing[calls[index].from].push_back(index);
    if (calls[index].to != no_junction) incoming[calls[index].to].push_back(index);
  }
}

std::vector<EventIndex> fold_paths(const std::vector<Event>& events, Detail detail) {
  using Key = std::tuple<EventIndex, PathRole, std::int64_t, std::string_view>;
  std::map<Key, EventIndex> firsts;
  std::vector<EventIndex> folded(events.size(), no_event);
  for (EventIndex index = 0; index < events.size(); ++index) {
    const Event& path = events[index];
    if (path.kind != EventKind::path) continue;
    const EventIndex parent = path.parent == no_event ? no_event : folded[path.parent];
    if (is_shown(path, detail) || parent == no_event) {
      const Key key = path.is_frame() ? Key{parent, path.role, path.region, {}}
                                      : Key{parent, path.role, path.line, path.file};
      folded[index] = firsts.try_emplace(key, index).first->second;
    } else {
      folded[index] = parent;
    }
  }
  return folded;
}

CallGraph graph_of_tree(const std::vector<Event>& events, const std::vector<EventSums>& sums,
                        const std::vector<bool>& included, Detail detail) {
  const std::vector<EventIndex> folded = fold_paths(events, detail);
  CallGraph graph{.known_callers = SIZE_MAX};
  std::vector<Junction> junctions(events.size());  // one more than the index of the call that leads there
  std::vector<Junction> junctions_of_folded(events.size());
  for (EventIndex index = 0; index < events.size(); ++index) {
    if (folded[index] == no_event || !included[index]) continue;
    const EventIndex parent = events[index].parent;
    const Junction from = parent == no_event ? top_junction : junctions[parent];
    Junction& shown = junctions_of_folded[folded[index]];
    if (shown == top_junction) {
      shown = static_cast<Junction>(graph.calls.size() + 1);
      graph.calls.push_back({.event = folded[index], .from = from, .to = shown});
    }
    junctions[index] = shown;

    Call& call = graph.calls[junctions[index] - 1];
    call.exclusive += sums[index].exclusive;
    if (junctions[index] == from) continue;  // a part of its parent, whose inclusive value holds it
    call.inclusive += sums[index].inclusive;
    call.measured_inclusive = call.inclusive;
    if (!std::isnan(sums[index].calls))
      call.calls = (std::isnan(call.calls) ? 0 : call.calls) + sums[index].calls;
  }
  graph.link(graph.calls.size() + 1);
  return graph;
}

}  // namespace perfvault
