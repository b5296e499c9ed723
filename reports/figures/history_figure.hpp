#pragma once

#include "engine/regression/changes.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

/// The runs with their levels, outliers and change points: a panel for each series.
Figure history_figure(const Changes& found);

}  // namespace perfvault
