#include "reports/figures/scaling_figures.hpp"

#include <fmt/core.h>

#include "reports/figures/processor_axis.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

using Reading = double (*)(const ScalingPoint&);

Series series_of(const ScalingSeries& study, std::string name, Reading read) {
  Series series{.name = std::move(name)};
  for (const ScalingPoint& point : study.points)
    series.points.push_back({static_cast<double>(point.processors), read(point)});
  return series;
}

Plot plot_of(const Scaling& result, std::string title, Axis y, Reading read) {
  Plot plot{.title = std::move(title), .y = std::move(y), .height = 96, .legend = false};
  for (const ScalingSeries& study : result.series) {
    const std::string& group = study.points[0].trial.group;
    const bool needs_experiment = group.empty() || result.has_several_experiments();
    plot.series.push_back(series_of(study, needs_experiment ? study.name() : group, read));
  }
  plot.x = processor_axis(plot.series);
  return plot;
}

/// A dashed line for each series, behind them all; the legend names it once.
void add_ideal(Plot& plot, const Scaling& result,
               double (*ideal)(const ScalingPoint&, const ScalingPoint& baseline)) {
  for (const ScalingSeries& study : result.series) {
    Series line{.name = &study == &result.series.front() ? "Ideal" : "", .shape = Shape::reference};
    for (const ScalingPoint& point : study.points) {
      line.points.push_back(
          {static_cast<double>(point.processors), ideal(point, study.points[study.baseline])});
    }
    plot.series.insert(plot.series.begin(), std::move(line));
  }
}

Plot runtime_plot(const Scaling& result) {
  const ScalingSeries& first = result.series.front();
  const std::string what = first.unit == "s" ? "Run time" : first.metric;
  // On a linear axis, a series of far shorter runs would lie flat on the floor.
  const auto lowest = [](const ScalingSeries& study) { return study.points[study.baseline].runtime; };
  const bool lie_far_apart = lowest(*std::ranges::max_element(result.series, {}, lowest)) >
                             10 * lowest(*std::ranges::min_element(result.series, {}, lowest));
  Plot plot = plot_of(result, what + " (lower is better)",
                      {what, first.unit, result.weak && !lie_far_apart ? Scale::linear : Scale::log2},
                      [](const ScalingPoint& point) { return point.runtime; });
  for (std::size_t index = 0; index < result.series.size(); ++index) {
    for (const ScalingPoint& point : result.series[index].points) {
      if (point.runs.size() < 2) continue;
      plot.bands.push_back({.slices = {{static_cast<double>(point.processors), point.runs.front().runtime,
                                        point.runs.back().runtime}},
                            .colour = series_colour(index)});
    }
  }
  if (!plot.bands.empty()) plot.bands.front().name = "Range of repeated runs";
  add_ideal(plot, result, [](const ScalingPoint& point, const ScalingPoint& baseline) {
    return std::isnan(point.ideal_speedup) ? baseline.runtime
                                           : baseline.runtime * baseline.ideal_speedup / point.ideal_speedup;
  });
  return plot;
}

Plot speedup_plot(const Scaling& result) {
  Plot plot = plot_of(result, "Speedup (higher is better)", {.label = "Speedup", .scale = Scale::log2},
                      [](const ScalingPoint& point) { return point.speedup; });
  add_ideal(plot, result, [](const ScalingPoint& point, const ScalingPoint&) { return point.ideal_speedup; });
  return plot;
}

Plot efficiency_plot(const Scaling& result) {
  Plot plot = plot_of(result, "Efficiency (higher is better)", {"Efficiency", "%"},
                      [](const ScalingPoint& point) { return point.efficiency; });
  add_ideal(plot, result, [](const ScalingPoint&, const ScalingPoint&) { return 1.0; });
  return plot;
}

template <double Efficiencies::*factor>
double shown_factor(const ScalingPoint& point) {
  return unless_blindly_perfect(point.efficiencies.*factor, point.has_blind_spot);
}

constexpr std::array<std::pair<const char*, Reading>, 3> plotted_factors{{
    {"Load balance", shown_factor<&Efficiencies::load_balance>},
    {"Communication efficiency", shown_factor<&Efficiencies::communication>},
    {"Parallel efficiency", shown_factor<&Efficiencies::parallel>},
}};

/// On one processor the factors are 100% by their definition.
bool is_measured(const Scaling& result, Reading read) {
  return std::ranges::any_of(result.series, [&](const ScalingSeries& study) {
    return std::ranges::any_of(study.points, [&](const ScalingPoint& point) {
      return point.threads_used > 1 && std::isfinite(read(point));
    });
  });
}

std::vector<Figure> pop_panels(const Scaling& result) {
  std::vector<Figure> panels;
  for (const auto& [name, read] : plotted_factors) {
    if (!is_measured(result, read)) continue;
    Plot plot = plot_of(result, name, {.unit = "%", .high = 1}, read);
    plot.height = 62;
    panels.push_back(plot_figure(std::move(plot)));
  }
  return panels;
}

Figure titled(const Scaling& result, std::vector<Figure> panels, std::size_t columns, const Plot& keyed) {
  const ScalingSeries& first = result.series.front();
  const auto baseline = static_cast<std::size_t>(first.points[first.baseline].processors);
  const std::string subtitle =
      result.series.size() == 1
          ? fmt::format("{}, against its run on {}", first.name(), counted(baseline, "processor"))
      : result.has_several_experiments()
          ? fmt::format("{} studies, each against its own baseline", result.series.size())
          : fmt::format("{}/{}, each group against its own baseline", first.application, first.experiment);
  return grid_figure(result.weak ? "Weak scaling" : "Strong scaling", subtitle, std::move(panels), columns,
                     legend_of(keyed));
}

}  // namespace

Figure scaling_figure(const Scaling& result) {
  if (result.series.empty()) return plot_figure({.title = "Scaling"});
  std::vector<Figure> panels{plot_figure(runtime_plot(result))};
  if (!result.weak) panels.push_back(plot_figure(speedup_plot(result)));
  panels.push_back(plot_figure(efficiency_plot(result)));
  if (!result.weak) {
    panels.push_back(plot_figure(plot_of(result, "Karp-Flatt (lower is better)", {"Serial fraction", "%"},
                                         [](const ScalingPoint& point) { return point.karp_flatt; })));
  }
  std::vector<Figure> rows{grid_figure("", "", std::move(panels), 2)};
  if (std::vector<Figure> factors = pop_panels(result); !factors.empty())
    rows.push_back(grid_figure("", "POP's factors (higher is better)", std::move(factors), 3));
  return titled(result, std::move(rows), 1, runtime_plot(result));
}

bool shows_pop_factors(const Scaling& result) { return pop_panels(result).size() == plotted_factors.size(); }

Figure scaling_summary_figure(const Scaling& result) {
  if (result.series.empty()) return plot_figure({.title = "Scaling"});
  Plot first = result.weak ? runtime_plot(result) : speedup_plot(result);
  Plot second = efficiency_plot(result);
  first.height = second.height = 130;
  return titled(result, {plot_figure(first), plot_figure(second)}, 2, first);
}

}  // namespace perfvault
