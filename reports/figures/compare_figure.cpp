#include "reports/figures/compare_figure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "reports/chart/bars.hpp"
#include "reports/figures/direction.hpp"
#include "reports/table/format.hpp"

namespace perfvault {
namespace {

constexpr std::size_t regions_alone = 15, regions_in_a_panel = 5, most_compared_panels = 8;

std::string with_sign(double value, const std::string& unit) {
  return (value > 0 ? "+" : "") + format_quantity(value, unit);
}

std::string note_on(const MeanDifference& values, Presence presence, const std::string& unit) {
  if (presence == Presence::both && !std::isfinite(values.change()))
    return with_sign(values.difference(), unit);
  const std::string remark = presence == Presence::added      ? "new"
                             : presence == Presence::vanished ? "vanished"
                                                              : format_change(values.change());
  return fmt::format("{} ({})", with_sign(values.difference(), unit), remark);
}

std::string subtitle_of(const Comparison& comparison) {
  const MeanDifference& runtime = comparison.runtime_s;
  std::string sides = fmt::format("A: {}. B: {}.", comparison.a.label, comparison.b.label);
  if (std::isnan(runtime.difference())) return sides;
  return fmt::format("{} Run time: {} in A, {} in B ({}).", sides, format_quantity(runtime.a, "s"),
                     format_quantity(runtime.b, "s"), format_change(runtime.change()));
}

/// With a legend for the colours that `add_difference` gives.
Bars difference_bars(const Comparison& comparison, const std::string& what, bool repeats) {
  Bars bars{.title = what + which_is_better(comparison.higher_is_better, comparison.direction_known),
            .series = {BarSeries{}}};
  if (comparison.direction_known)
    bars.legend = {{"B is worse", colours::worse}, {"B is better", colours::better}};
  if (repeats) {
    bars.legend.push_back({"Within noise", colours::other});
    bars.legend.push_back({"95% confidence interval", colours::ink, Marker::none, Dash::solid});
  }
  return bars;
}

void add_difference(Bars& bars, const Comparison& comparison, const MeanDifference& values,
                    double divisor = 1) {
  BarSeries& series = bars.series[0];
  const bool worse = (values.difference() > 0) != comparison.higher_is_better;
  series.values.push_back(values.difference() / divisor);
  series.whiskers.push_back({values.low / divisor, values.high / divisor});
  series.row_colours.push_back(values.p_value > 0.05         ? colours::other
                               : !comparison.direction_known ? colours::muted
                               : worse                       ? colours::worse
                                                             : colours::better);
}

/// As fractions, since the pairs' sizes may lie far apart. Where not all have room, the largest changes do.
Figure pairs_figure(const Comparisons& comparisons) {
  const std::vector<Comparison>& pairs = comparisons.groups;
  const bool repeats =
      std::ranges::any_of(pairs, [](const Comparison& pair) { return !std::isnan(pair.judged.low); });
  Bars bars = difference_bars(pairs[0], pairs[0].judged_quantity + ", B against A", repeats);
  bars.subtitle = fmt::format("A: {}. B: {}.", comparisons.selections[0], comparisons.selections[1]);
  bars.axis = {.label = "Change", .unit = "%"};
  std::vector<std::reference_wrapper<const Comparison>> shown(pairs.begin(), pairs.end());
  if (shown.size() > most_bar_rows) {
    std::ranges::stable_sort(shown, std::greater{}, [](const Comparison& pair) {
      return std::fmax(std::abs(pair.judged.change()), 0.0);
    });
  }
  for (const Comparison& pair : shown) {
    const MeanDifference& values = pair.judged;
    bars.labels.push_back(pair.group);
    bars.notes.push_back(fmt::format("{} (A {}, B {})", format_change(values.change()),
                                     format_quantity(values.a, pair.unit),
                                     format_quantity(values.b, pair.unit)));
    add_difference(bars, pair, values, std::abs(values.a));
  }
  return bars_figure(std::move(bars));
}

Bars region_bars(const Comparison& comparison, std::size_t most_regions) {
  Bars bars =
      difference_bars(comparison, comparison.quantity + ", B minus A", !std::isnan(comparison.total.low));
  bars.subtitle = subtitle_of(comparison);
  bars.axis = {.label = "Difference", .unit = comparison.unit};
  const auto add = [&](const std::string& label, const MeanDifference& values, Presence presence) {
    bars.labels.push_back(label);
    bars.notes.push_back(note_on(values, presence, comparison.unit));
    add_difference(bars, comparison, values);
  };

  add("Total", comparison.total, Presence::both);
  MeanDifference rest{comparison.total.a, comparison.total.b};
  std::size_t shown = 0;
  for (const RegionComparison& row : comparison.regions) {
    if (!row.region || shown == most_regions) break;
    add(row.label, row.exclusive, row.presence);
    rest.a -= row.exclusive.a;
    rest.b -= row.exclusive.b;
    ++shown;
  }
  if (comparison.additive && shown < comparison.regions.size()) {
    add("All other regions", rest, Presence::both);
    bars.series[0].row_colours.back() = colours::muted;
  }
  if (std::isnan(comparison.total.low)) bars.series[0].whiskers.clear();
  return bars;
}

}  // namespace

Figure compare_figure(const Comparison& comparison) {
  return bars_figure(region_bars(comparison, regions_alone));
}

Figure comparisons_figure(const Comparisons& comparisons) {
  const std::vector<Comparison>& groups = comparisons.groups;
  if (comparisons.paired || groups.size() > most_compared_panels) return pairs_figure(comparisons);
  if (groups[0].group.empty()) return compare_figure(groups[0]);
  std::string title;
  std::vector<Figure> panels;
  std::vector<LegendEntry> legend;
  for (const Comparison& group : groups) {
    Bars bars = region_bars(group, regions_in_a_panel);
    title = std::exchange(bars.title, group.group);
    if (bars.legend.size() > legend.size()) legend = bars.legend;
    bars.legend.clear();
    panels.push_back(bars_figure(std::move(bars)));
  }
  return grid_figure(title, "", std::move(panels), 1, legend);
}

}  // namespace perfvault
