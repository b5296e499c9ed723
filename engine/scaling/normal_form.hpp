// Fits Extra-P's performance model normal form, f(p) = c0 + c1 p^i log2(p)^j, to a few measurements.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "schema/model.hpp"

namespace perfvault {

struct Observation {
  double processors = 0;
  double value = 0;
};

/// p^(numerator / denominator) log2(p)^log_power
struct Growth {
  int numerator = 0;
  int denominator = 1;
  int log_power = 0;

  bool operator==(const Growth&) const = default;
  bool is_constant() const { return numerator == 0 && log_power == 0; }
  double power() const { return static_cast<double>(numerator) / denominator; }
  double operator()(double processors) const;
};

/// The 42 that Extra-P tries.
std::vector<Growth> candidate_growths();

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

struct Estimate {
  double value = unknown;
  double low = unknown;
  double high = unknown;
};

inline constexpr std::size_t fewest_model_points = 5;

/// The form with the least cross-validated error, by least squares of relative errors. It is constant unless
/// a term halves that error. The points need distinct processor counts of 1 or more, and finite values;
/// with fewer than `fewest_model_points`, the result is unknown.
NormalForm fit_normal_form(const std::vector<Observation>& points);

/// The model's value, with a 95% interval for one more measurement there. The interval takes in every
/// candidate that the points cannot rule out, since the choice of term is the larger doubt.
Estimate extrapolate(const NormalForm& model, const std::vector<Observation>& points, double processors);

}  // namespace perfvault
