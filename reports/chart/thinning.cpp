#include "reports/chart/thinning.hpp"

#include <array>
#include <set>

namespace perfvault {
namespace {

bool is_gap(Point point) { return !std::isfinite(point.x) || !std::isfinite(point.y); }

}  // namespace

std::vector<Point> thin_line(const std::vector<Point>& points, double cell) {
  std::vector<Point> kept;
  for (auto first = points.begin(); first != points.end();) {
    if (is_gap(*first)) {
      kept.push_back(*first);
      first = std::find_if_not(first, points.end(), is_gap);
      continue;
    }
    const double column = std::floor(first->x / cell);
    const auto end = std::find_if(first, points.end(), [&](Point point) {
      return is_gap(point) || std::floor(point.x / cell) != column;
    });
    const auto extremes = std::minmax_element(first, end, [](Point a, Point b) { return a.y < b.y; });
    const std::array chosen{first, std::min(extremes.first, extremes.second),
                            std::max(extremes.first, extremes.second), end - 1};
    for (std::size_t index = 0; index < chosen.size(); ++index) {
      if (index == 0 || chosen[index] != chosen[index - 1]) kept.push_back(*chosen[index]);
    }
    first = end;
  }
  return kept;
}

std::vector<Point> thin_scatter(const std::vector<Point>& points, double cell) {
  std::vector<Point> kept;
  std::set<std::pair<double, double>> taken;
  for (const Point point : points) {
    if (!is_gap(point) && taken.emplace(std::floor(point.x / cell), std::floor(point.y / cell)).second) {
      kept.push_back(point);
    }
  }
  return kept;
}

}  // namespace perfvault
