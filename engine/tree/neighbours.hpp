// A region's direct callers and callees.
#pragma once

#include "engine/tree/cost_tree.hpp"

namespace perfvault {

/// Each is a root with a level under it. Values are sums over threads.
struct Neighbours {
  /// The region's cost by who made its outermost call.
  CostTree callers;
  /// The same cost by what its innermost call was calling, so that these and its exclusive cost add up to it.
  CostTree callees;
};

/// Throws NotAvailable if the trial has no paths, or the metric does not add up.
Neighbours neighbours(TrialView& trial, const TreeOptions& options, std::string_view region);

/// The region, then its callers, then its callees.
Table neighbours_table(const Neighbours& found);

}  // namespace perfvault
