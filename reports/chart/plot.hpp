// Lines and points against two axes.
//
//   plot_figure({.title = "Run time (lower is better)",
//                .x = {.label = "Processors", .scale = Scale::log2},
//                .y = {.label = "Time", .unit = "s"},
//                .series = {{.name = "strong", .points = {{2, 870}, {4, 450}}}}});
#pragma once

#include "reports/chart/axis.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

enum class Shape : std::uint8_t {
  line,       // with markers, while they have room
  curve,      // a line without markers, for a model
  points,     // markers alone
  steps,      // each value holds until the next x
  columns,    // from 0, centred on x, as wide as the closest two allow
  reference,  // a grey dashed line, such as the ideal; it takes no colour from the palette
};

struct Series {
  std::string name;  // in the legend, unless empty
  /// NaN leaves a gap. Any number of points will do: those that would coincide are dropped, never a peak.
  std::vector<Point> points;
  Shape shape = Shape::line;
  std::optional<Colour> colour;  // otherwise the palette's next
  std::optional<Marker> marker;
  Dash dash = Dash::solid;
};

/// A shaded range behind the series; at a lone x, a whisker.
struct Band {
  struct Slice {
    double x = 0;
    double low = 0;
    double high = 0;
  };
  std::string name;
  std::vector<Slice> slices;  // by rising x
  Colour colour = colours::accent;
};

/// A dashed line across the plot, with its label beside it where that has room.
struct Mark {
  double value = 0;
  std::string label;
  Colour colour = colours::muted;
};

struct Plot {
  std::string title;
  std::string subtitle;
  Axis x;
  Axis y;
  std::vector<Series> series;
  std::vector<Band> bands;
  std::vector<Mark> x_marks;
  std::vector<Mark> y_marks;  // their labels go in the legend
  double height = 170;        // between the axes
  bool legend = true;         // a lone entry is left out
};

/// Values that the axes cannot show (infinite, or not positive on a log axis) are counted under the plot.
Figure plot_figure(Plot plot);
/// For a grid whose panels share one legend.
std::vector<LegendEntry> legend_of(const Plot& plot);

}  // namespace perfvault
