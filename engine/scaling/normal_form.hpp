// Fits Extra-P's performance model normal form, f(p) = c0 + c1 p^i log2(p)^j, to a few measurements.
#pragma once

#include "engine/experiments/model_search.hpp"

namespace perfvault {

struct Observation {
  double processors = 0;
  double value = 0;
};

struct NormalForm {
  double constant = unknown;
  double coefficient = unknown;
  Growth growth;
  /// The mean, over the points, of 2 |predicted - measured| / (|predicted| + |measured|), each predicted by
  /// a fit to the others.
  double cross_validated_error = unknown;

  double operator()(double processors) const { return constant + coefficient * growth(processors); }
  /// "12.5 + 0.31 p^(1/2) log2(p)"
  std::string formula() const;
};

/// The form with the least cross-validated error, by least squares of relative errors. It is constant unless
/// a term clearly lowers that error. The points need distinct processor counts of 1 or more, and finite
/// values; with fewer than `fewest_model_points`, the result is unknown.
NormalForm fit_normal_form(const std::vector<Observation>& points);

/// That form's value, with an interval; see `FittedModel::at`.
Estimate extrapolate(const std::vector<Observation>& points, double processors);

}  // namespace perfvault
