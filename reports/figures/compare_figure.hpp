#pragma once

#include "engine/regression/compare.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

/// A bar for the total's difference, and for each of the largest of the regions'.
Figure compare_figure(const Comparison& comparison);
/// That figure for each group; or for pairs, a bar for the change of each.
Figure comparisons_figure(const Comparisons& comparisons);

}  // namespace perfvault
