// Horizontal bars, a row a label: side by side, or stacked.
//
//   bars_figure({.title = "Time by region", .axis = {.label = "Time", .unit = "s"},
//                .labels = {"solve", "MPI_Recv"}, .series = {{.values = {12.5, 3.1}}}});
#pragma once

#include "reports/chart/axis.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

struct BarSeries {
  std::string name;            // in the legend, unless empty
  std::vector<double> values;  // one a row; a negative one points left, and one that is not finite has no bar
  std::optional<Colour> colour;     // otherwise the palette's next
  std::vector<Colour> row_colours;  // if given, in place of `colour`
  std::vector<Extent> whiskers;     // if given, a range around each value; not when stacked
};

struct Bars {
  std::string title;
  std::string subtitle;
  Axis axis;
  std::vector<std::string> labels;  // a long one wraps
  std::vector<BarSeries> series;
  bool stacked = false;  // segments with room show their values
  std::vector<std::string>
      notes;  // at the end of each row; without them, bars side by side show their values
  std::vector<LegendEntry> legend;  // after the series' own entries, to explain `row_colours` or whiskers
};

/// Rows after the first `most_bar_rows` are left out, and counted under the chart.
inline constexpr std::size_t most_bar_rows = 60;
Figure bars_figure(Bars bars);

}  // namespace perfvault
