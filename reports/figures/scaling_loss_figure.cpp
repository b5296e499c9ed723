#include "reports/figures/scaling_loss_figure.hpp"

#include <fmt/core.h>

#include <cmath>

#include "reports/chart/bars.hpp"
#include "reports/figures/wording.hpp"
#include "reports/table/format.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_rows = 12;
constexpr double least_drawn_loss = 0.0005;

Figure series_figure(const ScalingLoss& result, const SeriesLoss& series) {
  const std::string_view noun = result.by == LossBy::path ? "call path" : "region";
  Bars bars{
      .title = fmt::format("{} scaling loss by {} (lower is better)", result.weak ? "Weak" : "Strong", noun),
      .subtitle = fmt::format("{}: {} in all, at {} processors against {}", series.trial.series_name(),
                              format_percent(series.loss), series.processors, series.baseline_processors),
      .axis = {.label = "Share of the larger run's cost", .unit = "%"}};
  BarSeries losses;
  std::vector<Activity> activities;
  double rest = series.loss;
  for (const LossRow* row : largest_losses(series, most_rows)) {
    if (std::abs(row->loss) < least_drawn_loss) continue;
    bars.labels.push_back(row->label);
    losses.values.push_back(row->loss);
    losses.row_colours.push_back(activity_colour(row->activity));
    activities.push_back(row->activity);
    rest -= row->loss;
  }
  if (const std::size_t others = series.rows.size() - bars.labels.size(); others > 0) {
    bars.labels.push_back(counted(others, fmt::format("other {}", noun)));
    losses.values.push_back(rest);
    losses.row_colours.push_back(colours::other);
  }
  bars.series = {std::move(losses)};
  bars.legend = activity_legend(activities);
  return bars_figure(std::move(bars));
}

}  // namespace

Figure scaling_loss_figure(const ScalingLoss& result) {
  std::vector<Figure> panels;
  for (const SeriesLoss& series : result.series) panels.push_back(series_figure(result, series));
  return panels.size() == 1 ? panels[0] : grid_figure("Scaling loss", "", std::move(panels), 1);
}

}  // namespace perfvault
