#pragma once

#include "engine/activity.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

/// A column a processor, divided by activity. Where they would be too thin, a column is the mean of
/// neighbours.
Figure activity_figure(const std::vector<ThreadActivity>& processors, const std::string& metric,
                       const std::string& unit);

}  // namespace perfvault
