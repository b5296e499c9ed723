// A chart that draws itself at any width, so the same one serves a file and a report page.
//
//   Figure figure{.title = "Two lanes", .draw = [lanes](Canvas& canvas, double width) {
//     canvas.raster(lanes, {0, 0, width, 40});
//     return 40.0;
//   }};
//   save_figure(figure, "lanes.svg");
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "reports/chart/canvas.hpp"
#include "reports/chart/chart_options.hpp"
#include "reports/chart/legend.hpp"

namespace perfvault {

/// The width of a report page's text. Keep a figure under `tallest_figure`, or the report shrinks it.
inline constexpr double page_text_width = 483;
inline constexpr double tallest_figure = 620;

struct Figure {
  std::string title;               // says which value is better, where one is
  std::string subtitle;            // what it shows: the trial, the metric
  double width = page_text_width;  // in a file of its own
  /// Draws what lies under the titles, from (0, 0), and returns its height. It owns its data, and is called
  /// more than once: first on a canvas that only measures.
  std::function<double(Canvas& canvas, double width)> draw;
};

/// With its titles, from (0, 0). Returns the height.
double draw_figure(Canvas& canvas, const Figure& figure, double width);
double figure_height(const Figure& figure, double width);

/// `panels` in rows of `most_columns`, or of fewer where they lack room, under one legend.
Figure grid_figure(std::string title, std::string subtitle, std::vector<Figure> panels,
                   std::size_t most_columns, std::vector<LegendEntry> legend = {});
/// For a chart with nothing to show: a box that says why. Returns its height.
double draw_placeholder(Canvas& canvas, double width, std::string_view reason = "Nothing to show");

/// Throws UsageError unless `path` ends in .svg, .pdf or .png. Call it before doing the work.
void check_figure_path(const std::string& path);
/// Replaces the file only once the new one is whole. Throws UsageError for options that do not suit the
/// figure.
/// Returns the font size.
double save_figure(const Figure& figure, const std::string& path, const ChartOptions& options = {});

}  // namespace perfvault
