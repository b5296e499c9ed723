#pragma once

#include "engine/scaling/scaling_models.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

/// Measurements, the model and its interval: the run time's, and the costliest regions' under it.
Figure scaling_models_figure(const ScalingModels& result);

}  // namespace perfvault
