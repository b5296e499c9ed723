// One value a run, seen as levels, noise and outliers.
#pragma once

#include <span>
#include <vector>

namespace perfvault {

/// Fewer runs than this at a new value are outliers.
inline constexpr std::size_t shortest_level = 3;

/// The runs from `begin` up to, but without, `end`.
struct Stretch {
  std::size_t begin = 0, end = 0;
  std::size_t size() const { return end - begin; }
};

/// The stretches into which rising `steps` cut `whole`.
std::vector<Stretch> stretches(Stretch whole, const std::vector<std::size_t>& steps);

/// What a stretch of runs has in common, without its outliers.
struct Level {
  double value = 0;  // their mean, in the metric's unit; the rest is on the signal's scale
  double mean = 0;
  double squares = 0;  // of the distances from the mean
  double runs = 0;
  double low = 0, high = 0;  // beyond these lie the outliers

  bool holds(double scaled) const { return scaled >= low && scaled <= high; }
};

/// The standard deviation of one run.
struct Spread {
  double deviation = 0;
  double freedom = 0;
};

/// The sizes of the differences between neighbours, divided by the square root of 2: for independent values
/// they spread as the values do.
std::vector<double> moves_between(std::span<const double> values);

/// Noise is a fraction of a run's time, so positive values are taken as logarithms. Others are taken as
/// fractions of their mean size. Either way 0.01 on the scale is about 1%.
class Signal {
 public:
  /// The values must be finite. `offset` is added before the logarithm, for a region that may be absent.
  explicit Signal(std::vector<double> values, double offset = 0);

  std::size_t size() const { return values_.size(); }
  Stretch whole() const { return {0, size()}; }
  double value(std::size_t run) const { return values_[run]; }
  double operator[](std::size_t run) const { return scaled_[run]; }
  std::span<const double> scaled() const { return scaled_; }

  /// From the differences between neighbouring runs, which steps and outliers hardly affect. Where runs often
  /// jump between two levels, it takes in both. Never 0.
  double noise() const { return noise_; }
  /// A run this far from its level is an outlier.
  double outlier_distance() const { return outlier_distance(noise_); }

  /// The stretch must not be empty.
  Level level(Stretch runs) const;
  /// Pooled over two levels, with help from the rest of the series.
  Spread spread(const Level& first, const Level& second = {}) const;
  /// The size of Student's t for their means, and its two-sided test.
  double standard_errors_between(const Level& before, const Level& after) const;
  double p_value(const Level& before, const Level& after) const;

 private:
  double outlier_distance(double deviation) const;

  std::vector<double> values_;
  std::vector<double> scaled_;
  double noise_;
};

/// For each run of a stretch: how much better it fits `after` than `before`, as twice the logarithm of the
/// likelihood ratio. An outlier fits neither, and gives 0.
std::vector<double> evidence(const Signal& signal, Stretch runs, const Level& before, const Level& after);

/// The position from which the evidence has its greatest sum; of equal ones, the last.
std::size_t likeliest_step(std::span<const double> evidence);

/// Moves a step, within `runs`, to where it best parts the levels that it has on its two sides.
std::size_t settled_step(const Signal& signal, Stretch runs, std::size_t step);

}  // namespace perfvault
