#include "reports/chart/chart_options.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "reports/chart/axis.hpp"
#include "schema/base/dates.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

struct LengthUnit {
  std::string_view name;
  double points;  // 0 for pixels
};
constexpr std::array<LengthUnit, 5> length_units{
    {{"pt", 1}, {"in", 72}, {"cm", 72 / 2.54}, {"mm", 72 / 25.4}, {"px", 0}}};

/// Cuts the unit off a length.
const LengthUnit* take_unit(std::string_view& length) {
  length = trim(length);
  for (const LengthUnit& unit : length_units) {
    if (!length.ends_with(unit.name)) continue;
    length = trim(length.substr(0, length.size() - unit.name.size()));
    return &unit;
  }
  return nullptr;
}

/// NaN if the text is no value of this axis. Percentages are written as the axis shows them.
double value_on(const Axis& axis, std::string_view text, bool is_high) {
  try {
    if (axis.unit == "s")
      return text.starts_with('-') ? -parse_duration(text.substr(1)) : parse_duration(text);
    if (axis.scale == Scale::date) {
      const DateSpan date = parse_date(text);
      return static_cast<double>(is_high ? date.last_us : date.first_us) / 1e6;
    }
  } catch (const UsageError&) {
    return NAN;
  }
  if (axis.unit != "%") return number_in(text);
  return number_in(text.ends_with('%') ? text.substr(0, text.size() - 1) : text) / 100;
}

}  // namespace

ChartSize parse_chart_size(std::string_view text) {
  std::string lower = lower_case(trim(text));
  if (const std::size_t sign = lower.find("×"); sign != std::string::npos) lower.replace(sign, 2, "x");
  std::size_t by = lower.find_first_of("x,");
  if (by != std::string::npos && by > 0 && lower[by - 1] == 'p') by = lower.find_first_of("x,", by + 1);
  std::string_view width = std::string_view(lower).substr(0, by);
  std::string_view height = by == std::string::npos ? width : std::string_view(lower).substr(by + 1);
  const LengthUnit* own_unit = take_unit(width);
  const LengthUnit* height_unit = take_unit(height);
  const LengthUnit* width_unit = own_unit != nullptr ? own_unit : height_unit;
  if (height_unit == nullptr) height_unit = width_unit;

  const auto in_pixels = [](const LengthUnit* unit) { return unit != nullptr && unit->points == 0; };
  const auto length = [&](std::string_view digits, const LengthUnit* unit) {
    const double value = number_in(digits) * (unit == nullptr || in_pixels(unit) ? 1 : unit->points);
    if (value >= 36 && value <= 10'000 && in_pixels(width_unit) == in_pixels(height_unit)) return value;
    throw UsageError(fmt::format(
        "--size takes WIDTHxHEIGHT or a width, from 36 to 10,000 points or pixels, in pt, in, cm, mm or px, "
        "such as 3.5x2.4in or 1200x800px, not '{}'",
        text));
  };
  ChartSize size{.width = length(width, width_unit)};
  if (by != std::string::npos) size.height = length(height, height_unit);
  if (width_unit != nullptr)
    size.unit = in_pixels(width_unit) ? ChartSize::Unit::pixels : ChartSize::Unit::points;
  return size;
}

AxisRange parse_axis_range(std::string_view option, std::string_view text) {
  for (const std::string_view separator : {"..", ":", ","}) {
    const std::size_t at = text.find(separator);
    if (at == std::string_view::npos) continue;
    AxisRange range{std::string(trim(text.substr(0, at))),
                    std::string(trim(text.substr(at + separator.size())))};
    if (!range.low.empty() || !range.high.empty()) return range;
  }
  throw UsageError(fmt::format(
      "--{} takes LOW:HIGH, of which one may be left out, such as 1:64, 250ms: or 50%:100%, not '{}'", option,
      text));
}

bool AxisSetter::apply(Axis& axis, bool may_be_logarithmic) {
  if (axis.scale == Scale::category) return false;
  met_an_axis_ = true;
  const bool logarithmic = options_.logarithmic.value_or(false);
  if (options_.logarithmic && (!logarithmic || (may_be_logarithmic && axis.scale != Scale::date))) {
    scale_applied_ = true;
    if (logarithmic != (axis.scale == Scale::log2)) {
      axis.scale = logarithmic ? Scale::log2 : Scale::linear;
      axis.low = axis.high = std::nullopt;
      axis.ticks.clear();
    }
  }
  return options_.range && apply_range(axis, *options_.range);
}

bool AxisSetter::apply_range(Axis& axis, const AxisRange& range) {
  const double low = range.low.empty() ? -HUGE_VAL : value_on(axis, range.low, false);
  const double high = range.high.empty() ? HUGE_VAL : value_on(axis, range.high, true);
  if (std::isnan(low) || std::isnan(high)) return false;  // it may be meant for another panel
  if (low >= high)
    throw UsageError(fmt::format("--{}-range must rise, from its low end to its high end", direction_));
  if (axis.scale == Scale::log2 && ((std::isfinite(low) && low <= 0) || high <= 0)) {
    throw UsageError(
        fmt::format("the {0} axis is logarithmic, so --{0}-range must lie above 0, or go with "
                    "--{0}-scale linear",
                    direction_));
  }
  if (std::isfinite(low)) axis.low = low;
  if (std::isfinite(high)) axis.high = high;
  if (axis.low >= axis.high && axis.high) (std::isfinite(low) ? axis.high : axis.low).reset();
  if (axis.scale == Scale::linear) axis.ticks.clear();
  return range_applied_ = true;
}

void AxisSetter::expect_applied() const {
  if (!met_an_axis_ && (options_.logarithmic || options_.range)) {
    throw UsageError(fmt::format(
        "this chart has no {0} axis that can be set, so leave out --{0}-{1}; the values of bars lie along x, "
        "and a timeline zooms with --from and --to",
        direction_, options_.range ? "range" : "scale"));
  }
  if (options_.logarithmic && !scale_applied_) {
    throw UsageError(fmt::format(
        "the {} axis of this chart has dates or stacked parts, and cannot be logarithmic", direction_));
  }
  if (options_.range && !range_applied_) {
    throw UsageError(
        fmt::format("the ends '{}' and '{}' of --{}-range are not values of this chart's {} axis",
                    options_.range->low, options_.range->high, direction_, direction_));
  }
}

}  // namespace perfvault
