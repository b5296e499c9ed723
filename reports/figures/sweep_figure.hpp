#pragma once

#include "engine/experiments/sweep.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

/// For one key, a line for each group; for two, a heat map; for more, bars from the best setting down.
Figure sweep_figure(const Sweep& sweep);

}  // namespace perfvault
