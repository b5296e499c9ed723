#pragma once

#include "engine/scaling/scaling_loss.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

/// The largest losses as bars, with one more for the rest, so that they add up to the whole.
Figure scaling_loss_figure(const ScalingLoss& result);

}  // namespace perfvault
