// The call trees of two sides in one, with what differs in each context.
#pragma once

#include <array>

#include "engine/regression/compare.hpp"
#include "engine/tree/cost_tree.hpp"

namespace perfvault {

/// Means over each side's trials, with 0 for a trial that lacks the context.
struct ContextDifference {
  Presence presence = Presence::both;
  MeanDifference inclusive, exclusive;
};

struct TreeDifference {
  /// Its order, names and notes. A node's cost is the greater of its sides'.
  CostTree tree;
  std::vector<ContextDifference> contexts;  // by node
  bool has_repeats = false;
};

/// Times are per processor, as in `compare_repeats`. A context is left out if it holds less than
/// `least_share` of the total on each side. Throws NotAvailable if a side has no call tree, or the metrics
/// are not the same thing.
TreeDifference tree_difference(StoreReader& reader, const std::array<std::vector<TrialInfo>, 2>& sides,
                               const TreeOptions& options, double least_share);

Table tree_difference_table(const TreeDifference& difference);

}  // namespace perfvault
