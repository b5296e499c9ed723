#include "reports/figures/scaling_models_figure.hpp"

#include <fmt/core.h>

#include <cmath>

#include "reports/chart/plot.hpp"
#include "reports/figures/formula.hpp"
#include "reports/figures/wording.hpp"
#include "reports/table/format.hpp"

namespace perfvault {
namespace {

constexpr int curve_steps = 48;
constexpr std::size_t most_region_panels = 4;

Figure model_panel(Plot plot, const ScalingModel& model) {
  const std::string error = format_percent(model.form.cross_validated_error);
  if (model.fits())
    return with_formula(plot_figure(std::move(plot)), model.formula(), {"p"}, "error " + error);
  plot.subtitle = std::isnan(model.form.cross_validated_error)
                      ? "No model: " + model.problem
                      : "No model fits: the best has an error of " + error;
  return plot_figure(std::move(plot));
}

void add_model(Plot& plot, const ScalingModel& model, std::optional<double> predicted_at) {
  const double first = std::min(model.measured.front().processors, predicted_at.value_or(INFINITY));
  const double last = std::max(model.measured.back().processors, predicted_at.value_or(0));
  Series curve{.name = "model", .shape = Shape::curve, .colour = colours::accent};
  Band interval{.name = "95% interval"};
  for (int step = 0; step <= curve_steps; ++step) {
    const double processors = first * std::pow(last / first, static_cast<double>(step) / curve_steps);
    const Estimate estimate = model.at(processors);
    curve.points.push_back({processors, estimate.value});
    interval.slices.push_back({processors, std::max(estimate.low, 0.0), estimate.high});
  }
  plot.series.push_back(std::move(curve));
  plot.bands.push_back(std::move(interval));
}

Plot plot_of(const ScalingModel& model, const SeriesModels& series, std::optional<std::int64_t> predict) {
  Plot plot{.title = model.label,
            .x = {.label = "Processors, p", .scale = Scale::log2, .whole = true},
            .y = {.label = metric_title(series.metric, series.unit), .unit = series.unit}};
  std::optional<double> predicted_at;
  if (predict && !std::isnan(model.prediction.value)) predicted_at = static_cast<double>(*predict);
  if (model.fits()) add_model(plot, model, predicted_at);

  Series measured{
      .name = "measured", .shape = Shape::points, .colour = colours::ink, .marker = Marker::circle};
  Extent values;
  for (const Observation& point : model.measured) {
    measured.points.push_back({point.processors, point.value});
    values.add(point.value);
  }
  plot.series.push_back(std::move(measured));
  if (values.low > 0 && values.high > 8 * values.low) plot.y.scale = Scale::log2;
  if (predicted_at) {
    plot.series.push_back({.name = "predicted: " + format_quantity(model.prediction.value, series.unit),
                           .points = {{*predicted_at, model.prediction.value}},
                           .shape = Shape::points,
                           .colour = colours::worse,
                           .marker = Marker::diamond});
  }
  return plot;
}

Figure series_figure(const SeriesModels& series, std::optional<std::int64_t> predict) {
  Plot whole = plot_of(series.models[0], series, predict);
  whole.title += fmt::format(" of {}, and its model", series.name);
  std::vector<Figure> regions;
  for (std::size_t at = 1; at < series.models.size() && regions.size() < most_region_panels; ++at) {
    if (!series.models[at].fits()) continue;
    Plot plot = plot_of(series.models[at], series, predict);
    plot.y.label += " per processor";
    plot.height = 85;
    plot.legend = false;
    regions.push_back(model_panel(std::move(plot), series.models[at]));
  }
  Figure figure = model_panel(std::move(whole), series.models[0]);
  if (regions.empty()) return figure;
  figure.draw = [above = figure.draw, below = grid_figure("", "", std::move(regions), 2)](Canvas& canvas,
                                                                                          double width) {
    const double top = above(canvas, width) + 12;
    Canvas lower = canvas.at({0, top});
    return top + below.draw(lower, width);
  };
  return figure;
}

}  // namespace

Figure scaling_models_figure(const ScalingModels& result) {
  std::vector<Figure> panels;
  for (const SeriesModels& series : result.series) panels.push_back(series_figure(series, result.predict));
  return panels.size() == 1 ? panels[0] : grid_figure("Scaling models", "", std::move(panels), 1);
}

}  // namespace perfvault
