#include "reports/figures/history_figure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "engine/parameters.hpp"
#include "reports/chart/plot.hpp"
#include "reports/figures/direction.hpp"
#include "reports/figures/wording.hpp"
#include "reports/table/characters.hpp"
#include "reports/table/format.hpp"
#include "schema/base/dates.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_series = 8;

struct RunAxis {
  Axis axis;
  std::vector<double> of_run;
};

RunAxis run_axis_of(const History& history) {
  RunAxis x{{.label = history.order_by, .zero = false}};
  if (history.numeric_order) {
    for (const HistoryRun& run : history.runs) x.of_run.push_back(number_in(run.order_value));
    x.axis.whole = std::ranges::all_of(x.of_run, [](double value) { return value == std::floor(value); });
  } else if (!history.order_by.empty()) {
    x.axis.scale = Scale::category;
    std::vector<std::string>& names = x.axis.categories;
    for (const HistoryRun& run : history.runs) {
      if (names.empty() || names.back() != run.order_value) names.push_back(run.order_value);
      x.of_run.push_back(static_cast<double>(names.size() - 1));
    }
  } else {
    x.axis = {.label = "Date", .scale = Scale::date};
    for (const HistoryRun& run : history.runs)
      x.of_run.push_back(static_cast<double>(parse_date(run.trial.started_at).first_us) / 1e6);
    // Files that were copied together share one date, and would share one place.
    if (x.of_run.size() > 1 &&
        x.of_run.back() - x.of_run.front() < static_cast<double>(x.of_run.size() - 1)) {
      x.axis = {.label = "Run", .zero = false, .whole = true};
      std::iota(x.of_run.begin(), x.of_run.end(), 1.0);
    }
  }
  return x;
}

Mark mark_of(const Changes& found, const Change& change, const RunAxis& x) {
  std::string label = format_change(change.change);
  if (!change.causes.empty() && !found.history.region) {
    const Cause& cause = change.causes.front();
    const std::string name = shorten_middle(cause.label, 28);
    label = change.hidden ? fmt::format("{} {}, offset", format_change(cause.contribution), name)
                          : label + " " + name;
  }
  return {(x.of_run[change.previous_run] + x.of_run[change.run]) / 2, label,
          change.hidden || !found.history.series[change.series].direction_known ? colours::muted
          : change.worse                                                        ? colours::worse
                                                                                : colours::better};
}

Plot series_plot(const Changes& found, std::size_t index, const RunAxis& x) {
  const RunSeries& series = found.history.series[index];
  Series runs{.name = "Run", .shape = Shape::points, .colour = colours::accent, .marker = Marker::circle};
  Series outliers{
      .name = "Outlier", .shape = Shape::points, .colour = colours::worse, .marker = Marker::ring};
  Series levels{.name = "Level", .shape = Shape::curve, .colour = colours::ink};
  for (const std::size_t run : series.runs)
    (std::ranges::binary_search(found.outliers, run) ? outliers : runs)
        .points.push_back({x.of_run[run], found.history.runs[run].value});
  for (const HeldLevel& level : found.levels) {
    if (level.series != index) continue;
    levels.points.insert(levels.points.end(), {{x.of_run[series.runs[level.positions.begin]], level.value},
                                               {x.of_run[series.runs[level.positions.end - 1]], level.value},
                                               {unknown, unknown}});
  }
  Plot plot{
      .x = x.axis, .y = {.label = series.quantity, .unit = series.unit, .zero = false}, .series = {runs}};
  for (const Series* more : {&levels, &outliers}) {
    if (!more->points.empty()) plot.series.push_back(*more);
  }
  for (const Change& change : found.changes) {
    if (change.series == index) plot.x_marks.push_back(mark_of(found, change, x));
  }
  return plot;
}

/// With "4 processors" before "16 processors".
std::vector<std::size_t> series_by_label(const History& history) {
  std::vector<std::string> labels;
  labels.reserve(history.series.size());
  for (const RunSeries& series : history.series) labels.push_back(series.label);
  return order_of(labels);
}

/// Series too short to have levels, as those of a scaling study are, go in one plot.
Plot joint_plot(const History& history, const RunAxis& x) {
  Plot plot{.x = x.axis, .y = {.label = history.series[0].quantity, .unit = history.unit()}};
  for (const std::size_t index : series_by_label(history)) {
    const RunSeries& series = history.series[index];
    Series& drawn = plot.series.emplace_back(Series{.name = series.label});
    for (const std::size_t run : series.runs)
      drawn.points.push_back({x.of_run[run], history.runs[run].value});
  }
  return plot;
}

/// Those with changes come first, as there may be no room for all.
std::vector<std::size_t> series_to_show(const Changes& found) {
  std::vector<std::size_t> shown = series_by_label(found.history);
  std::stable_partition(shown.begin(), shown.end(), [&](std::size_t index) {
    return std::ranges::count(found.changes, index, &Change::series) > 0;
  });
  shown.resize(std::min(shown.size(), most_series));
  return shown;
}

std::string subtitle_of(const Changes& found) {
  const History& history = found.history;
  std::vector<TrialInfo> trials;
  trials.reserve(history.runs.size());
  for (const HistoryRun& run : history.runs) trials.push_back(run.trial);
  return fmt::format("{}: {}{}, {}", common_name(trials), counted(trials.size(), "run"),
                     history.series.size() > 1 ? fmt::format(" in {} series", history.series.size()) : "",
                     found.changes.empty() ? "no change" : counted(found.changes.size(), "change"));
}

}  // namespace

Figure history_figure(const Changes& found) {
  const History& history = found.history;
  if (history.series.empty()) return plot_figure({.title = "History"});
  const RunAxis x = run_axis_of(history);
  const RunSeries& first = history.series[0];
  const bool alike = std::ranges::all_of(
      history.series, [&](const RunSeries& one) { return one.quantity == first.quantity; });
  const std::string title = fmt::format("{}{}{}", history.region ? history.region->short_name + ": " : "",
                                        alike ? first.quantity : "History",
                                        which_is_better(first.higher_is_better, first.direction_known));
  std::string subtitle = subtitle_of(found);

  if (history.series.size() == 1 || (found.levels.empty() && alike)) {
    Plot plot = history.series.size() == 1 ? series_plot(found, 0, x) : joint_plot(history, x);
    plot.title = title;
    plot.subtitle = subtitle;
    return plot_figure(std::move(plot));
  }
  const std::vector<std::size_t> shown = series_to_show(found);
  if (shown.size() < history.series.size())
    subtitle += fmt::format("; {} of the series are shown", shown.size());
  std::vector<Figure> panels;
  std::vector<LegendEntry> legend;
  for (const std::size_t index : shown) {
    Plot plot = series_plot(found, index, x);
    if (const auto entries = legend_of(plot); entries.size() > legend.size()) legend = entries;
    plot.title = history.series[index].label;
    plot.height = shown.size() == 2 ? 130 : 80;
    plot.legend = false;
    panels.push_back(plot_figure(std::move(plot)));
  }
  return grid_figure(title, subtitle, std::move(panels), shown.size() > 4 ? 2 : 1, legend);
}

}  // namespace perfvault
