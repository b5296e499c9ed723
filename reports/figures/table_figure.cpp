#include "reports/figures/table_figure.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "reports/chart/bars.hpp"
#include "reports/chart/plot.hpp"
#include "reports/table/format.hpp"
#include "schema/base/dates.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/model.hpp"

namespace perfvault {
namespace {

/// Some rows of one column of numbers.
struct SeriesRows {
  std::string name;
  std::size_t field = 0;
  std::vector<std::size_t> rows;
};

struct Roles {
  std::vector<std::size_t> numbers;
  std::vector<std::size_t> texts;
};

const std::string& label_of(const Field& field) { return field.heading.empty() ? field.key : field.heading; }

Roles roles_of(const Table& table) {
  Roles roles;
  for (std::size_t field = 1; field < table.fields.size(); ++field) {
    const auto known = [&](const auto& row) { return !is_null(row[field]); };
    if (std::none_of(table.rows.begin(), table.rows.end(), known)) continue;
    (is_numeric_column(table, field) ? roles.numbers : roles.texts).push_back(field);
  }
  return roles;
}

std::vector<SeriesRows> series_of(const Table& table, const Roles& roles) {
  std::vector<SeriesRows> series;
  std::map<std::string, std::size_t> first_of_group;
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    std::vector<std::string> parts;
    for (const std::size_t field : roles.texts) parts.push_back(format_value(table.rows[row][field], {}));
    const auto [group, is_new] = first_of_group.try_emplace(join(parts, ", "), series.size());
    for (std::size_t index = 0; index < roles.numbers.size(); ++index) {
      if (is_new) {
        std::vector<std::string> name = parts;
        if (roles.numbers.size() > 1) name.push_back(label_of(table.fields[roles.numbers[index]]));
        series.push_back({join(name, ", "), roles.numbers[index]});
      }
      series[group->second + index].rows.push_back(row);
    }
  }
  return series;
}

/// Seconds since the epoch, or NaN.
double as_date(const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  if (!text || text->size() < 10 || (*text)[4] != '-' || (*text)[7] != '-') return unknown;
  try {
    return static_cast<double>(parse_date(*text).first_us) / 1e6;
  } catch (const Error&) {
    return unknown;
  }
}

/// The first column as `read` gives it, or nothing if a value is of another kind.
std::vector<double> positions(const Table& table, double (*read)(const Value&)) {
  std::vector<double> found;
  for (const auto& row : table.rows) {
    found.push_back(read(row[0]));
    if (std::isnan(found.back()) && !is_null(row[0])) return {};
  }
  return found;
}

/// Three or more values that at least double, as processor counts do.
bool doubles(const std::vector<double>& values) {
  std::set<double> distinct;
  for (const double value : values) {
    if (std::isfinite(value)) distinct.insert(value);
  }
  const auto too_close = [](double low, double high) { return low <= 0 || high < 2 * low; };
  return distinct.size() >= 3 &&
         std::adjacent_find(distinct.begin(), distinct.end(), too_close) == distinct.end();
}

Figure lines(const Table& table, const std::vector<SeriesRows>& all_series, const std::vector<double>& x,
             Plot plot, Shape shape = Shape::line) {
  const bool whole =
      std::all_of(x.begin(), x.end(), [](double value) { return !(value > std::floor(value)); });
  plot.x.whole = whole;
  if (plot.x.scale == Scale::linear && whole && doubles(x)) plot.x.scale = Scale::log2;
  for (const SeriesRows& source : all_series) {
    Series series{.name = source.name, .shape = shape};
    for (const std::size_t row : source.rows) {
      if (std::isfinite(x[row])) series.points.push_back({x[row], as_number(table.rows[row][source.field])});
    }
    auto& points = series.points;
    std::stable_sort(points.begin(), points.end(), [](Point a, Point b) { return a.x < b.x; });
    // A line through several values at one x would claim an order that they lack.
    if (std::adjacent_find(points.begin(), points.end(), [](Point a, Point b) { return a.x == b.x; }) !=
        points.end()) {
      series.shape = Shape::points;
    }
    plot.series.push_back(std::move(series));
  }
  return plot_figure(std::move(plot));
}

/// A stack that left series out would show a false total.
void sum_the_rest(Bars& chart) {
  if (chart.series.size() <= series_colour_count) return;
  const std::size_t kept = series_colour_count - 1;
  BarSeries rest{.name = counted(chart.series.size() - kept, "other"),
                 .values = std::vector<double>(chart.labels.size()),
                 .colour = colours::muted};
  for (std::size_t index = kept; index < chart.series.size(); ++index) {
    const std::vector<double>& values = chart.series[index].values;
    for (std::size_t row = 0; row < values.size(); ++row)
      rest.values[row] += std::isfinite(values[row]) ? values[row] : 0;
  }
  chart.series.resize(kept);
  chart.series.push_back(std::move(rest));
}

Figure bars(const Table& table, const std::vector<SeriesRows>& all_series, Bars chart) {
  // A label that a series has twice gets a second row, so that no value hides another.
  std::map<std::pair<std::string, int>, std::size_t> places;
  for (const SeriesRows& source : all_series) {
    std::map<std::string, int> seen;
    BarSeries series{.name = source.name};
    for (const std::size_t row : source.rows) {
      const std::string label = format_value(table.rows[row][0], table.fields[0]);
      const auto [place, is_new] = places.try_emplace({label, seen[label]++}, chart.labels.size());
      if (is_new) chart.labels.push_back(label);
      series.values.resize(chart.labels.size(), unknown);
      series.values[place->second] = as_number(table.rows[row][source.field]);
    }
    chart.series.push_back(std::move(series));
  }
  if (chart.stacked) sum_the_rest(chart);
  return bars_figure(std::move(chart));
}

/// Keeps as many as there are colours, and gives a subtitle that says so.
std::string keep_first_series(std::vector<SeriesRows>& series) {
  if (series.size() <= series_colour_count) return {};
  std::string subtitle = fmt::format("The first {} of {} series", series_colour_count,
                                     format_number(static_cast<double>(series.size())));
  series.resize(series_colour_count);
  return subtitle;
}

/// The first column's places on a line, as numbers or as dates; nothing for other text.
std::vector<double> place_on(Axis& axis, const Table& table) {
  if (std::vector<double> x = positions(table, as_number); !x.empty()) return x;
  axis.scale = Scale::date;
  return positions(table, as_date);
}

Axis axis_of(const Field& field) {
  const bool is_share = field.style == Style::percent || field.style == Style::change;
  return {.label = label_of(field), .unit = is_share ? "%" : field.unit};
}

}  // namespace

Figure table_figure(const Table& table) {
  if (table.rows.empty()) return plot_figure({.title = "No rows"});
  const Roles roles = roles_of(table);
  if (roles.numbers.empty()) {
    throw Error(
        "cannot chart this result: the first column is the x axis, and a column of numbers must follow it");
  }
  std::vector<SeriesRows> series = series_of(table, roles);
  const std::string subtitle = keep_first_series(series);

  std::vector<std::string> keys;
  for (const std::size_t field : roles.numbers) keys.push_back(table.fields[field].key);
  const bool seconds =
      std::all_of(keys.begin(), keys.end(), [](const auto& key) { return key.ends_with("_s"); });
  const Axis values{.label = keys.size() == 1 ? keys[0] : "Value", .unit = seconds ? "s" : ""};
  const std::string title = join(keys, ", ") + " by " + table.fields[0].key;

  Plot plot{.title = title,
            .subtitle = subtitle,
            .x = {.label = table.fields[0].key, .zero = false},
            .y = values,
            .height = 220};
  if (const std::vector<double> x = place_on(plot.x, table); !x.empty()) return lines(table, series, x, plot);
  return bars(table, series, {.title = title, .subtitle = subtitle, .axis = values});
}

Figure table_figure(const Table& table, const TableChart& chart) {
  using Kind = TableChart::Kind;
  const Roles roles = roles_of(table);
  if (roles.numbers.empty()) return plot_figure({.title = chart.title});
  std::vector<SeriesRows> series = series_of(table, roles);
  const std::string subtitle = chart.kind == Kind::stacked ? "" : keep_first_series(series);

  Axis values = axis_of(table.fields[roles.numbers.front()]);
  std::vector<std::string> labels;
  for (const std::size_t field : roles.numbers) {
    labels.push_back(label_of(table.fields[field]));
    if (axis_of(table.fields[field]).unit != values.unit)
      throw UsageError(
          fmt::format("'{}' and '{}' have different units; plot them apart", labels[0], labels.back()));
  }
  if (!chart.label.empty() || labels.size() > 1) values.label = chart.label.empty() ? "Value" : chart.label;
  const std::string title =
      chart.title.empty() ? join(labels, ", ") + " by " + label_of(table.fields[0]) : chart.title;
  if (chart.kind == Kind::bars || chart.kind == Kind::stacked) {
    return bars(
        table, series,
        {.title = title, .subtitle = subtitle, .axis = values, .stacked = chart.kind == Kind::stacked});
  }

  Plot plot{.title = title, .subtitle = subtitle, .x = axis_of(table.fields[0]), .y = values};
  plot.x.zero = false;
  const std::vector<double> x = place_on(plot.x, table);
  if (x.empty())
    throw UsageError(
        fmt::format("'{}' holds neither numbers nor dates; plot it as bars", table.fields[0].key));
  for (const auto& [place, label] : chart.marks) {
    plot.x_marks.push_back({plot.x.scale == Scale::date ? as_date(place) : as_number(place), label});
    if (std::isnan(plot.x_marks.back().value))
      throw UsageError(fmt::format("the mark '{}' has no place on the axis '{}'", label, plot.x.label));
  }
  return lines(table, series, x, plot,
               chart.kind == Kind::points  ? Shape::points
               : chart.kind == Kind::steps ? Shape::steps
                                           : Shape::line);
}

}  // namespace perfvault
