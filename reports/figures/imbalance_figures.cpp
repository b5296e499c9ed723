#include "reports/figures/imbalance_figures.hpp"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "engine/processors.hpp"
#include "reports/chart/bars.hpp"
#include "reports/figures/processor_axis.hpp"
#include "reports/figures/wording.hpp"
#include "reports/table/format.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_panels = 4;

struct Statistic {
  std::string_view title, axis;
  double Balance::*member;
};

constexpr std::array<Statistic, 5> statistics_shown{{
    {"Load balance (higher is better)", "Mean / maximum", &Balance::load_balance},
    {"Standard deviation (lower is better)", "Over threads", &Balance::stddev},
    {"Minimum (less MPI is better)", "Share of a thread's time", &Balance::min},
    {"Maximum (less MPI is better)", "Share of a thread's time", &Balance::max},
    {"Mean (less MPI is better)", "Share of a thread's time", &Balance::mean},
}};

using BySize = std::map<double, std::vector<const TrialBalance*>>;

/// A category and its kernel form share a hue, and often coincide: the dashes let both be seen.
Series category_series(std::size_t category) {
  static constexpr std::array<std::size_t, 4> hues{4, 0, 1, 5};
  return {.name = std::string(category_names[category]),
          .colour = series_colour(hues[category]),
          .marker = std::array{Marker::square, Marker::circle, Marker::diamond, Marker::triangle}[category],
          .dash = category % 2 == 0 ? Dash::dashed : Dash::solid};
}

Plot statistic_plot(const BySize& sizes, const Statistic& statistic) {
  Plot plot{.title = std::string(statistic.title),
            .y = {.label = std::string(statistic.axis), .unit = "%"},
            .height = 100,
            .legend = false};
  for (std::size_t category = 0; category < category_names.size(); ++category) {
    plot.series.push_back(category_series(category));
    for (const auto& [size, runs] : sizes) {
      std::vector<double> values;
      for (const TrialBalance* run : runs) {
        const bool is_verdict = statistic.member == &Balance::load_balance;
        values.push_back(unless_blindly_perfect(run->categories[category].*statistic.member,
                                                is_verdict && run->has_blind_spot));
      }
      plot.series.back().points.push_back({size, quantile(values, 0.5)});
    }
  }
  plot.x = processor_axis(plot.series);
  return plot;
}

/// The sixth cell of the grid.
Figure key_panel(const std::vector<LegendEntry>& entries) {
  return {.draw = [entries](Canvas& canvas, double width) {
    double y = 8;
    for (const LegendEntry& entry : entries) y += draw_legend(canvas, {entry}, {36, y}, width - 36);
    return y + canvas.paragraph({36, y}, width - 36,
                                "The kernel categories leave out MPI_Init and MPI_Finalize.",
                                {.colour = colours::muted});
  }};
}

Figure over_sizes(const BySize& sizes, std::string subtitle) {
  std::vector<Figure> panels;
  for (const Statistic& statistic : statistics_shown)
    panels.push_back(plot_figure(statistic_plot(sizes, statistic)));
  panels.push_back(key_panel(legend_of(statistic_plot(sizes, statistics_shown.front()))));
  return grid_figure("Computation and MPI over the threads, by processor count", std::move(subtitle),
                     std::move(panels), 2);
}

Figure at_one_size(const TrialBalance& trial) {
  Bars bars{.title = "Computation and MPI over the threads (a shorter range is better)",
            .subtitle = trial.trial.label(),
            .axis = {.label = "Mean share of a thread's time", .unit = "%", .high = 1},
            .series = {{}},
            .legend = {{"Least to most on a thread", colours::ink, Marker::none, Dash::solid}}};
  for (std::size_t category = 0; category < category_names.size(); ++category) {
    const Balance& balance = trial.categories[category];
    bars.labels.emplace_back(category_names[category]);
    const double shown = unless_blindly_perfect(balance.load_balance, trial.has_blind_spot);
    bars.notes.push_back(std::isnan(balance.load_balance) ? "none"
                         : std::isnan(shown)              ? "load balance unknown"
                                                          : "load balance " + format_percent(shown));
    bars.series[0].values.push_back(balance.mean);
    bars.series[0].whiskers.push_back({balance.min, balance.max});
    bars.series[0].row_colours.push_back(
        activity_colour(category < 2 ? Activity::working : Activity::communication));
  }
  return bars_figure(std::move(bars));
}

Figure experiment_figure(const BySize& sizes) {
  const TrialBalance& last = *sizes.rbegin()->second.back();
  if (sizes.size() == 1) return at_one_size(last);
  const bool repeats =
      std::any_of(sizes.begin(), sizes.end(), [](const auto& size) { return size.second.size() > 1; });
  return over_sizes(sizes, last.trial.series_name() + (repeats ? "; the median of repeated runs" : ""));
}

Figure uneven_regions(const TrialRegionImbalance& trial) {
  const std::string noun = trial.trial.threads ? "thread" : "rank";
  Bars bars{.title = "Imbalance by region (less above the mean is better)",
            .subtitle = fmt::format("{}: {} over {}", trial.trial.full_name(), trial.metric,
                                    counted(trial.threads, noun)),
            .axis = {.label = metric_title(trial.metric, trial.unit) + " on the " + noun + " with the most",
                     .unit = trial.unit},
            .series = {{.name = "Mean", .colour = colours::other},
                       {.name = "Maximum less mean", .colour = colours::worse}},
            .stacked = true};
  for (const UnevenRegion& region : trial.regions) {
    bars.labels.push_back(region.label);
    bars.series[0].values.push_back(region.values.mean);
    bars.series[1].values.push_back(region.imbalance());
    bars.notes.push_back("+" + format_quantity(region.imbalance(), trial.unit) +
                         (region.highest.empty() ? "" : " on " + region.highest[0].name));
  }
  return bars_figure(std::move(bars));
}

/// The last few of `count` figures, one under the other.
Figure last_of(std::size_t count, std::string_view noun, const std::function<Figure(std::size_t)>& make) {
  if (count == 1) return make(0);
  std::vector<Figure> panels;
  for (std::size_t index = count - std::min(count, most_panels); index < count; ++index)
    panels.push_back(make(index));
  const std::string subtitle =
      (count > most_panels ? fmt::format("The last {} of ", most_panels) : "") + counted(count, noun);
  return grid_figure("Imbalance", subtitle, std::move(panels), 1);
}

}  // namespace

Figure imbalance_figure(const Imbalance& result) {
  std::vector<BySize> experiments;
  std::string name;
  for (const TrialBalance& trial : result.trials) {
    if (std::exchange(name, trial.trial.series_name()) != trial.trial.series_name())
      experiments.emplace_back();
    experiments.back()[static_cast<double>(trial.trial.processors.value_or(1))].push_back(&trial);
  }
  return last_of(experiments.size(),
                 result.trials.empty() || result.trials[0].trial.group.empty() ? "experiment" : "group",
                 [&](std::size_t index) { return experiment_figure(experiments[index]); });
}

Figure region_imbalance_figure(const RegionImbalance& result) {
  return last_of(result.trials.size(), "trial",
                 [&](std::size_t index) { return uneven_regions(result.trials[index]); });
}

}  // namespace perfvault
