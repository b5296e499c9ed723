#include "tests/focus/images.hpp"

#include <cairo.h>
#include <glib.h>

#include <cstring>

namespace perfvault::testing {

Raster decoded_png(std::string_view bytes) {
  const auto read = [](void* closure, unsigned char* data, unsigned length) {
    auto& rest = *static_cast<std::string_view*>(closure);
    if (rest.size() < length) return CAIRO_STATUS_READ_ERROR;
    std::memcpy(data, rest.data(), length);
    rest.remove_prefix(length);
    return CAIRO_STATUS_SUCCESS;
  };
  cairo_surface_t* image = cairo_image_surface_create_from_png_stream(read, &bytes);
  Raster raster(static_cast<std::size_t>(cairo_image_surface_get_width(image)),
                static_cast<std::size_t>(cairo_image_surface_get_height(image)));
  if (!raster.pixels.empty())
    std::memcpy(raster.pixels.data(), cairo_image_surface_get_data(image), 4 * raster.pixels.size());
  cairo_surface_destroy(image);
  return raster;
}

Raster image_in(const std::string& svg) {
  const std::size_t start = svg.find("base64,") + 7;
  std::string data = svg.substr(start, svg.find('"', start) - start);
  gsize length = 0;
  g_base64_decode_inplace(data.data(), &length);
  return decoded_png({data.data(), length});
}

}  // namespace perfvault::testing
