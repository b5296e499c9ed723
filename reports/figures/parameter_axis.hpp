#pragma once

#include <cmath>
#include <iterator>
#include <set>

#include "reports/chart/axis.hpp"

namespace perfvault {

/// Logarithmic if the values lie more evenly on that scale, and with a tick at each unless they are too many.
inline Axis parameter_axis(const std::string& key, const std::set<double>& values) {
  Axis axis{.label = key, .zero = false};
  const double low = *values.begin(), high = *values.rbegin();
  const double below = *std::next(values.begin(), (std::ssize(values) - 1) / 2),
               above = *std::next(values.begin(), std::ssize(values) / 2);
  const double middle = (below + above) / 2;
  if (low > 0 && high >= 8 * low && middle < (std::sqrt(low * high) + (low + high) / 2) / 2)
    axis.scale = Scale::log2;
  if (values.size() <= 12) axis.ticks.assign(values.begin(), values.end());
  return axis;
}

/// Logarithmic if the values span more than a factor of 16.
inline Scale scale_for(const Extent& values) {
  return values.low > 0 && values.high > 16 * values.low ? Scale::log2 : Scale::linear;
}

}  // namespace perfvault
