#include "reports/chart/surface.hpp"

#include <cairo-pdf.h>
#include <cairo-svg.h>

#include <algorithm>
#include <cmath>

#include "reports/table/format.hpp"
#include "schema/base/error.hpp"

namespace perfvault {
namespace {

constexpr double largest_image_side = 32000;

cairo_status_t append(void* bytes, const unsigned char* data, unsigned length) noexcept {
  static_cast<std::string*>(bytes)->append(reinterpret_cast<const char*>(data), length);
  return CAIRO_STATUS_SUCCESS;
}

cairo_surface_t* new_pdf(std::string& bytes, double width, double height, std::string_view title) {
  cairo_surface_t* surface = cairo_pdf_surface_create_for_stream(append, &bytes, width, height);
  cairo_pdf_surface_restrict_to_version(surface, CAIRO_PDF_VERSION_1_4);
  cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_TITLE, terminal_safe(title).c_str());
  cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_CREATOR, "perfvault");
  cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_CREATE_DATE, "");
  return surface;
}

cairo_surface_t* new_svg(std::string& bytes, double width, double height) {
  cairo_surface_t* surface = cairo_svg_surface_create_for_stream(append, &bytes, width, height);
  cairo_svg_surface_set_document_unit(surface, CAIRO_SVG_UNIT_PT);
  return surface;
}

cairo_surface_t* new_image(double width, double height, double png_pixels_per_point) {
  const double scale = std::min(png_pixels_per_point, largest_image_side / std::max(width, height));
  cairo_surface_t* surface =
      cairo_image_surface_create(CAIRO_FORMAT_RGB24, static_cast<int>(std::lround(width * scale)),
                                 static_cast<int>(std::lround(height * scale)));
  cairo_surface_set_device_scale(surface, scale, scale);
  return surface;
}

void check(cairo_status_t status) {
  if (status != CAIRO_STATUS_SUCCESS)
    throw Error(std::string("cannot draw: ") + cairo_status_to_string(status));
}

}  // namespace

Surface::Surface(ImageFormat format, double width, double height, std::string_view title,
                 double png_pixels_per_point)
    : format_(format) {
  cairo_surface_t* surface = format == ImageFormat::pdf   ? new_pdf(bytes_, width, height, title)
                             : format == ImageFormat::svg ? new_svg(bytes_, width, height)
                                                          : new_image(width, height, png_pixels_per_point);
  context_ = cairo_create(surface);
  cairo_surface_destroy(surface);
}

Surface::~Surface() { cairo_destroy(context_); }

void Surface::magnify(double factor) { cairo_scale(context_, factor, factor); }

std::string Surface::finish() {
  check(cairo_status(context_));
  cairo_surface_t* surface = cairo_get_target(context_);
  if (format_ == ImageFormat::png) check(cairo_surface_write_to_png_stream(surface, append, &bytes_));
  cairo_surface_finish(surface);
  check(cairo_surface_status(surface));
  return std::move(bytes_);
}

}  // namespace perfvault
