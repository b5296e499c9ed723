// What the repeats of one run say of it, where one of them may have been slow.
#pragma once

#include <vector>

#include "engine/regression/student.hpp"

namespace perfvault {

/// A value, with a 95% interval.
struct Estimate {
  double value = unknown;
  double low = unknown;
  double high = unknown;
};

/// From six values up, the interval lies between two of them, and holds for noise of any shape. For two to
/// five it is Student's, of the logarithms where all are positive. One value has none.
Estimate median_with_interval(std::vector<double> values);

/// Two-sided, on logarithms where all values are positive. One slow run blinds Welch's test, and Yuen's,
/// which trims a fifth from each end, is weak for few runs; so from five runs up it is twice the lesser of
/// the two. A difference of means against that of the medians counts for nothing. Unknown for two lone
/// values.
double chance_of_difference(const std::vector<double>& a, const std::vector<double>& b);

/// Holm's correction for the number of tests. Unknown ones stay so.
std::vector<double> corrected_together(std::vector<double> p_values);

}  // namespace perfvault
