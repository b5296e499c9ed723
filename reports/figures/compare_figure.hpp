#pragma once

#include "engine/regression/compare.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

/// A bar for the total's difference, and for each of the largest of the regions'.
Figure compare_figure(const Comparison& comparison);

}  // namespace perfvault
