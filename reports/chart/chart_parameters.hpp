// The options of a chart, as every front end takes them.
#pragma once

#include "engine/registry/parameter.hpp"
#include "reports/chart/chart_options.hpp"

namespace perfvault {

Parameters chart_parameters();
/// Throws UsageError.
ChartOptions chart_options_of(const ParameterValues& values);

}  // namespace perfvault
