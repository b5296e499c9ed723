#pragma once

#include <set>

#include "reports/chart/plot.hpp"

namespace perfvault {

/// A log axis with a tick at each processor count that the series have, unless those are too many.
inline Axis processor_axis(const std::vector<Series>& all) {
  std::set<double> counts;
  for (const Series& series : all) {
    for (const Point point : series.points) counts.insert(point.x);
  }
  if (counts.size() > 12) counts.clear();
  return {.label = "Processors", .scale = Scale::log2, .ticks = {counts.begin(), counts.end()}};
}

}  // namespace perfvault
