// Axes with round ticks whose labels never touch.
//
//   const Ruler y = Ruler::vertical({.label = "Ready tasks", .whole = true}, tasks, top, bottom);
//   const Ruler x = Ruler::horizontal({.label = "Time", .unit = "s"}, times, y.room(), width);
//   y.draw(canvas, x.start(), x.end());
//   const double height = bottom + x.draw(canvas, bottom, bottom);
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reports/chart/canvas.hpp"

namespace perfvault {

enum class Scale : std::uint8_t {
  linear,
  log2,      // values of 0 or less have no place on it
  date,      // seconds since the Unix epoch, shown in UTC
  category,  // 0, 1, 2... stand for `Axis::categories`
};

struct Axis {
  std::string label;
  std::string unit;  // as for `format_quantity`, or "%" to show fractions as percentages
  Scale scale = Scale::linear;
  bool zero = true;           // a linear axis reaches 0
  bool whole = false;         // ticks at whole numbers only
  std::optional<double> low;  // an exact end; otherwise a round one, beyond the data
  std::optional<double> high;
  std::vector<double> ticks;  // rising, in place of round ones: the processor counts of a study
  std::vector<std::string> categories;
};

struct Tick {
  double value = 0;
  std::string label;
};

/// An axis laid along a stretch of the canvas.
class Ruler {
 public:
  static Ruler horizontal(const Axis& axis, Extent data, double left, double right);
  static Ruler vertical(const Axis& axis, Extent data, double top, double bottom);

  /// Where a value lies: NaN if it has no place, and the nearer end if it is beyond one.
  double operator()(double value) const;
  /// The same, but a value beyond an end lies beyond it, for a drawing that is clipped.
  double beyond(double value) const;
  bool covers(double value) const { return value >= range_.low && value <= range_.high; }
  /// Where the lowest and the highest value lie.
  double start() const { return start_; }
  double end() const { return end_; }
  const std::vector<Tick>& ticks() const { return ticks_; }
  /// The label, with the unit that the ticks are in: "Time (ms)".
  const std::string& title() const { return title_; }

  /// What the labels and the title take: under a horizontal axis, or left of a vertical one.
  double room() const;
  /// Draws the axis at the y (for a vertical one, the x) `at`, and grid lines from there to `grid_to`.
  /// Returns `room()`.
  double draw(Canvas& canvas, double at, double grid_to) const;

 private:
  Ruler(const Axis& axis, Extent data, double start, double end, bool vertical);
  double label_centre(const Tick& tick) const;
  double label_length(const Tick& tick) const;
  void drop_crowded_ticks();
  std::vector<std::string> title_lines() const;

  bool vertical_;
  bool logarithmic_;
  double start_;
  double end_;
  Extent range_;
  std::vector<Tick> ticks_;
  std::string title_;
};

/// A value as that axis would name it, with its unit.
std::string format_on_axis(double value, const Axis& axis);

}  // namespace perfvault
