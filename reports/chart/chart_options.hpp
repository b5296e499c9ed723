// What a user may set on any chart. Values are given as text; see docs/reference/charts.md.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace perfvault {

struct Axis;

/// The size of a chart's ordinary text, to which all its other lengths keep their proportion.
inline constexpr double usual_font_size = 8;

struct ChartSize {
  enum class Unit : std::uint8_t { of_the_format, points, pixels };  // the first is pixels for a PNG
  double width = 0;
  std::optional<double> height;
  Unit unit = Unit::of_the_format;
};
/// "3.5x2.4in", "17cm x 6cm", "1200x800px", or a width alone. Throws UsageError.
ChartSize parse_chart_size(std::string_view text);

/// Its ends are read when the axis, and so their unit, is known. Either may be empty.
struct AxisRange {
  std::string low, high;
};
/// "1:64", "250ms:", or "2026-01-01..2026-03-01". Throws UsageError that names the `option`.
AxisRange parse_axis_range(std::string_view option, std::string_view text);

struct AxisOptions {
  std::optional<bool> logarithmic;
  std::optional<AxisRange> range;
};

struct ChartOptions {
  std::optional<std::string> title;  // an empty one takes the subtitle with it
  std::optional<std::string> subtitle;
  std::optional<ChartSize> size;
  std::optional<double>
      font_size;  // otherwise the usual one, or the largest at which the chart fits its size
  AxisOptions x, y;
};

/// A user's options for one direction, and whether any panel of the chart had an axis that took them.
class AxisSetter {
 public:
  AxisSetter(char direction, AxisOptions options) : direction_(direction), options_(std::move(options)) {}

  /// Returns whether it set the range, beyond which there may then be data.
  bool apply(Axis& axis, bool may_be_logarithmic = true);
  /// Throws UsageError for an option that no axis took.
  void expect_applied() const;

 private:
  bool apply_range(Axis& axis, const AxisRange& range);

  char direction_;
  AxisOptions options_;
  bool scale_applied_ = false, range_applied_ = false, met_an_axis_ = false;
};

/// What a figure's drawing is told, by way of its canvas.
struct ChartSettings {
  AxisSetter x{'x', {}}, y{'y', {}};
  double stretch = 1;  // for the heights that hold data rather than text
};

}  // namespace perfvault
