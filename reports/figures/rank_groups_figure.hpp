#pragma once

#include "engine/balance/rank_groups.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

/// A heat map of regions against ranks, group by group.
Figure rank_groups_figure(const RankGroups& result);

}  // namespace perfvault
