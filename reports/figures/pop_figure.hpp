#pragma once

#include "engine/scaling/pop.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

/// The hierarchy as a coloured table, with a column for each processor count.
Figure pop_figure(const Pop& result);

}  // namespace perfvault
