// Fits c0 + c1 u + c2 v to values, by least squares of their relative errors.
#pragma once

#include <array>
#include <span>
#include <vector>

namespace perfvault {

/// The values to fit. A zero weighs as the smallest other value does.
struct WeightedValues {
  explicit WeightedValues(std::span<const double> measured);

  std::span<const double> values;
  std::vector<double> weights;  // 1 / value^2
  double smallest = 0;          // the size of the smallest value that is not 0
  double weight = 0, mean = 0, squares = 0;
};

class RelativeFit {
 public:
  /// `u` and `v` have a value for each of `data`'s. One that does not vary gets the coefficient 0.
  RelativeFit(const WeightedValues& data, std::span<const double> u, std::span<const double> v);

  /// False if `u` and `v` vary alike, so that their coefficients cannot be told apart.
  bool is_determined() const { return determined_; }
  const std::array<double, 2>& coefficients() const { return coefficients_; }
  /// The sum of the squared relative errors.
  double misfit() const { return misfit_; }

  double at(double u, double v) const;
  /// The variance of `at`, per unit of the values' relative variance.
  double variance_at(double u, double v) const;
  /// The mean of 2 |predicted - measured| / (|predicted| + |measured|), each predicted by a fit to the
  /// others. It takes what the constructor took.
  double leave_one_out_error(const WeightedValues& data, std::span<const double> u,
                             std::span<const double> v) const;

 private:
  double weight_, mean_;
  double mean_u_ = 0, mean_v_ = 0;
  double inverse_uu_ = 0, inverse_uv_ = 0, inverse_vv_ = 0;  // of the matrix of their sums of products
  std::array<double, 2> coefficients_{};
  double misfit_ = 0;
  bool determined_ = true;
};

}  // namespace perfvault
