// The one drawing path behind SVG, PDF and PNG. A shape with a coordinate that is not finite is skipped.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/chart/geometry.hpp"
#include "reports/chart/palette.hpp"
#include "reports/chart/text.hpp"

struct _cairo;

namespace perfvault {

struct ChartSettings;

enum class Dash : std::uint8_t { solid, dashed, dotted };

struct Stroke {
  Colour colour = colours::muted;
  double width = 0.6;
  Dash dash = Dash::solid;
};

struct Raster {
  std::size_t width = 0;
  std::size_t height = 0;
  std::vector<std::uint32_t> pixels;  // 0xRRGGBB, row by row from the top

  Raster(std::size_t columns, std::size_t rows, Colour background = colours::paper)
      : width(columns), height(rows), pixels(columns * rows, background.rgb) {}
  void set(std::size_t column, std::size_t row, Colour colour) { pixels[row * width + column] = colour.rgb; }
};

struct PlacedText {
  std::string text;
  Rect box;  // on the whole surface
};

class Canvas {
 public:
  /// Draws nothing, which is how a figure's height is found. `log`, if given, gets every line of text.
  explicit Canvas(std::vector<PlacedText>* log = nullptr) : log_(log) {}
  explicit Canvas(_cairo* context, std::vector<PlacedText>* log = nullptr) : context_(context), log_(log) {}

  /// The same surface, with `origin` as its (0, 0).
  Canvas at(Point origin) const;
  /// The same surface, for a drawing that follows a user's settings. They must outlive it.
  Canvas with(ChartSettings& settings) const;
  /// Null unless a user has set any.
  ChartSettings* settings() const { return settings_; }
  /// What a height that holds data, such as a plot's or a row's, becomes at the size that the user chose.
  double stretched(double height) const;
  /// False while only measuring: costly work that leaves the layout as it is may be skipped.
  bool draws() const { return context_ != nullptr; }

  void line(Point from, Point to, const Stroke& stroke = {});
  /// A point that is not finite leaves a gap.
  void path(const std::vector<Point>& points, const Stroke& stroke);
  void polygon(const std::vector<Point>& corners, Colour colour);
  void fill(const Rect& box, Colour colour);
  void outline(const Rect& box, const Stroke& stroke = {});
  void marker(Point centre, Marker marker, Colour colour, double radius = 2.4);
  /// Stretched over `box`, with sharp edges between pixels. At most 32,767 of them each way.
  void raster(const Raster& coarse, const Rect& box);

  /// Shows only what `draw` puts inside `box`.
  void clipped(const Rect& box, const std::function<void()>& draw);

  /// One line.
  void text(Point point, std::string_view text, const TextStyle& style = {});
  /// Lines from `wrap_text`, aligned and anchored as a block. Returns their height.
  double lines(Point point, const std::vector<std::string>& lines, const TextStyle& style = {});
  /// Wraps the text to `width`. Returns its height.
  double paragraph(Point point, double width, std::string_view text, const TextStyle& style = {});

 private:
  void use(Colour colour);
  void trace(const std::vector<Point>& points);

  _cairo* context_ = nullptr;
  std::vector<PlacedText>* log_ = nullptr;
  ChartSettings* settings_ = nullptr;
  Point origin_;
};

}  // namespace perfvault
