#include "reports/figures/sweep_figure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "engine/parameters.hpp"
#include "reports/chart/bars.hpp"
#include "reports/chart/plot.hpp"
#include "reports/figures/direction.hpp"
#include "reports/figures/parameter_axis.hpp"
#include "reports/table/format.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_sweep_lines = 12, most_sweep_panels = 4;

/// A key's values in all groups, in their order.
struct KeyValues {
  KeyValues(const Sweep& sweep, std::size_t key) {
    std::vector<std::string> seen;
    for (const SweptGroup& group : sweep.groups) {
      for (const SweptSetting& setting : group.settings) {
        if (positions.try_emplace(setting.key_values[key]).second) seen.push_back(setting.key_values[key]);
      }
    }
    for (const std::size_t at : order_of(seen)) {
      positions[seen[at]] = texts.size();
      texts.push_back(seen[at]);
    }
  }

  std::vector<std::string> texts;
  std::map<std::string, std::size_t> positions;
};

Figure sweep_lines(const Sweep& sweep) {
  const KeyValues key(sweep, 0);
  const bool numeric = are_numbers(key.texts);
  Plot plot{.x = {.label = sweep.of.keys[0], .scale = Scale::category, .categories = key.texts}};
  if (numeric) {
    std::set<double> numbers;
    for (const std::string& text : key.texts) numbers.insert(number_in(text));
    plot.x = parameter_axis(sweep.of.keys[0], numbers);
  }
  Series best{.name = "Best median", .shape = Shape::points, .colour = colours::ink, .marker = Marker::ring};
  Extent values;
  const std::size_t lines = std::min(sweep.groups.size(), most_sweep_lines);
  for (std::size_t at = 0; at < lines; ++at) {
    const SweptGroup& group = sweep.groups[at];
    // Nothing lies between two names, so their points are not joined, and groups stand side by side.
    const double aside =
        (static_cast<double>(at) - static_cast<double>(lines - 1) / 2) * 0.4 / static_cast<double>(lines);
    Series line{.name = group.label.empty() ? "Median" : group.label,
                .shape = numeric ? Shape::line : Shape::points,
                .colour = series_colour(at)};
    for (const SweptSetting& setting : group.settings) {
      const std::string& text = setting.key_values[0];
      const double x = numeric ? number_in(text) : static_cast<double>(key.positions.at(text)) + aside;
      line.points.push_back({x, setting.median.value});
      values.add(setting.median.value);
      if (setting.runs > 1)
        plot.bands.push_back({"", {{x, setting.median.low, setting.median.high}}, series_colour(at)});
    }
    best.points.push_back(line.points[group.best]);
    plot.series.push_back(std::move(line));
  }
  if (!plot.bands.empty()) plot.bands[0].name = "95% interval";
  plot.series.push_back(std::move(best));
  plot.y = {.label = sweep.of.quantity, .unit = sweep.of.unit, .scale = scale_for(values), .zero = false};
  return plot_figure(std::move(plot));
}

/// The first key runs along it, and the second up. The further a setting is from the best, the darker it is.
class SweepMap {
 public:
  SweepMap(const Sweep& sweep, SweptGroup group)
      : group_(std::move(group)),
        keys_(sweep.of.keys),
        unit_(sweep.of.unit),
        columns_(sweep, 0),
        rows_(sweep, 1) {
    for (const SweptSetting& setting : group_.settings) values_.add(setting.median.value);
    best_ = sweep.higher_is_better ? values_.high : values_.low;
    worst_ = sweep.higher_is_better ? values_.low : values_.high;
  }

  double operator()(Canvas& canvas, double width) const {
    const auto rows = static_cast<double>(rows_.texts.size()),
               columns = static_cast<double>(columns_.texts.size());
    const TextStyle title{.align = Align::centre};
    double labels = 0;
    for (const std::string& text : rows_.texts)
      labels = std::max(labels, std::min(text_width(text), width / 4));
    const double left = title.line_height() + labels + 10, top = draw_key(canvas, width);
    const Rect area{left, top, std::min(width - left, 90 * columns), std::clamp(22 * rows, 44.0, 300.0)};
    const Point cell{area.width / columns, area.height / rows};
    const auto box_of = [&](const SweptSetting& setting) {
      return Rect{left + cell.x * static_cast<double>(columns_.positions.at(setting.key_values[0])),
                  area.bottom() - cell.y * static_cast<double>(rows_.positions.at(setting.key_values[1]) + 1),
                  cell.x, cell.y};
    };
    for (const SweptSetting& setting : group_.settings) draw_cell(canvas, setting, box_of(setting));
    for (const SweptSetting& setting : group_.settings) {
      const Rect box = box_of(setting);
      if (setting.standing == Standing::best) canvas.outline(box, {colours::worse, 1.6});
      if (setting.standing == Standing::tied && std::min(cell.x, cell.y) > 8)
        canvas.outline({box.x + 2, box.y + 2, box.width - 4, box.height - 4},
                       {colours::worse, 0.8, Dash::dashed});
    }
    draw_labels(canvas, area, labels);
    const TextStyle upright{.align = Align::centre, .degrees = 90};
    canvas.text({0, area.centre().y}, fit_text(keys_[1], area.height + 10, upright), upright);
    const double under = area.bottom() + title.line_height() + 6;
    canvas.text({area.centre().x, under}, fit_text(keys_[0], area.width, title), title);
    return under + title.line_height();
  }

 private:
  double shade(double value) const {
    if (best_ == worst_) return 0;
    return values_.low > 0 ? std::log(value / best_) / std::log(worst_ / best_)
                           : (value - best_) / (worst_ - best_);
  }

  /// The scale of colours, and what the outlines mean.
  double draw_key(Canvas& canvas, double width) const {
    constexpr std::size_t steps = 64;
    const TextStyle style{.anchor = Anchor::middle};
    const std::string from = format_quantity(best_, unit_), to = format_quantity(worst_, unit_);
    const Rect bar{text_width(from) + 4, 2, std::min(90.0, width / 4), 7};
    Raster scale(steps, 1);
    for (std::size_t step = 0; step < steps; ++step)
      scale.set(step, 0, heat_colour(static_cast<double>(step) / (steps - 1)));
    canvas.text({0, bar.centre().y}, from, style);
    canvas.raster(scale, bar);
    canvas.text({bar.right() + 4, bar.centre().y}, to, style);
    std::vector<LegendEntry> entries{{"Best median", colours::worse, Marker::none, Dash::solid}};
    if (std::ranges::count(group_.settings, Standing::tied, &SweptSetting::standing) > 0)
      entries.push_back({"Within its noise", colours::worse, Marker::none, Dash::dashed});
    const double left = bar.right() + text_width(to) + 20;
    return std::max(draw_legend(canvas, entries, {left, 0}, width - left), 18.0);
  }

  void draw_cell(Canvas& canvas, const SweptSetting& setting, const Rect& box) const {
    const Colour colour = heat_colour(shade(setting.median.value));
    const double gap = std::min(box.width, box.height) > 8 ? 0.5 : 0;
    canvas.fill({box.x + gap, box.y + gap, box.width - 2 * gap, box.height - 2 * gap}, colour);
    const TextStyle style{.size = 7.5,
                          .colour = text_colour_on(colour),
                          .align = Align::centre,
                          .anchor = Anchor::middle,
                          .bold = setting.standing == Standing::best};
    const std::string text = format_quantity(setting.median.value, unit_);
    if (box.height > style.line_height() && box.width > text_width(text, style) + 2)
      canvas.text(box.centre(), text, style);
  }

  /// Every n-th, where there is no room for all.
  void draw_labels(Canvas& canvas, const Rect& area, double room_left) const {
    const TextStyle beside{.colour = colours::muted, .align = Align::right, .anchor = Anchor::middle};
    const double row = area.height / static_cast<double>(rows_.texts.size());
    const auto rows_apart = static_cast<std::size_t>(std::ceil(beside.line_height() / row));
    for (std::size_t at = 0; at < rows_.texts.size(); at += rows_apart) {
      canvas.text({area.x - 4, area.bottom() - row * (static_cast<double>(at) + 0.5)},
                  fit_text(rows_.texts[at], room_left + 0.01, beside), beside);
    }
    const TextStyle under{.colour = colours::muted, .align = Align::centre};
    const double column = area.width / static_cast<double>(columns_.texts.size());
    double widest = 0;
    for (const std::string& text : columns_.texts)
      widest = std::max(widest, std::min(text_width(text), 36.0));
    const auto apart = static_cast<std::size_t>(std::ceil((widest + 4) / column));
    for (std::size_t at = apart / 2; at + apart / 2 < columns_.texts.size(); at += apart) {
      canvas.text({area.x + column * (static_cast<double>(at) + 0.5), area.bottom() + 3},
                  fit_text(columns_.texts[at], column * static_cast<double>(apart) - 3, under), under);
    }
  }

  SweptGroup group_;
  std::vector<std::string> keys_;
  std::string unit_;
  KeyValues columns_, rows_;
  Extent values_;
  double best_ = 0, worst_ = 0;
};

Figure sweep_bars(const Sweep& sweep, SweptGroup group) {
  std::ranges::stable_sort(group.settings, {}, [&](const SweptSetting& setting) {
    return sweep.higher_is_better ? -setting.median.value : setting.median.value;
  });
  Bars bars{.axis = {.label = sweep.of.quantity, .unit = sweep.of.unit},
            .series = {BarSeries{}},
            .legend = {{"Best median, or within its noise", colours::accent}, {"Others", colours::other}}};
  BarSeries& series = bars.series[0];
  for (const SweptSetting& setting : group.settings) {
    const bool leads = setting.standing == Standing::best || setting.standing == Standing::tied;
    bars.labels.push_back(setting.label);
    series.values.push_back(setting.median.value);
    series.whiskers.push_back({setting.median.low, setting.median.high});
    series.row_colours.push_back(leads ? colours::accent : colours::other);
  }
  return bars_figure(std::move(bars));
}

Figure sweep_panels(const Sweep& sweep) {
  std::vector<Figure> panels;
  for (const SweptGroup& group : sweep.groups) {
    if (panels.size() == most_sweep_panels) break;
    panels.push_back(sweep.of.keys.size() == 2 ? Figure{.draw = SweepMap(sweep, group)}
                                               : sweep_bars(sweep, group));
    panels.back().title = group.label;
  }
  return grid_figure("", "", std::move(panels), 1);
}

}  // namespace

Figure sweep_figure(const Sweep& sweep) {
  const bool has_lines = sweep.of.keys.size() == 1;
  Figure figure = has_lines ? sweep_lines(sweep) : sweep_panels(sweep);
  figure.title = fmt::format("{}{} by {}{}", sweep.of.region ? sweep.of.region->short_name + ": " : "",
                             sweep.of.quantity, join(sweep.of.keys, " and "),
                             which_is_better(sweep.higher_is_better, true));
  std::size_t runs = 0;
  for (const SweptGroup& group : sweep.groups) {
    for (const SweptSetting& setting : group.settings) runs += setting.runs;
  }
  figure.subtitle = fmt::format("{}: {}{}", sweep.of.name, counted(runs, "run"),
                                sweep.of.alike ? "" : ", not alike within a setting");
  if (const std::size_t most = has_lines ? most_sweep_lines : most_sweep_panels; sweep.groups.size() > most)
    figure.subtitle += fmt::format("; the first {} of {} groups", most, sweep.groups.size());
  return figure;
}

}  // namespace perfvault
