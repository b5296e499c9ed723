// A trial's cost by calling context: top-down, along the hot path, or bottom-up.
#pragma once

#include "engine/activity.hpp"
#include "engine/table.hpp"
#include "engine/tree/call_graph.hpp"

namespace perfvault {

inline constexpr std::uint32_t no_node = UINT32_MAX;

/// A region, loop or line. Many nodes may stand for one.
struct Code {
  Event event;
  std::string label;
};

/// Values are sums over threads, in the tree's unit.
struct CostNode {
  std::uint32_t parent = no_node;
  std::uint32_t depth = 0;
  std::uint32_t code = 0;
  PathRole role = PathRole::frame;
  Activity activity = Activity::working;
  bool estimated = false;                // apportioned, not measured
  std::optional<std::int64_t> event_id;  // names this context to `thread_values`
  double inclusive = 0;
  double exclusive = 0;
  double calls = unknown;
  double hidden = 0;          // the cost of the children that were left out
  Statistics inclusive_runs;  // of repeats
};

struct CostTree {
  TrialInfo trial;
  std::string metric, unit;
  /// Of callers: the root is a region, and each node holds that region's cost when called by way of it.
  bool bottom_up = false;
  double total = 0;  // of the whole trial
  std::vector<Code> codes;
  std::vector<CostNode> nodes;  // depth first, the costliest child first
  std::vector<std::string> notes;
  std::size_t runs = 1;  // of several, `trial` is the last, and every value a mean
  bool processors_only = false;
  /// Bottom-up from every region. Only exclusive values add up there, so they give the order and the sizes.
  bool of_all_regions = false;

  /// What a node is ranked, pruned and drawn by.
  double cost(const CostNode& node) const { return of_all_regions ? node.exclusive : node.inclusive; }
  const Code& code(const CostNode& node) const { return codes[node.code]; }
  bool of_one_region() const { return bottom_up && !of_all_regions && !nodes.empty(); }
  /// What the tree divides up: the total, or the region's inclusive cost.
  double whole() const { return of_one_region() ? nodes.front().inclusive : total; }
  /// "main => solve => MPI_Wait", by labels.
  std::string context_name(std::uint32_t node) const;
  CostTree without_nodes() const;
};

struct TreeOptions : AnalysisOptions {
  Detail detail = Detail::frames;
  bool processors_only = false;
};

/// Every context that has a cost. Exclusive values add up to the total, but for estimates too small to
/// follow. Throws NotAvailable if the trial has no paths, or the metric does not add up.
CostTree top_down(TrialView& trial, const TreeOptions& options);

/// Follows callers while they hold `least_share` of the region's cost. Under recursion, the outermost call
/// stands for those within it, so that no cost counts twice.
CostTree callers(TrialView& trial, const TreeOptions& options, std::string_view region, double least_share);

/// The same for every region that has a cost, while they hold `least_share` of the total.
CostTree callers_of_all(TrialView& trial, const TreeOptions& options, double least_share);

/// The mean of the trees that `tree_of` gives. A run that lacks a context counts as 0 there.
CostTree tree_of_repeats(StoreReader& reader, const std::vector<TrialInfo>& trials, const std::string& metric,
                         const std::function<CostTree(TrialView&)>& tree_of);

/// The nodes that hold at least `least_share` of the whole, down to `levels` levels. A note counts the rest.
CostTree pruned(const CostTree& tree, double least_share, std::size_t levels = SIZE_MAX);

/// The chosen nodes, of which each one's parent must be chosen too.
CostTree subtree(const CostTree& tree, const std::vector<bool>& chosen);

/// From the costliest root, on to the costliest child for as long as that holds half of its parent's cost.
CostTree hot_path(const CostTree& tree);

Table tree_table(const CostTree& tree);

}  // namespace perfvault
