// One tree for several, in which the contexts that have the same names from the root down are one node.
#pragma once

#include <map>
#include <tuple>
#include <unordered_map>

#include "engine/event_names.hpp"
#include "engine/tree/cost_tree.hpp"

namespace perfvault {

class JoinedContexts {
 public:
  /// Whether a call that was inlined is the same context as one that was not.
  enum class Roles : std::uint8_t { kept_apart, ignored };
  explicit JoinedContexts(Roles roles = Roles::kept_apart) : roles_(roles) {}

  /// Returns the place of each of its nodes.
  std::vector<std::uint32_t> add(const CostTree& run);

  /// As the last run that has each names it.
  const std::vector<Code>& codes() const { return codes_; }
  /// Each after its parent, with the sums of all that were added.
  const std::vector<CostNode>& nodes() const { return nodes_; }

 private:
  std::vector<std::uint32_t> add_codes(const std::vector<Code>& codes);
  std::uint32_t add_node(const CostNode& node);

  Roles roles_;
  MatchKeys keys_;
  std::vector<Code> codes_;
  std::vector<CostNode> nodes_;
  std::unordered_map<std::string, std::uint32_t> codes_by_key_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, PathRole>, std::uint32_t> children_;
};

}  // namespace perfvault
