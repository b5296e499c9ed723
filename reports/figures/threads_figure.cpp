#include "reports/figures/threads_figure.hpp"

#include <fmt/core.h>

#include "reports/chart/plot.hpp"
#include "reports/table/format.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_thread_columns = 256;

Axis value_axis(const ThreadValues& values) {
  return {.label = values.cost == CostKind::exclusive ? "Exclusive cost" : "Inclusive cost",
          .unit = values.unit};
}

std::string subtitle_of(const ThreadValues& values) {
  return fmt::format("{}: {} on {}", values.trial.full_name(), values.metric,
                     counted(values.rows.size(), "thread"));
}

Mark mean_mark(const ThreadValues& values) {
  return {values.statistics.mean, "mean " + format_quantity(values.statistics.mean, values.unit)};
}

/// Whether the rows' ranks rise, so that a rank can stand for its thread.
bool one_thread_a_rank(const ThreadValues& values) {
  const auto out_of_order = [](const ThreadValue& one, const ThreadValue& next) {
    return one.thread.rank >= next.thread.rank;
  };
  return !values.sorted &&
         std::adjacent_find(values.rows.begin(), values.rows.end(), out_of_order) == values.rows.end();
}

void add_groups(Plot& plot, const std::vector<Point>& points) {
  const std::size_t size = (points.size() + most_thread_columns - 1) / most_thread_columns;
  Band range{.name = fmt::format("range of {} neighbours", size)};
  Series means{
      .name = fmt::format("mean of {} neighbours", size), .shape = Shape::curve, .colour = colours::accent};
  for (std::size_t first = 0; first < points.size(); first += size) {
    const std::size_t end = std::min(first + size, points.size());
    Extent extent;
    std::vector<double> finite;
    for (std::size_t index = first; index < end; ++index) {
      extent.add(points[index].y);
      if (std::isfinite(points[index].y)) finite.push_back(points[index].y);
    }
    means.points.push_back({(points[first].x + points[end - 1].x) / 2, statistics(finite).mean});
    if (extent.empty()) continue;
    range.slices.push_back({points[first].x, extent.low, extent.high});
    range.slices.push_back({points[end - 1].x, extent.low, extent.high});
  }
  plot.bands.push_back(std::move(range));
  plot.series.push_back(std::move(means));
}

/// Names the greatest value's thread, which one pixel among thousands would not.
void add_greatest(Plot& plot, const ThreadValues& values, const std::vector<Point>& points) {
  for (std::size_t index = 0; index < points.size(); ++index) {
    if (points[index].y != values.statistics.max) continue;
    plot.series.push_back({.name = fmt::format("greatest: {}, {}", values.rows[index].thread.name,
                                               format_quantity(points[index].y, values.unit)),
                           .points = {points[index]},
                           .shape = Shape::points,
                           .colour = colours::worse,
                           .marker = Marker::diamond});
    return;
  }
}

}  // namespace

Figure threads_figure(const ThreadValues& values) {
  const bool by_rank = one_thread_a_rank(values);
  Plot plot{.title = values.label + " on each thread",
            .subtitle = subtitle_of(values),
            .x = {.label = by_rank         ? "Rank"
                           : values.sorted ? "Threads, the greatest value first"
                                           : "Threads, in the order of their ranks",
                  .zero = false,
                  .whole = true},
            .y = value_axis(values),
            .y_marks = {mean_mark(values)}};
  std::vector<Point> points;
  for (const ThreadValue& row : values.rows) {
    points.push_back(
        {by_rank ? static_cast<double>(row.thread.rank) : static_cast<double>(points.size()), row.value});
  }
  if (!points.empty()) {
    const double margin = std::max(0.6, (points.back().x - points.front().x) / 150);
    plot.x.low = points.front().x - margin;
    plot.x.high = points.back().x + margin;
  }
  if (points.size() <= most_thread_columns)
    plot.series.push_back({.points = points, .shape = Shape::columns, .colour = colours::accent});
  if (points.size() > most_thread_columns) add_groups(plot, points);
  if (values.statistics.max > values.statistics.min) add_greatest(plot, values, points);
  return plot_figure(std::move(plot));
}

Figure histogram_figure(const ThreadValues& values, const std::vector<HistogramBin>& bins) {
  Plot plot{.title = values.label + ": distribution over threads",
            .subtitle = subtitle_of(values),
            .x = value_axis(values),
            .y = {.label = "Threads", .whole = true},
            .x_marks = {mean_mark(values)}};
  plot.x.zero = false;
  Series columns{.shape = Shape::columns, .colour = colours::accent};
  // One outlier among thousands of threads makes a column too low to see.
  Series rare{.name = "a bin of very few threads",
              .shape = Shape::points,
              .colour = colours::worse,
              .marker = Marker::diamond};
  for (const HistogramBin& bin : bins) {
    columns.points.push_back({(bin.low + bin.high) / 2, static_cast<double>(bin.ranks.size())});
    if (!bin.ranks.empty() && bin.ranks.size() * 200 < values.rows.size())
      rare.points.push_back(columns.points.back());
  }
  plot.series.push_back(std::move(columns));
  if (!rare.points.empty()) plot.series.push_back(std::move(rare));
  return plot_figure(std::move(plot));
}

}  // namespace perfvault
