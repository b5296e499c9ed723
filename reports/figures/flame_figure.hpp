#pragma once

#include "engine/tree/cost_tree.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

/// Narrower nodes are not drawn, so a tree that is pruned to this share gives the same picture.
inline constexpr double least_flame_share = 0.0005;

/// A box for each node, as wide as its inclusive cost, under its parent.
Figure flame_figure(const CostTree& tree);

}  // namespace perfvault
