// What a flat profile still proves about a region's callees.
#pragma once

#include "engine/activity.hpp"

namespace perfvault {

/// On each thread, whatever cost a region has beyond all the cost outside the focus must lie inside it.
/// Gives sentences on the largest such parts, and on the range in which the share of work lies.
std::vector<std::string> bounds_on_callees(Measure& focused, const ActivityRules& rules);

}  // namespace perfvault
