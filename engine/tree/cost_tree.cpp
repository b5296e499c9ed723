#include "engine/tree/cost_tree.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <queue>

#include "engine/tree/tree_builder.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// Stitched chains can unfold into exponentially many contexts. Estimates are followed only this far.
constexpr double least_estimate = 1e-5;
constexpr std::size_t most_estimates = 200'000;
/// TAU times a path and its timer apart, so roots may exceed the total a little without sharing any cost.
constexpr double most_overlap = 1e-3;

class Unfolder {
 public:
  explicit Unfolder(TreeBuilder& builder) : builder_(builder) {
    double roots = 0;
    for (const std::uint32_t index : builder.graph().outgoing[top_junction])
      roots += builder.graph().calls[index].measured_inclusive;
    roots_overlap_ = builder.kind() == CallTree::chains && roots > (1 + most_overlap) * builder.total();
    if (roots_overlap_) {
      builder.note(
          "Some calls have no call path. They are shown as roots, and are left out of their callers' "
          "inclusive cost.");
    }
  }

  void unfold() {
    add_children({.junction = top_junction, .node = no_node});
    while (!certain_.empty()) {
      const Branch branch = certain_.back();
      certain_.pop_back();
      add_children(branch);
    }
    const std::size_t most_nodes = builder_.size() + most_estimates;
    while (!assumed_.empty() && builder_.size() < most_nodes) {
      const Branch branch = assumed_.top();
      if (branch.cost < least_estimate * builder_.total()) break;
      assumed_.pop();
      add_children(branch);
    }
    if (!assumed_.empty() && builder_.size() >= most_nodes) {
      builder_.note(
          fmt::format("Estimates were not followed below contexts with {:.2g}% of the total or less.",
                      100 * assumed_.top().cost / builder_.total()));
    }
    for (; !assumed_.empty(); assumed_.pop()) {
      const Branch& branch = assumed_.top();
      builder_.hide(branch.node, builder_.node(branch.node).inclusive - builder_.node(branch.node).exclusive);
    }
  }

 private:
  /// A node whose children are still to be added: they take `share` of what follows `junction`.
  struct Branch {
    Junction junction;
    std::uint32_t node;
    double share = 1;
    bool assumed = false;
    double cost = 0;

    bool operator<(const Branch& other) const { return cost < other.cost; }
  };

  void add_children(const Branch& branch) {
    const CallGraph& graph = builder_.graph();
    for (const std::uint32_t index : graph.outgoing[branch.junction]) {
      const Call& call = graph.calls[index];
      if (call.measured_inclusive == 0 && call.inclusive == 0 && call.exclusive == 0 && !(call.calls > 0))
        continue;
      // A timer's callees stand beside it in its phase, so its inclusive value would count them twice.
      const bool in_phase = builder_.kind() == CallTree::phases && call.to == no_junction;
      const double inclusive = branch.assumed || in_phase || roots_overlap_ ? branch.share * call.inclusive
                                                                            : call.measured_inclusive;
      const std::uint32_t node = builder_.add({.parent = branch.node,
                                               .estimated = branch.assumed,
                                               .inclusive = inclusive,
                                               .exclusive = branch.share * call.exclusive,
                                               .calls = call.calls},
                                              call.event);
      if (call.to == no_junction || call.share == 0 || graph.outgoing[call.to].empty()) continue;
      const Branch next{call.to, node, branch.share * call.share, branch.assumed || call.shared,
                        cost_order(inclusive)};
      if (next.assumed) assumed_.push(next);
      if (!next.assumed) certain_.push_back(next);
    }
  }

  TreeBuilder& builder_;
  bool roots_overlap_ = false;
  std::vector<Branch> certain_;
  std::priority_queue<Branch> assumed_;
};

}  // namespace

CostTree CostTree::without_nodes() const {
  return {trial, metric, unit, bottom_up, total, {}, {}, notes, runs, processors_only, of_all_regions};
}

CostTree subtree(const CostTree& tree, const std::vector<bool>& chosen) {
  CostTree part = tree.without_nodes();
  std::vector<std::uint32_t> places(tree.nodes.size(), no_node);
  std::vector<std::uint32_t> codes(tree.codes.size(), no_node);
  for (std::size_t index = 0; index < tree.nodes.size(); ++index) {
    CostNode node = tree.nodes[index];
    if (!chosen[index]) {
      if (node.parent != no_node && chosen[node.parent])
        part.nodes[places[node.parent]].hidden += tree.cost(node);
      continue;
    }
    if (node.parent != no_node) node.parent = places[node.parent];
    if (codes[node.code] == no_node) {
      codes[node.code] = static_cast<std::uint32_t>(part.codes.size());
      part.codes.push_back(tree.code(node));
    }
    node.code = codes[node.code];
    places[index] = static_cast<std::uint32_t>(part.nodes.size());
    part.nodes.push_back(node);
  }
  return part;
}

std::string CostTree::context_name(std::uint32_t node) const {
  std::vector<std::string> labels;
  for (; node != no_node; node = nodes[node].parent) labels.push_back(code(nodes[node]).label);
  if (!bottom_up) std::reverse(labels.begin(), labels.end());
  return join(labels, " => ");
}

CostTree top_down(TrialView& trial, const TreeOptions& options) {
  TreeBuilder builder(trial, options);
  Unfolder(builder).unfold();
  if (builder.kind() == CallTree::phases) {
    builder.note(
        "These are phases: every timer stands directly under its phase, with its exclusive cost alone.");
  }
  return trial.focus().within ? with_equal_contexts_joined(builder.finish()) : builder.finish();
}

CostTree pruned(const CostTree& tree, double least_share, std::size_t levels) {
  const double least = least_share * std::abs(tree.whole());
  std::vector<bool> chosen(tree.nodes.size());
  std::size_t small = 0;
  for (std::size_t index = 0; index < tree.nodes.size(); ++index) {
    const CostNode& node = tree.nodes[index];
    if (node.depth >= levels) continue;
    // An unknown cost is shown rather than hidden.
    chosen[index] = (node.parent == no_node || chosen[node.parent]) && !(std::abs(tree.cost(node)) < least);
    if (!chosen[index]) ++small;
  }
  CostTree part = subtree(tree, chosen);
  if (small > 0) {
    part.notes.push_back(fmt::format("Left out {} under {:g}% of {}; {} shows all.",
                                     tree.of_all_regions ? "the regions and callers"
                                     : tree.bottom_up    ? "the callers"
                                                         : counted(small, "context"),
                                     100 * least_share,
                                     tree.of_one_region() ? "the region's cost" : "the total",
                                     mention("threshold", "0")));
  }
  return part;
}

CostTree hot_path(const CostTree& tree) {
  std::vector<bool> chosen(tree.nodes.size());
  // A node's costliest child comes right after it.
  for (std::uint32_t index = 0; index < tree.nodes.size(); ++index) {
    const CostNode& node = tree.nodes[index];
    if (index > 0 && (node.parent != index - 1 || !(tree.cost(node) >= tree.cost(tree.nodes[index - 1]) / 2)))
      break;
    chosen[index] = true;
  }
  return subtree(tree, chosen);
}

}  // namespace perfvault
