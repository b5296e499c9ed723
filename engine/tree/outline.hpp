#pragma once

#include <fmt/core.h>

#include "engine/tree/cost_tree.hpp"

namespace perfvault {

/// Draws the lines of the tree. An only child steps in by one column, which keeps long chains narrow.
class Outline {
 public:
  explicit Outline(const std::vector<CostNode>& nodes) : children_(nodes.size()), is_last_(nodes.size()) {
    for (std::size_t index = nodes.size(); index-- > 0;) {
      if (nodes[index].parent != no_node) is_last_[index] = children_[nodes[index].parent]++ == 0;
    }
  }

  /// For each node in turn: its label, after the lines that lead to it.
  std::string line(const CostTree& tree, std::size_t index) {
    const CostNode& node = tree.nodes[index];
    return fmt::format("{}{}{}{}", prefix(index, node), node.estimated ? "~" : "", tree.code(node).label,
                       node.role == PathRole::inlined ? " (inlined)" : "");
  }

 private:
  std::string prefix(std::size_t index, const CostNode& node) {
    margins_.resize(node.depth);
    if (node.parent == no_node) {
      margins_.push_back({});
      return {};
    }
    Margin margin = margins_.back();
    const bool only_child = children_[node.parent] == 1;
    if (margin.columns >= widest) {
      margins_.push_back(margin);
      return fmt::format("{}[{}] ", margin.text, node.depth);
    }
    std::string text = margin.text + (only_child ? "└" : is_last_[index] ? "└ " : "├ ");
    margin.text += only_child ? " " : is_last_[index] ? "  " : "│ ";
    margin.columns += only_child ? 1 : 2;
    margins_.push_back(std::move(margin));
    return text;
  }

  struct Margin {
    std::string text;
    std::size_t columns = 0;
  };
  /// Beyond this, a node shows its depth as a number.
  static constexpr std::size_t widest = 32;
  std::vector<std::uint32_t> children_;
  std::vector<bool> is_last_;
  std::vector<Margin> margins_;  // of the children of the latest node and of its ancestors
};

inline constexpr const char* note_on_estimates =
    "Rows marked ~ are estimates: the source keeps only the last names of each call path, so the callees "
    "of a function were split among its callers in proportion.";

}  // namespace perfvault
