#include "reports/chart/plot.hpp"

#include "reports/chart/thinning.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr double right_margin = 8;
constexpr double line_cell = 0.5;
constexpr double band_opacity = 0.18;
constexpr TextStyle small_style{.size = 7.5, .colour = colours::muted};

bool has_place(double value, const Axis& axis) {
  return std::isfinite(value) && (axis.scale != Scale::log2 || value > 0);
}

void assign_styles(std::vector<Series>& all) {
  std::size_t next = 0;
  for (Series& series : all) {
    if (series.shape == Shape::reference) {
      series.colour = series.colour.value_or(colours::muted);
      if (series.dash == Dash::solid) series.dash = Dash::dashed;
    }
    const bool marked = series.shape == Shape::line || series.shape == Shape::points;
    if (!series.marker) series.marker = marked ? series_marker(next) : Marker::none;
    if (!series.colour) series.colour = series_colour(next);
    if (series.shape != Shape::reference) ++next;
  }
}

/// The least distance between neighbouring columns, in the units of x.
double column_pitch(const Series& series) {
  Extent gaps;
  for (std::size_t index = 1; index < series.points.size(); ++index) {
    const double gap = std::abs(series.points[index].x - series.points[index - 1].x);
    if (gap > 0) gaps.add(gap);
  }
  return gaps.empty() ? 1 : gaps.low;
}

/// A plot's axes and height, as the user has set them.
struct Setting {
  Axis x, y;
  double height = 0;
  bool x_is_cut = false, y_is_cut = false;  // by the user's range
};

Setting setting_of(const Plot& plot, const Canvas& canvas) {
  constexpr double least_height = 40;
  Setting setting{plot.x, plot.y,
                  std::max(canvas.stretched(plot.height), std::min(plot.height, least_height))};
  if (ChartSettings* user = canvas.settings()) {
    setting.x_is_cut = user->x.apply(setting.x);
    setting.y_is_cut = user->y.apply(setting.y);
  }
  return setting;
}

struct DataExtents {
  Extent x;
  Extent y;
  std::size_t hidden = 0;  // points that are known, but have no place on the axes
};

DataExtents extents_of(const Plot& plot, const Setting& axes) {
  const auto fits = [](double value, const Axis& axis, bool is_cut) {
    return has_place(value, axis) &&
           !(is_cut && (value < axis.low.value_or(value) || value > axis.high.value_or(value)));
  };
  const auto fits_x = [&](double x) { return fits(x, axes.x, axes.x_is_cut); };
  const auto fits_y = [&](double y) { return fits(y, axes.y, axes.y_is_cut); };
  DataExtents found;
  const auto add = [&](double x, double y, bool is_data) {
    if (has_place(x, axes.x) && !fits_x(x)) return;  // the user has zoomed away from it
    if (fits_x(x)) found.x.add(x);
    if (fits_x(x) && fits_y(y)) {
      found.y.add(y);
    } else if (is_data && !std::isnan(x) && !std::isnan(y)) {
      ++found.hidden;
    }
  };
  for (const Series& series : plot.series) {
    const double half = series.shape == Shape::columns ? column_pitch(series) / 2 : 0;
    for (const Point point : series.points) {
      add(point.x, point.y, series.shape != Shape::reference && series.shape != Shape::curve);
      if (fits_x(point.x - half)) found.x.add(point.x - half);
      if (fits_x(point.x + half)) found.x.add(point.x + half);
    }
  }
  for (const Band& band : plot.bands) {
    for (const Band::Slice& slice : band.slices) {
      for (const double y : {slice.low, slice.high}) {
        if (fits_y(y)) add(slice.x, y, false);
      }
    }
  }
  if (found.y.empty()) return found;
  for (const Mark& mark : plot.x_marks) {
    if (fits_x(mark.value)) found.x.add(mark.value);
  }
  for (const Mark& mark : plot.y_marks) {
    if (fits_y(mark.value)) found.y.add(mark.value);
  }
  return found;
}

struct Frame {
  Ruler x;
  Ruler y;
  bool is_cut = false;  // then what lies beyond the axes is clipped, so that a line leaves at its true slope

  Point operator()(Point value) const {
    return is_cut ? Point{x.beyond(value.x), y.beyond(value.y)} : Point{x(value.x), y(value.y)};
  }
  bool shows(Point place) const {
    constexpr double slack = 0.01;
    return place.x >= x.start() - slack && place.x <= x.end() + slack && place.y >= y.end() - slack &&
           place.y <= y.start() + slack;
  }
  Rect area() const { return {x.start(), y.end(), x.end() - x.start(), y.start() - y.end()}; }
  void clip(Canvas& canvas, const std::function<void()>& draw) const {
    is_cut ? canvas.clipped(area(), draw) : draw();
  }
};

void draw_band(Canvas& canvas, const Band& band, const Frame& frame) {
  std::vector<Point> upper;
  std::vector<Point> lower;
  for (const Band::Slice& slice : band.slices) {
    // On a log axis, a range that reaches 0 runs down to the axis.
    const double low =
        slice.low <= 0 && std::isnan(frame.y(slice.low)) ? frame.y.start() : frame.y(slice.low);
    const Point high = frame({slice.x, slice.high});
    if (std::isnan(low + high.x + high.y)) continue;
    upper.push_back(high);
    lower.push_back({high.x, low});
  }
  if (upper.size() == 1) return canvas.line(upper[0], lower[0], {{band.colour.rgb, 0.45}, 2});
  upper = thin_line(upper, line_cell);
  lower = thin_line(lower, line_cell);
  upper.insert(upper.end(), lower.rbegin(), lower.rend());
  canvas.polygon(upper, {band.colour.rgb, band_opacity});
}

void draw_columns(Canvas& canvas, const Series& series, const Frame& frame, Colour colour) {
  const double half = column_pitch(series) / 2;
  const double base = std::isnan(frame.y(0)) ? frame.y.start() : frame.y(0);
  std::vector<Point> narrow;
  for (const Point point : series.points) {
    const double left = frame.x(point.x - half);
    const double width = frame.x(point.x + half) - left;
    if (width >= 1) {
      const double gap = width >= 3 ? std::min(width * 0.06, 2.0) : 0;
      canvas.fill({left + gap, base, width - 2 * gap, frame.y(point.y) - base}, colour);
    } else {
      narrow.push_back(frame(point));
    }
  }
  for (const Point top : thin_line(narrow, line_cell)) canvas.line({top.x, base}, top, {colour, 1});
}

std::vector<Point> as_steps(const std::vector<Point>& points) {
  std::vector<Point> corners;
  for (const Point point : points) {
    if (!corners.empty()) corners.push_back({point.x, corners.back().y});
    corners.push_back(point);
  }
  return corners;
}

/// Points with a gap on both sides, which a line alone would not show.
std::vector<Point> isolated(const std::vector<Point>& points) {
  const auto is_gap = [&](std::size_t index) {
    return index >= points.size() || std::isnan(points[index].x + points[index].y);
  };
  std::vector<Point> found;
  for (std::size_t index = 0; index < points.size(); ++index) {
    if (is_gap(index - 1) && is_gap(index + 1)) found.push_back(points[index]);
  }
  return found;
}

void draw_series(Canvas& canvas, const Series& series, const Frame& frame) {
  const Colour colour = series.colour.value_or(colours::accent);
  if (series.shape == Shape::columns)
    return frame.clip(canvas, [&] { draw_columns(canvas, series, frame, colour); });
  std::vector<Point> points;
  points.reserve(series.points.size());
  for (const Point point : series.points) points.push_back(frame(point));
  const auto is_shown = [&](Point point) { return frame.shows(point); };
  const double spacing =
      (frame.x.end() - frame.x.start()) /
      static_cast<double>((frame.is_cut ? std::ranges::count_if(points, is_shown) : std::ssize(points)) + 1);
  if (series.shape != Shape::points) {
    const double width = series.shape == Shape::reference || spacing < 3 ? 0.8 : 1.3;
    frame.clip(canvas, [&] {
      canvas.path(thin_line(series.shape == Shape::steps ? as_steps(points) : points, line_cell),
                  {colour, width, series.dash});
    });
  }
  Marker marker = series.marker.value_or(Marker::none);
  if (series.shape != Shape::points && (spacing < 3 || marker == Marker::none)) {
    points = isolated(points);
    if (marker == Marker::none && series.shape != Shape::reference) marker = Marker::circle;
  }
  std::erase_if(points, std::not_fn(is_shown));
  const double radius = marker == Marker::ring ? 3.4 : spacing >= 8 ? 2.4 : spacing >= 1 ? 1.5 : 1;
  for (const Point point : thin_scatter(points, radius * 0.7)) canvas.marker(point, marker, colour, radius);
}

/// Labels stand in up to three rows over the plot, each in the lowest with room. Returns the height used.
double draw_x_mark_labels(Canvas& canvas, std::vector<Mark> marks, const Ruler& x, double bottom) {
  std::erase_if(marks, [&](const Mark& mark) { return mark.label.empty() || !x.covers(mark.value); });
  std::stable_sort(marks.begin(), marks.end(),
                   [](const Mark& a, const Mark& b) { return a.value < b.value; });
  std::vector<double> row_ends;
  for (const Mark& mark : marks) {
    const TextStyle style{.size = small_style.size, .colour = mark.colour, .anchor = Anchor::bottom};
    const std::string label = fit_text(mark.label, (x.end() - x.start()) / 2, style);
    const double width = text_width(label, style);
    const double left = std::max(x.start(), std::min(x(mark.value) - width / 2, x.end() - width));
    auto row = std::find_if(row_ends.begin(), row_ends.end(), [&](double end) { return end + 5 <= left; });
    if (row == row_ends.end()) {
      if (row_ends.size() == 3) continue;
      row = row_ends.insert(row, 0);
    }
    *row = left + width;
    canvas.text({left, bottom - style.line_height() * static_cast<double>(row - row_ends.begin())}, label,
                style);
  }
  return small_style.line_height() * static_cast<double>(row_ends.size());
}

void draw_data(Canvas& canvas, const Plot& plot, const Frame& frame) {
  const Rect area = frame.area();
  if (frame.y.covers(0) && frame.y(0) < area.bottom()) {
    canvas.line({area.x, frame.y(0)}, {area.right(), frame.y(0)});
  }
  frame.clip(canvas, [&] {
    for (const Band& band : plot.bands) draw_band(canvas, band, frame);
  });
  for (const Series& series : plot.series) draw_series(canvas, series, frame);
  for (const Mark& mark : plot.x_marks) {
    const double x = frame.x(mark.value);
    if (frame.x.covers(mark.value))
      canvas.line({x, area.y}, {x, area.bottom()}, {mark.colour, 0.8, Dash::dashed});
  }
  for (const Mark& mark : plot.y_marks) {
    const double y = frame.y(mark.value);
    if (frame.y.covers(mark.value))
      canvas.line({area.x, y}, {area.right(), y}, {mark.colour, 0.8, Dash::dashed});
  }
}

double draw_plot(Canvas& canvas, const Plot& plot, const Setting& axes, const DataExtents& data,
                 const std::vector<LegendEntry>& legend, double width) {
  const double left = Ruler::vertical(axes.y, data.y, 0, axes.height).room();
  const Ruler x = Ruler::horizontal(axes.x, data.x, left, width - right_margin);
  Canvas measuring;
  const double top = draw_legend(canvas, legend, {0, 0}, width) +
                     std::max(5.0, draw_x_mark_labels(measuring, plot.x_marks, x, 0));
  const double bottom = top + axes.height;
  const Frame frame{x, Ruler::vertical(axes.y, data.y, top, bottom), axes.x_is_cut || axes.y_is_cut};
  frame.y.draw(canvas, left, x.end());
  x.draw(canvas, bottom, bottom);
  if (canvas.draws()) draw_data(canvas, plot, frame);
  draw_x_mark_labels(canvas, plot.x_marks, x, top);
  return bottom + x.room();
}

}  // namespace

std::vector<LegendEntry> legend_of(const Plot& plot) {
  std::vector<Series> styled;
  for (const Series& series : plot.series) {
    styled.push_back({series.name, {}, series.shape, series.colour, series.marker, series.dash});
  }
  assign_styles(styled);
  std::vector<LegendEntry> entries;
  for (const Series& series : styled) {
    if (series.name.empty()) continue;
    entries.push_back(
        {series.name, series.colour.value_or(colours::accent), series.marker.value_or(Marker::none)});
    if (series.shape != Shape::points && series.shape != Shape::columns) entries.back().line = series.dash;
  }
  for (const Band& band : plot.bands) {
    if (!band.name.empty()) entries.push_back({band.name, mix(colours::paper, band.colour, band_opacity)});
  }
  for (const Mark& mark : plot.y_marks) {
    if (!mark.label.empty()) entries.push_back({mark.label, mark.colour, Marker::none, Dash::dashed});
  }
  return entries;
}

Figure plot_figure(Plot plot) {
  std::vector<LegendEntry> legend = legend_of(plot);
  if (!plot.legend || (legend.size() == 1 && plot.series.size() == 1 && plot.y_marks.empty())) legend.clear();
  assign_styles(plot.series);
  Figure figure{.title = plot.title, .subtitle = plot.subtitle};
  figure.draw = [plot = std::move(plot), legend = std::move(legend)](Canvas& canvas, double width) {
    const Setting axes = setting_of(plot, canvas);
    const DataExtents data = extents_of(plot, axes);
    const double height =
        data.y.empty() ? draw_placeholder(canvas, width) : draw_plot(canvas, plot, axes, data, legend, width);
    if (data.hidden == 0) return height;
    const std::string note =
        "Not shown: " + counted(data.hidden, "value") + " that the axes have no place for.";
    return height + 2 + canvas.paragraph({0, height + 2}, width, note, small_style);
  };
  return figure;
}

}  // namespace perfvault
