#include "engine/tree/joined_contexts.hpp"

namespace perfvault {

std::vector<std::uint32_t> JoinedContexts::add(const CostTree& run) {
  const std::vector<std::uint32_t> codes = add_codes(run.codes);
  std::vector<std::uint32_t> places;
  places.reserve(run.nodes.size());
  for (CostNode node : run.nodes) {
    if (node.parent != no_node) node.parent = places[node.parent];
    node.code = codes[node.code];
    places.push_back(add_node(node));
  }
  return places;
}

std::vector<std::uint32_t> JoinedContexts::add_codes(const std::vector<Code>& codes) {
  keys_.add_trial(codes, [](const Code& code) { return &code.event; });
  std::vector<std::uint32_t> places;
  places.reserve(codes.size());
  std::vector<bool> is_named(codes_.size());  // by this run
  for (const Code& code : codes) {
    const std::string key = code.event.kind == EventKind::region ? keys_.of(code.event) : code.event.name;
    const std::uint32_t place = codes_by_key_.try_emplace(key, codes_.size()).first->second;
    if (place == codes_.size()) {
      codes_.push_back(code);
      is_named.push_back(true);
    } else if (!is_named[place]) {
      codes_[place] = code;
      is_named[place] = true;
    }
    places.push_back(place);
  }
  return places;
}

std::uint32_t JoinedContexts::add_node(const CostNode& node) {
  const PathRole role = roles_ == Roles::kept_apart ? node.role : PathRole::frame;
  const auto [entry, is_new] = children_.try_emplace({node.parent, node.code, role}, nodes_.size());
  if (is_new) {
    nodes_.push_back(node);
    return entry->second;
  }
  CostNode& sum = nodes_[entry->second];
  sum.inclusive += node.inclusive;
  sum.exclusive += node.exclusive;
  sum.calls += node.calls;
  sum.hidden += node.hidden;
  sum.estimated = sum.estimated || node.estimated;
  if (sum.event_id != node.event_id) sum.event_id.reset();
  return entry->second;
}

}  // namespace perfvault
