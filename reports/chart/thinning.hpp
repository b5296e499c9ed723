// Fewer points that draw the same picture. All are places on the canvas.
#pragma once

#include <vector>

#include "reports/chart/geometry.hpp"

namespace perfvault {

/// Of each run of points within one `cell` of x: the first, the lowest, the highest and the last. Gaps stay.
std::vector<Point> thin_line(const std::vector<Point>& points, double cell);
/// The first point in each square of side `cell`.
std::vector<Point> thin_scatter(const std::vector<Point>& points, double cell);

}  // namespace perfvault
