// The choice of an axis's range and ticks, apart from any drawing.
#pragma once

#include "reports/chart/axis.hpp"

namespace perfvault {

struct AxisTicks {
  Extent range;  // never empty, and never a single value
  std::vector<Tick> ticks;
  std::string unit;  // that the labels are in, unless each carries its own
};

/// About `wanted` ticks, or fewer.
AxisTicks choose_ticks(const Axis& axis, Extent data, int wanted);

}  // namespace perfvault
