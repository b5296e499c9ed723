// A figure as the bytes of a file, for those who send it or embed it.
#pragma once

#include "reports/chart/figure.hpp"
#include "reports/chart/surface.hpp"

namespace perfvault {

struct FigureImage {
  std::string bytes;
  double font_size = usual_font_size;
};

/// Throws UsageError for options that do not suit the figure.
FigureImage figure_image(const Figure& figure, ImageFormat format, const ChartOptions& options = {});

}  // namespace perfvault
