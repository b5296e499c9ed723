#include "reports/chart/canvas.hpp"

#include <array>
#include <numbers>

#include "reports/chart/chart_options.hpp"
#include "reports/chart/typesetter.hpp"
#include "reports/table/format.hpp"

namespace perfvault {
namespace {

/// cairo's fixed-point coordinates wrap around at 2^23.
bool drawable(Point point) { return std::abs(point.x) < 1e6 && std::abs(point.y) < 1e6; }

std::vector<Point> corners_of(const Rect& box) {
  return {{box.x, box.y}, {box.right(), box.y}, {box.right(), box.bottom()}, {box.x, box.bottom()}};
}

/// How far before its point a block of this length starts: none of it, half or all.
template <class Placement>
double offset(Placement placement, double length) {
  return -length * static_cast<int>(placement) / 2;
}

double radians(const TextStyle& style) { return -style.degrees * std::numbers::pi / 180; }

Rect turned_bounds(const Rect& box, double angle, Point pivot) {
  Extent across;
  Extent down;
  for (const Point corner : corners_of(box)) {
    across.add(pivot.x + corner.x * std::cos(angle) - corner.y * std::sin(angle));
    down.add(pivot.y + corner.x * std::sin(angle) + corner.y * std::cos(angle));
  }
  return {across.low, down.low, across.high - across.low, down.high - down.low};
}

/// A regular polygon with a corner `first_degrees` clockwise from the top.
std::vector<Point> regular(Point centre, double radius, int sides, double first_degrees) {
  std::vector<Point> corners;
  for (int side = 0; side < sides; ++side) {
    const double angle = (first_degrees + 360.0 * side / sides) * std::numbers::pi / 180;
    corners.push_back({centre.x + radius * std::sin(angle), centre.y - radius * std::cos(angle)});
  }
  return corners;
}

/// Many viewers blend an image's neighbouring pixels whatever the file asks, so that one lane would bleed
/// into the next. With each pixel repeated, a blend is only a fraction of a point wide.
Raster finer(const Raster& raster, const Rect& box) {
  const auto repeats = [](std::size_t pixels, double points, double per_point) {
    const double wanted = std::min(points * per_point, 2048.0);
    return static_cast<std::size_t>(std::max(1.0, std::ceil(wanted / static_cast<double>(pixels))));
  };
  const std::size_t across = repeats(raster.width, box.width, raster.width < 500 ? 4 : 0);
  const std::size_t down = repeats(raster.height, box.height, 4);
  Raster fine(raster.width * across, 0);
  fine.height = raster.height * down;
  fine.pixels.reserve(fine.width * fine.height);
  std::vector<std::uint32_t> row(fine.width);
  for (std::size_t y = 0; y < raster.height; ++y) {
    for (std::size_t x = 0; x < fine.width; ++x)
      row[x] = raster.pixels[y * raster.width + x / across] | 0xFF000000;
    for (std::size_t copy = 0; copy < down; ++copy)
      fine.pixels.insert(fine.pixels.end(), row.begin(), row.end());
  }
  return fine;
}

}  // namespace

Canvas Canvas::at(Point origin) const {
  Canvas moved = *this;
  moved.origin_ = {origin_.x + origin.x, origin_.y + origin.y};
  return moved;
}

Canvas Canvas::with(ChartSettings& settings) const {
  Canvas set = *this;
  set.settings_ = &settings;
  return set;
}

double Canvas::stretched(double height) const {
  return settings_ == nullptr ? height : height * settings_->stretch;
}

void Canvas::clipped(const Rect& box, const std::function<void()>& draw) {
  if (!draws()) return draw();
  cairo_save(context_);
  trace(corners_of(box));
  cairo_clip(context_);
  draw();
  cairo_restore(context_);
}

void Canvas::use(Colour colour) {
  cairo_set_source_rgba(context_, (colour.rgb >> 16 & 0xFF) / 255.0, (colour.rgb >> 8 & 0xFF) / 255.0,
                        (colour.rgb & 0xFF) / 255.0, colour.opacity);
}

void Canvas::trace(const std::vector<Point>& points) {
  cairo_new_path(context_);
  for (const Point point : points) {
    if (drawable(point)) {
      cairo_line_to(context_, origin_.x + point.x, origin_.y + point.y);
    } else {
      cairo_new_sub_path(context_);
    }
  }
}

void Canvas::line(Point from, Point to, const Stroke& stroke) { path({from, to}, stroke); }

void Canvas::path(const std::vector<Point>& points, const Stroke& stroke) {
  if (!draws()) return;
  const std::array dashes{stroke.dash == Dash::dashed ? 4.0 : 1.0, 2.2};
  cairo_set_dash(context_, dashes.data(), stroke.dash == Dash::solid ? 0 : 2, 0);
  cairo_set_line_width(context_, stroke.width);
  cairo_set_line_join(context_, CAIRO_LINE_JOIN_ROUND);
  use(stroke.colour);
  trace(points);
  cairo_stroke(context_);
}

void Canvas::polygon(const std::vector<Point>& corners, Colour colour) {
  if (!draws() || !std::all_of(corners.begin(), corners.end(), drawable)) return;
  use(colour);
  trace(corners);
  cairo_close_path(context_);
  cairo_fill(context_);
}

void Canvas::fill(const Rect& box, Colour colour) {
  if (draws()) polygon(corners_of(box), colour);
}

void Canvas::outline(const Rect& box, const Stroke& stroke) {
  std::vector<Point> corners = corners_of(box);
  corners.insert(corners.end(), {corners[0], corners[1]});
  path(corners, stroke);
}

void Canvas::marker(Point centre, Marker marker, Colour colour, double radius) {
  if (!draws() || !drawable(centre)) return;
  // The radii give the shapes about the same weight.
  switch (marker) {
    case Marker::none:
      return;
    case Marker::square:
      return polygon(regular(centre, radius * 1.25, 4, 45), colour);
    case Marker::diamond:
      return polygon(regular(centre, radius * 1.3, 4, 0), colour);
    case Marker::triangle:
    case Marker::down_triangle:
      return polygon(regular(centre, radius * 1.4, 3, marker == Marker::triangle ? 0 : 180), colour);
    case Marker::cross:
    case Marker::plus: {
      const std::vector<Point> tips = regular(centre, radius * 1.3, 4, marker == Marker::cross ? 45 : 0);
      line(tips[0], tips[2], {colour, radius / 2});
      return line(tips[1], tips[3], {colour, radius / 2});
    }
    case Marker::circle:
    case Marker::ring:
      use(colour);
      cairo_new_path(context_);
      cairo_arc(context_, origin_.x + centre.x, origin_.y + centre.y, radius, 0, 2 * std::numbers::pi);
      if (marker == Marker::ring) {
        cairo_new_sub_path(context_);
        cairo_arc_negative(context_, origin_.x + centre.x, origin_.y + centre.y, radius * 0.65,
                           2 * std::numbers::pi, 0);
      }
      return cairo_fill(context_);
  }
}

void Canvas::raster(const Raster& coarse, const Rect& box) {
  const bool visible = box.width > 0 && box.height > 0 && drawable({box.right(), box.bottom()});
  if (!draws() || coarse.pixels.empty() || !visible) return;
  const bool is_svg = cairo_surface_get_type(cairo_get_target(context_)) == CAIRO_SURFACE_TYPE_SVG;
  const Raster raster = finer(coarse, is_svg ? box : Rect{});
  cairo_surface_t* image = cairo_image_surface_create(CAIRO_FORMAT_RGB24, static_cast<int>(raster.width),
                                                      static_cast<int>(raster.height));
  if (auto* pixels = reinterpret_cast<std::uint32_t*>(cairo_image_surface_get_data(image))) {
    std::ranges::copy(raster.pixels, pixels);
    cairo_surface_mark_dirty(image);
  }
  cairo_save(context_);
  cairo_translate(context_, origin_.x + box.x, origin_.y + box.y);
  cairo_scale(context_, box.width / static_cast<double>(raster.width),
              box.height / static_cast<double>(raster.height));
  cairo_set_source_surface(context_, image, 0, 0);
  cairo_pattern_set_filter(cairo_get_source(context_), CAIRO_FILTER_NEAREST);
  cairo_paint(context_);
  cairo_restore(context_);
  cairo_surface_destroy(image);
}

void Canvas::text(Point point, std::string_view text, const TextStyle& style) {
  if (text.empty() || !drawable(point) || (!draws() && !log_)) return;
  const std::string safe = terminal_safe(text);
  const double width = text_width(safe, style);
  const Point pivot{origin_.x + point.x, origin_.y + point.y};
  const Rect box{offset(style.align, width), offset(style.anchor, style.line_height()), width,
                 style.line_height()};
  if (log_) log_->push_back({safe, turned_bounds(box, radians(style), pivot)});
  if (!draws()) return;
  cairo_save(context_);
  use(style.colour);
  cairo_translate(context_, pivot.x, pivot.y);
  cairo_rotate(context_, radians(style));
  // On this baseline, digits and capitals sit in the middle of the line.
  cairo_move_to(context_, box.x, box.y + box.height / 2 + 0.36 * style.size);
  pango_cairo_show_layout_line(context_, pango_layout_get_line_readonly(typeset(safe, style), 0));
  cairo_restore(context_);
}

double Canvas::lines(Point point, const std::vector<std::string>& lines, const TextStyle& style) {
  const double height = style.line_height() * static_cast<double>(lines.size());
  TextStyle from_top = style;
  from_top.anchor = Anchor::top;
  double down = offset(style.anchor, height);
  for (const std::string& line : lines) {
    text({point.x - down * std::sin(radians(style)), point.y + down * std::cos(radians(style))}, line,
         from_top);
    down += style.line_height();
  }
  return height;
}

double Canvas::paragraph(Point point, double width, std::string_view text, const TextStyle& style) {
  return lines(point, wrap_text(text, width, style), style);
}

}  // namespace perfvault
