#include "reports/figures/compare_figure.hpp"

#include <fmt/core.h>

#include "reports/chart/bars.hpp"
#include "reports/table/format.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_regions = 15;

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

}  // namespace

Figure compare_figure(const Comparison& comparison) {
  Bars bars{.title = fmt::format("{}, B less A ({} is better)", comparison.quantity,
                                 comparison.higher_is_better ? "higher" : "lower"),
            .subtitle = subtitle_of(comparison),
            .axis = {.label = "Difference", .unit = comparison.unit},
            .series = {BarSeries{}},
            .legend = {{"B is worse", colours::worse}, {"B is better", colours::better}}};
  const bool repeats = !std::isnan(comparison.total.low);
  if (repeats) {
    bars.legend.push_back({"Within noise", colours::other});
    bars.legend.push_back({"95% confidence interval", colours::ink, Marker::none, Dash::solid});
  }
  const auto add = [&](const std::string& label, const MeanDifference& values, Presence presence) {
    BarSeries& series = bars.series[0];
    const bool worse = (values.difference() > 0) != comparison.higher_is_better;
    bars.labels.push_back(label);
    bars.notes.push_back(note_on(values, presence, comparison.unit));
    series.values.push_back(values.difference());
    series.row_colours.push_back(values.p_value > 0.05 ? colours::other
                                 : worse               ? colours::worse
                                                       : colours::better);
    if (repeats) series.whiskers.push_back({values.low, values.high});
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
  return bars_figure(std::move(bars));
}

}  // namespace perfvault
