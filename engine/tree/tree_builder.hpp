// What the top-down tree and the tree of callers share.
#pragma once

#include "engine/tree/cost_tree.hpp"

namespace perfvault {

class TreeBuilder {
 public:
  TreeBuilder(TrialView& trial, const TreeOptions& options);

  const std::vector<Event>& events() const { return events_; }
  const CallGraph& graph() const { return graph_; }
  CallTree kind() const { return tree_.trial.call_tree; }
  double total() const { return tree_.total; }
  /// Whether the path lies in the focus. A chain may, though the part of it that was kept does not show that.
  bool includes(EventIndex path) const {
    return kind() != CallTree::complete || measure_.trial().includes(path);
  }
  EventSums sums_of_region(EventIndex region);
  /// By event.
  std::vector<EventSums> sums_of_regions(const std::vector<EventIndex>* wanted = nullptr);

  /// Adds a node for the code of `event`, in any order but after its parent. Fills in all but its values.
  std::uint32_t add(CostNode node, EventIndex event);
  const CostNode& node(std::uint32_t index) const { return tree_.nodes[index]; }
  /// For the cost of children that will not be added.
  void hide(std::uint32_t index, double cost) { tree_.nodes[index].hidden += cost; }
  std::size_t size() const { return tree_.nodes.size(); }
  void note(std::string text) { tree_.notes.push_back(std::move(text)); }
  void turn_bottom_up(bool of_all_regions) {
    tree_.bottom_up = true;
    tree_.of_all_regions = of_all_regions;
  }
  double cost(std::uint32_t index) const { return tree_.cost(node(index)); }

  /// Leaves the builder without nodes, so that another tree can be made of the same graph.
  CostTree finish();

 private:
  std::uint32_t code_of(EventIndex event);
  void choose_threads(const TreeOptions& options);
  double sum_of(const Column& column, const std::vector<double>& values) const;
  std::vector<EventSums> read_sums(const ThreadActivities& activities);

  Measure measure_;
  const std::vector<Event>& events_;
  std::vector<Activity> activities_;
  std::vector<bool> is_counted_;  // by thread; empty if all are
  CallGraph graph_;
  CostTree tree_;
  std::vector<std::uint32_t> codes_;  // by event
};

/// Makes the tree of `callers` in an empty builder.
void add_callers_of(TreeBuilder& builder, EventIndex region, double least_share);

/// Labels the codes, and puts the nodes in their order.
CostTree finished(CostTree tree);

/// A focus makes a root of each call of its region. This joins them, and what they have in common.
CostTree with_equal_contexts_joined(const CostTree& tree);

/// For sorting: an unknown cost comes last.
double cost_order(double cost);

}  // namespace perfvault
