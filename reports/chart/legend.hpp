#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/chart/canvas.hpp"

namespace perfvault {

/// With neither a marker nor a line, the key is a square of the colour.
struct LegendEntry {
  std::string name;
  Colour colour;
  Marker marker = Marker::none;
  std::optional<Dash> line;
};

/// In rows of at most `width`; a long name wraps. Returns the height, with a gap below, or 0 for no entries.
double draw_legend(Canvas& canvas, const std::vector<LegendEntry>& entries, Point top_left, double width);

}  // namespace perfvault
