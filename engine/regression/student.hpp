// Student's t distribution, and the confidence interval that rests on it.
#pragma once

#include "schema/model.hpp"

namespace perfvault {

/// The chance of a value above `t`.
double student_tail(double t, double degrees_of_freedom);
/// The value that is exceeded with the chance `tail`.
double student_critical(double tail, double degrees_of_freedom);
/// The chance of a ratio of two variances above `f`, in Fisher's distribution.
double fisher_tail(double f, double freedom_above, double freedom_below);

/// What a mean and a variance need of a sample. One value that is not finite makes them unknown.
struct Moments {
  double count = 0, mean = 0;
  double squares = 0;  // of the distances from the mean

  void add(double value);
  /// With zeros added, up to `size` values.
  Moments padded(double size) const;
};

/// Two samples' means, and what is known of the second less the first.
struct MeanDifference {
  double a = unknown, b = unknown;
  double low = unknown, high = unknown;  // the 95% confidence interval
  double p_value = unknown;              // two-sided

  double difference() const { return b - a; }
  double ratio() const { return a > 0 ? b / a : unknown; }
  /// The difference as a fraction of the first mean's size.
  double change() const;
};

/// Welch's interval. A lone value is taken to vary as the other sample does; two lone values have no
/// interval.
MeanDifference mean_difference(const Moments& a, const Moments& b);

/// (after - before) / |before|: 0 if they are equal, and infinite from 0 to anything else.
double relative_change(double before, double after);

}  // namespace perfvault
