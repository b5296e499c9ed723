#pragma once

#include "reports/chart/canvas.hpp"

namespace perfvault::testing {

/// Empty if the bytes are no PNG file.
Raster decoded_png(std::string_view bytes);
/// The first image in an SVG file.
Raster image_in(const std::string& svg);

}  // namespace perfvault::testing
