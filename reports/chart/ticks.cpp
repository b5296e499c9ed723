#include "reports/chart/ticks.hpp"

#include <fmt/core.h>

#include <array>
#include <ctime>

#include "reports/table/format.hpp"

namespace perfvault {
namespace {

constexpr double largest = 1e300;  // leaves room to round up
constexpr double day_s = 86400;

/// The data's range, or the axis's own ends where it has them.
Extent asked_range(const Axis& axis, Extent data, Extent if_empty) {
  if (axis.low) data.add(*axis.low);
  if (axis.high) data.add(*axis.high);
  if (data.empty()) return if_empty;
  if (axis.low && std::isfinite(*axis.low)) data.low = *axis.low;
  if (axis.high && *axis.high >= data.low) data.high = *axis.high;
  return {std::clamp(data.low, -largest, largest), std::clamp(data.high, -largest, largest)};
}

/// The least of 1, 2 and 5 times a power of ten that is at least `rough`.
double round_step(double rough) {
  const double power = std::pow(10.0, std::floor(std::log10(rough)));
  for (const double factor : {1.0, 2.0, 5.0}) {
    if (factor * power >= rough * (1 - 1e-9)) return factor * power;
  }
  return 10 * power;
}

std::vector<double> multiples(double step, Extent range) {
  const double first = std::ceil(range.low / step - 1e-9);
  const double count = std::min(std::floor(range.high / step + 1e-9) - first + 1, 1000.0);
  std::vector<double> values;
  for (int index = 0; index < count; ++index) values.push_back((first + index) * step);
  return values;
}

struct ShownUnit {
  double size = 1;
  std::string name;
};

ShownUnit unit_for(const std::string& unit, double magnitude) {
  if (unit == "%") return {0.01, "%"};
  if (unit == "s") {
    if (magnitude >= 1) return {1, "s"};
    return magnitude >= 1e-3   ? ShownUnit{1e-3, "ms"}
           : magnitude >= 1e-6 ? ShownUnit{1e-6, "µs"}
                               : ShownUnit{1e-9, "ns"};
  }
  static constexpr std::array bytes{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  static constexpr std::array words{"", "thousands", "millions", "billions", "trillions", "10¹⁵"};
  static constexpr std::array prefixes{"", "k", "M", "G", "T", "P"};
  const double step = unit == "B" ? 1024 : 1000;
  const bool plain = unit.empty() || unit == "count";
  std::size_t index = 0;
  double size = 1;
  if (!plain || magnitude >= 1e6) {
    for (; index + 1 < bytes.size() && magnitude >= size * step; ++index) size *= step;
  }
  return {size, unit == "B" ? bytes[index] : plain ? words[index] : prefixes[index] + unit};
}

/// Gives a range of one value some width.
Extent widened(Extent range, bool whole) {
  const double size = std::max(std::abs(range.low), std::abs(range.high));
  if (range.high - range.low > std::max(size * 1e-12, 1 / largest)) return range;
  if (size < 1e-200) return {0, 1};
  const double margin = whole ? std::max(1.0, size * 1e-6) : size / 10;
  return {range.low - margin, range.high + margin};
}

AxisTicks linear(const Axis& axis, Extent data, int wanted) {
  if (axis.zero) data.add(0);
  Extent range = widened(asked_range(axis, data, {0, 1}), axis.whole);
  const ShownUnit unit = unit_for(axis.unit, std::max(std::abs(range.low), std::abs(range.high)));
  double step = round_step((range.high - range.low) / unit.size / wanted);
  if (axis.whole) step = std::max(step, 1 / unit.size);
  const double stride = step * unit.size;
  if (!axis.low) range.low = std::floor(range.low / stride + 1e-9) * stride;
  if (!axis.high) range.high = std::ceil(range.high / stride - 1e-9) * stride;

  const bool percent = axis.unit == "%";
  AxisTicks chosen{.range = range, .unit = percent ? "" : unit.name};
  const int decimals = std::max(0, -static_cast<int>(std::floor(std::log10(step) + 1e-9)));
  for (const double value : axis.ticks.empty() ? multiples(stride, range) : axis.ticks) {
    const double shown = value / unit.size;
    const std::string digits = !axis.ticks.empty()           ? format_number(shown)
                               : decimals > 9 || step >= 1e9 ? fmt::format("{:.12g}", shown + 0.0)
                                                             : format_fixed(shown, shown == 0 ? 0 : decimals);
    chosen.ticks.push_back({value, percent ? digits + "%" : digits});
  }
  return chosen;
}

std::string logarithmic_label(double value, const Axis& axis) {
  if (axis.unit == "%") return fmt::format("{:g}%", value * 100);
  return value >= 1 && value < 1e7 ? format_number(value) : fmt::format("{:g}", value);
}

/// Counts, such as processors and speedup, double from tick to tick; measures go by 1, 2, 5 and 10.
std::vector<double> logarithmic_ticks(Extent range, bool doubling, int wanted) {
  const double base = doubling ? 2 : 10;
  const Extent powers{std::log(range.low) / std::log(base), std::log(range.high) / std::log(base)};
  const double span = powers.high - powers.low;
  const double stride = std::ceil(span / (1.6 * wanted));
  std::vector<double> values;
  for (const double power : multiples(stride, {powers.low - 1, powers.high})) {
    values.push_back(std::pow(base, power));
    if (doubling || 3 * span > 1.6 * wanted) continue;
    values.insert(values.end(), {2 * values.back(), 5 * values.back()});
  }
  return values;
}

AxisTicks logarithmic(const Axis& axis, Extent data, int wanted) {
  Extent range = asked_range(axis, data, {1, 2});
  if (range.high <= 0) range = {1, 2};
  range.low = range.low > 0 ? std::max(range.low, 1 / largest) : range.high / 1024;
  range.high = std::max(range.high, range.low);
  const double doublings = std::log2(range.high) - std::log2(range.low);
  const double margin = std::exp2(doublings < 1e-9 ? 1 : std::min(doublings * 0.04, 2.0));
  if (!axis.low || doublings < 1e-9) range.low /= margin;
  if (!axis.high || doublings < 1e-9) range.high *= margin;

  AxisTicks chosen{.range = range, .unit = axis.unit == "%" || axis.unit == "count" ? "" : axis.unit};
  const bool doubling = axis.unit.empty() && range.low > 0.1;
  std::vector<double> values = axis.ticks.empty() ? logarithmic_ticks(range, doubling, wanted) : axis.ticks;
  std::erase_if(values, [&](double value) { return !(value >= range.low && value <= range.high); });
  if (values.size() < 2 && axis.ticks.empty())
    values = multiples(round_step((range.high - range.low) / wanted), range);
  for (const double value : values) chosen.ticks.push_back({value, logarithmic_label(value, axis)});
  return chosen;
}

std::tm calendar(double seconds) {
  const auto time = static_cast<std::time_t>(seconds);
  std::tm parts{};
  gmtime_r(&time, &parts);
  return parts;
}

std::string month_name(int month) {
  return std::string("JanFebMarAprMayJunJulAugSepOctNovDec").substr(3 * static_cast<std::size_t>(month), 3);
}

std::vector<Tick> month_ticks(Extent range, double rough_months) {
  const int step = rough_months <= 3   ? static_cast<int>(std::ceil(rough_months))
                   : rough_months <= 6 ? 6
                                       : 12 * static_cast<int>(round_step(std::max(1.0, rough_months / 12)));
  std::vector<Tick> ticks;
  for (int month = (calendar(range.low).tm_year + 1900) * 12 / step * step;; month += step) {
    std::tm first{.tm_mday = 1, .tm_mon = month % 12, .tm_year = month / 12 - 1900};
    const auto value = static_cast<double>(timegm(&first));
    if (value > range.high) return ticks;
    const std::string year = std::to_string(month / 12);
    ticks.push_back({value, step >= 12 ? year : month_name(month % 12) + " " + year});
  }
}

AxisTicks dates(const Axis& axis, Extent data, int wanted) {
  static constexpr double year_1 = -62135596800;
  static constexpr double year_10000 = 253402300800;
  static constexpr std::array<double, 16> steps{
      1, 5, 15, 60, 300, 900, 1800, 3600, 7200, 10800, 21600, 43200, day_s, 2 * day_s, 7 * day_s, 14 * day_s};
  Extent range = asked_range(axis, data, {0, day_s});
  range = {std::clamp(range.low, year_1, year_10000), std::clamp(range.high, year_1, year_10000)};
  const double margin = range.high > range.low ? std::max(1.0, (range.high - range.low) * 0.02) : day_s;
  range = {range.low - (axis.low ? 0 : margin),
           range.high + (axis.high && range.high > range.low ? 0 : margin)};
  const double rough = (range.high - range.low) / wanted;
  const auto step = std::lower_bound(steps.begin(), steps.end(), rough);
  if (step == steps.end())
    return {.range = range, .ticks = month_ticks(range, rough / (30.4 * day_s)), .unit = "UTC"};

  // What all ticks share is said once, as the unit.
  const std::tm first = calendar(range.low);
  const std::tm last = calendar(range.high);
  AxisTicks chosen{.range = range, .unit = fmt::format("UTC, {}", first.tm_year + 1900)};
  if (first.tm_year != last.tm_year) chosen.unit += fmt::format(" to {}", last.tm_year + 1900);
  if (*step < day_s)
    chosen.unit =
        fmt::format("UTC, from {} {} {}", first.tm_mday, month_name(first.tm_mon), first.tm_year + 1900);
  for (const double value : multiples(*step, range)) {
    const std::tm at = calendar(value);
    std::string label = fmt::format("{:02}:{:02}", at.tm_hour, at.tm_min);
    if (*step < 60) label += fmt::format(":{:02}", at.tm_sec);
    if (std::fmod(value, day_s) == 0) label = fmt::format("{} {}", at.tm_mday, month_name(at.tm_mon));
    chosen.ticks.push_back({value, std::move(label)});
  }
  return chosen;
}

AxisTicks categories(const Axis& axis, int wanted) {
  const std::size_t count = axis.categories.size();
  AxisTicks chosen{.range = {-0.5, static_cast<double>(std::max<std::size_t>(count, 1)) - 0.5}};
  const std::size_t stride = count / (4 * static_cast<std::size_t>(wanted)) + 1;
  for (std::size_t index = 0; index < count; index += stride) {
    chosen.ticks.push_back({static_cast<double>(index), axis.categories[index]});
  }
  return chosen;
}

}  // namespace

AxisTicks choose_ticks(const Axis& axis, Extent data, int wanted) {
  AxisTicks chosen = axis.scale == Scale::log2       ? logarithmic(axis, data, wanted)
                     : axis.scale == Scale::date     ? dates(axis, data, wanted)
                     : axis.scale == Scale::category ? categories(axis, wanted)
                                                     : linear(axis, data, wanted);
  const Extent range = chosen.range;
  const double slack = axis.scale == Scale::log2 ? 0 : (range.high - range.low) * 1e-9;
  std::erase_if(chosen.ticks, [&](const Tick& tick) {
    return !(tick.value >= range.low - slack && tick.value <= range.high + slack);
  });
  return chosen;
}

}  // namespace perfvault
