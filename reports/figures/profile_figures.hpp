// Charts of where the cost lies: in one trial's regions, and across trials.
#pragma once

#include "engine/profile/breakdown.hpp"
#include "engine/profile/counter_profile.hpp"
#include "engine/profile/top.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

/// A bar a region, coloured by activity; with several threads, their mean and their range. It shows exclusive
/// values unless `order` is by inclusive value or by calls.
Figure top_figure(const Top& profile, TopOrder order = TopOrder::usual);

/// A stacked bar a trial.
Figure activity_breakdown_figure(const Breakdown& breakdown);
Figure region_breakdown_figure(const Breakdown& breakdown);

/// A bar a region, for the first of the ratios. There must be one.
Figure counter_figure(const CounterProfile& profile);

}  // namespace perfvault
