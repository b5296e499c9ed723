#include "reports/figures/profile_figures.hpp"

#include <fmt/core.h>

#include <numeric>

#include "reports/chart/bars.hpp"
#include "reports/chart/region_colours.hpp"
#include "reports/figures/wording.hpp"
#include "reports/table/format.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

Bars stacks_of(const Breakdown& breakdown, std::string title, const std::string& whole) {
  std::vector<TrialInfo> trials;
  for (const Breakdown::Row& row : breakdown.rows) trials.push_back(row.trial);
  return {.title = std::move(title),
          .subtitle = common_name(trials),
          .axis = {.label = fmt::format("Share of {}, over all {}",
                                        breakdown.unit == "s" ? "time" : breakdown.metric, whole),
                   .unit = "%"},
          .labels = trial_labels(trials),
          .stacked = true};
}

/// Regions that are large only in the other trials would get shades of the last one's colours, too like
/// those.
std::vector<Colour> colours_of_regions(const Breakdown& breakdown) {
  const RegionColours of_last(breakdown.region_order);
  std::vector<Colour> hues, palette, unused;
  hues.reserve(breakdown.region_keys.size());
  for (const std::string& key : breakdown.region_keys) hues.push_back(of_last.of(key));
  for (std::size_t at = series_colour_count; at-- > 0;) {
    if (std::ranges::count(hues, palette.emplace_back(series_colour(at))) == 0)
      unused.push_back(palette.back());
  }
  for (Colour& hue : hues) {
    if (breakdown.rows.size() == 1 || unused.empty() || std::ranges::count(palette, hue) > 0) continue;
    hue = unused.back();
    unused.pop_back();
  }
  return hues;
}

}  // namespace

Figure top_figure(const Top& profile, TopOrder order) {
  const bool calls = order == TopOrder::calls;
  const auto has_exclusive = [](const TopRow& row) { return !std::isnan(row.values.exclusive); };
  const bool inclusive = order == TopOrder::inclusive || std::ranges::none_of(profile.rows, has_exclusive);
  const bool by_thread = profile.by_thread() && !calls;
  const std::string what = calls ? "Calls" : metric_title(profile.metric, profile.unit);
  Bars bars{.title = what + " by region",
            .subtitle = fmt::format("{}: {} of {}", runs_name(profile.trial, profile.runs),
                                    profile.rows.size(), counted(profile.regions, "region")),
            .axis = {.label = calls ? what : what + (inclusive ? ", inclusive" : ", exclusive"),
                     .unit = calls ? "count" : profile.unit},
            .series = {{}}};
  if (by_thread) bars.axis.label += ", mean over " + counted(profile.processors, "processor");
  if (!profile.trial.threads && profile.trial.ranks > 1)
    bars.axis.label +=
        ", summed over " + counted(static_cast<std::size_t>(profile.trial.ranks.value_or(0)), "rank");
  std::vector<Activity> activities;
  for (const TopRow& row : profile.rows) {
    const Statistics& statistics = inclusive ? row.inclusive : row.exclusive;
    const double whole = calls ? row.values.calls : inclusive ? row.values.inclusive : row.values.exclusive;
    const double value = by_thread ? statistics.mean : whole;
    const double share = calls ? unknown : profile.share_of(row, inclusive);
    bars.labels.push_back(row.marked_label());
    bars.notes.push_back(format_on_axis(value, bars.axis) +
                         (std::isfinite(share) ? " (" + format_percent(share) + ")" : ""));
    bars.series[0].values.push_back(value);
    bars.series[0].row_colours.push_back(activity_colour(row.activity));
    if (profile.runs > 1 && !calls) {
      const Statistics& runs = inclusive ? row.inclusive_runs : row.exclusive_runs;
      bars.series[0].whiskers.push_back({runs.min, runs.max});
    } else if (by_thread) {
      bars.series[0].whiskers.push_back({statistics.min, statistics.max});
    }
    activities.push_back(row.activity);
  }
  bars.legend = activity_legend(activities);
  if (!bars.series[0].whiskers.empty())
    bars.legend.push_back({profile.runs > 1 ? "Least to most in a run" : "Least to most on a thread",
                           colours::ink, Marker::none, Dash::solid});
  return bars_figure(std::move(bars));
}

Figure activity_breakdown_figure(const Breakdown& breakdown) {
  Bars bars = stacks_of(breakdown, "Share by activity (more work is better)", "processors");
  for (std::size_t part = 0; part < activity_count; ++part) {
    const auto activity = static_cast<Activity>(part);
    BarSeries series{.name = activity_title(activity), .colour = activity_colour(activity)};
    for (const Breakdown::Row& row : breakdown.rows) series.values.push_back(row.activities[part]);
    if (std::any_of(series.values.begin(), series.values.end(), [](double share) { return share > 0; })) {
      bars.series.push_back(std::move(series));
    }
  }
  BarSeries rest{.name = "Not measured", .colour = colours::grid};
  for (const Breakdown::Row& row : breakdown.rows) rest.values.push_back(row.unmeasured);
  if (std::ranges::any_of(rest.values, [](double share) { return share >= 0.005; }))
    bars.series.push_back(std::move(rest));
  for (const Breakdown::Row& row : breakdown.rows)
    bars.notes.emplace_back(std::isnan(row.activities[0]) ? "unknown" : "");
  return bars_figure(std::move(bars));
}

Figure region_breakdown_figure(const Breakdown& breakdown) {
  Bars bars = stacks_of(breakdown, "Share by region", "threads");
  const std::vector<Colour> hues = colours_of_regions(breakdown);
  for (std::size_t at = 0; at < breakdown.regions.size(); ++at)
    bars.series.push_back({.name = breakdown.regions[at], .colour = hues.at(at)});
  bars.series.push_back({.name = "All other regions", .colour = colours::grid});
  for (const Breakdown::Row& row : breakdown.rows) {
    for (std::size_t index = 0; index < row.regions.size(); ++index)
      bars.series[index].values.push_back(row.regions[index]);
    const double rest = 1 - std::accumulate(row.regions.begin(), row.regions.end(), 0.0);
    bars.series.back().values.push_back(std::abs(rest) < 1e-9 ? 0 : rest);
  }
  return bars_figure(std::move(bars));
}

Figure counter_figure(const CounterProfile& profile) {
  const CounterProfile::Ratio& ratio = profile.ratios.at(0);
  const bool rate = ratio.name == "ipc" || ratio.name == "flops";
  return bars_figure({.title = ratio.title + (rate ? " (higher is better)" : " (lower is better)"),
                      .subtitle = "The whole run has " + format_quantity(ratio.overall, ratio.unit),
                      .axis = {.label = ratio.title, .unit = ratio.unit},
                      .labels = profile.regions,
                      .series = {{.values = ratio.values}}});
}

}  // namespace perfvault
