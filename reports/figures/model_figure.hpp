#pragma once

#include "engine/experiments/models.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

/// The medians and the model against the first key, with a curve for each value of the second: for the run,
/// and under it for the largest regions. With several groups, for the run of each.
Figure model_figure(const Models& models);

}  // namespace perfvault
