#include "reports/figures/model_figure.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "reports/chart/plot.hpp"
#include "reports/figures/formula.hpp"
#include "reports/figures/parameter_axis.hpp"
#include "reports/table/format.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_model_curves = 7, most_modelled_regions = 4, most_modelled_groups = 8;

class ModelPlotter {
 public:
  ModelPlotter(const Models& models, const ModelGroup& group, const Model& model)
      : models_(models), group_(group), model_(model) {
    for (const ParameterPoint& point : group.points) {
      firsts_.insert(point[0]);
      seconds_.insert(point[1]);
    }
    if (models.predict && !std::isnan(model.prediction.value)) firsts_.insert((*models.predict)[0]);
    plot_.x = parameter_axis(models.of.keys[0], firsts_);
    if (model.fits()) fitted_ = ModelSearch(group.points, models.of.keys.size(), true).fit(model.measured);
  }

  Plot plot(const std::string& quantity) && {
    if (models_.of.keys.size() == 1) {
      add_curve(1, "Model", colours::accent, true);
      add_points(1, "Median", colours::ink, Marker::circle);
    } else {
      add_second_key();
    }
    Extent values;
    for (const double value : model_.measured) values.add(value);
    values.add(model_.prediction.value);
    if (models_.predict && !std::isnan(model_.prediction.value)) add_prediction(*models_.predict);
    plot_.y = {.label = quantity, .unit = models_.of.unit, .scale = scale_for(values)};
    return std::move(plot_);
  }

 private:
  void add_curve(double second, std::string name, Colour colour, bool with_interval) {
    constexpr int steps = 48;
    if (!model_.fits()) return;
    const double first = *firsts_.begin(), last = *firsts_.rbegin();
    Series curve{.name = std::move(name), .shape = Shape::curve, .colour = colour};
    Band interval{.name = "95% interval", .colour = colour};
    for (int step = 0; step <= steps; ++step) {
      const double part = static_cast<double>(step) / steps;
      const double x =
          plot_.x.scale == Scale::log2 ? first * std::pow(last / first, part) : first + (last - first) * part;
      curve.points.push_back({x, model_.function({x, second})});
      if (!with_interval) continue;
      const Estimate estimate = fitted_.at({x, second});
      interval.slices.push_back(
          {x, estimate.value < 0 ? estimate.low : std::max(estimate.low, 0.0), estimate.high});
    }
    plot_.series.push_back(std::move(curve));
    if (with_interval) plot_.bands.push_back(std::move(interval));
  }

  void add_points(double second, std::string name, Colour colour, Marker marker) {
    Series points{.name = std::move(name), .shape = Shape::points, .colour = colour, .marker = marker};
    for (std::size_t at = 0; at < group_.points.size(); ++at) {
      if (group_.points[at][1] == second)
        points.points.push_back({group_.points[at][0], model_.measured[at]});
    }
    plot_.series.push_back(std::move(points));
  }

  /// Of many values, some from the lowest to the highest.
  void add_second_key() {
    const std::vector<double> all(seconds_.begin(), seconds_.end());
    const std::size_t count = std::min(all.size(), most_model_curves);
    for (std::size_t at = 0; at < count; ++at) {
      const double second = all[count == 1 ? 0 : at * (all.size() - 1) / (count - 1)];
      add_curve(second, "", series_colour(at), false);
      add_points(second, fmt::format("{} = {}", models_.of.keys[1], format_number(second)), series_colour(at),
                 series_marker(at));
    }
  }

  void add_prediction(const ParameterPoint& point) {
    const Estimate& predicted = model_.prediction;
    std::string name = "Predicted";
    if (models_.of.keys.size() > 1) {
      add_curve(point[1], "", colours::muted, true);
      name += fmt::format(" at {} = {}", models_.of.keys[1], format_number(point[1]));
    }
    plot_.series.push_back({.name = name + ": " + format_quantity(predicted.value, models_.of.unit),
                            .points = {{point[0], predicted.value}},
                            .shape = Shape::points,
                            .colour = colours::ink,
                            .marker = Marker::ring});
  }

  const Models& models_;
  const ModelGroup& group_;
  const Model& model_;
  std::set<double> firsts_, seconds_;  // the keys' values
  FittedModel fitted_;
  Plot plot_;
};

Figure under_its_formula(Plot plot, const Models& models, const Model& model) {
  const std::string error = format_percent(model.error);
  if (!model.fits()) {
    return with_formula(plot_figure(std::move(plot)), "", {},
                        std::isnan(model.error) ? "No model: " + model.problem
                                                : "No model fits: the best has an error of " + error);
  }
  return with_formula(plot_figure(std::move(plot)), model.function.formula(models.of.keys), models.of.keys,
                      "error " + error + (models.of.alike ? "" : ", over unlike runs"));
}

Figure regions_figure(const Models& models, const ModelGroup& group) {
  std::vector<Figure> panels;
  for (std::size_t at = 1; at < std::min(group.models.size(), most_modelled_regions + 1); ++at) {
    Plot plot = ModelPlotter(models, group, group.models[at]).plot(models.of.region_quantity);
    plot.title = group.models[at].label;
    plot.height = 85;
    plot.legend = false;
    panels.push_back(under_its_formula(std::move(plot), models, group.models[at]));
  }
  return grid_figure("", "", std::move(panels), 2);
}

}  // namespace

Figure model_figure(const Models& models) {
  const std::string subject =
      models.of.region ? models.of.region->short_name + " in " : models.of.quantity + " of ";
  const std::string title = subject + models.of.name + ", and its model";
  std::vector<Figure> panels;
  for (const ModelGroup& group : models.groups) {
    if (panels.size() == most_modelled_groups) break;
    Plot plot = ModelPlotter(models, group, group.models[0]).plot(models.of.quantity);
    plot.title = models.groups.size() > 1 ? group.label
                 : group.label.empty()    ? title
                                          : title + " at " + group.label;
    if (models.groups.size() > 1) plot.height = 100;
    panels.push_back(under_its_formula(std::move(plot), models, group.models[0]));
  }
  if (models.groups.size() > 1) {
    const std::string shown = fmt::format("The first {} of {} groups", panels.size(), models.groups.size());
    const bool is_whole = panels.size() == models.groups.size();
    return grid_figure(title, is_whole ? "" : shown, std::move(panels), 2);
  }
  Figure figure = std::move(panels.at(0));
  if (models.groups[0].models.size() == 1) return figure;
  figure.draw = [above = std::move(figure.draw), below = regions_figure(models, models.groups[0])](
                    Canvas& canvas, double width) {
    const double top = above(canvas, width) + 12;
    Canvas lower = canvas.at({0, top});
    return top + below.draw(lower, width);
  };
  return figure;
}

}  // namespace perfvault
