#pragma once

#include "engine/balance/imbalance.hpp"
#include "engine/balance/region_imbalance.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

/// Five plots against processor count, with the four categories as series: a set of them for each
/// experiment. An experiment of one size gets bars instead.
Figure imbalance_figure(const Imbalance& result);

/// A bar a region: its mean, then what its slowest thread adds. Of several trials, it shows the last four.
Figure region_imbalance_figure(const RegionImbalance& result);

}  // namespace perfvault
