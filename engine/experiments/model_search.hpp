// Chooses the normal form that explains values measured over one or two parameters.
#pragma once

#include <array>
#include <span>

#include "engine/experiments/model_function.hpp"
#include "engine/experiments/relative_fit.hpp"
#include "engine/experiments/repeats.hpp"

namespace perfvault {

inline constexpr std::size_t fewest_model_points = 5;
/// Above this cross-validated error a model predicts nothing.
inline constexpr double worst_usable_error = 0.15;

/// An interval that reaches below 0, or whose ends are over ten times apart, says nothing.
inline bool is_informative(const Estimate& estimate) {
  return estimate.low >= 0 && estimate.high <= 10 * estimate.low;
}

struct FittedModel {
  /// A form that the points cannot rule out.
  struct Rival {
    std::array<GrowthPair, 2> terms;
    RelativeFit fit;
    double slack = 0;  // the misfit that it may still add
  };

  ModelFunction function;
  double error = unknown;  // see `RelativeFit::leave_one_out_error`
  std::vector<Rival> rivals;

  /// With a 95% interval for one more measurement there. It takes in every rival, since the choice of form
  /// is the larger doubt.
  Estimate at(const ParameterPoint& point) const;
};

/// For one set of points, at which any number of things were measured. Any thread may use it.
class ModelSearch {
 public:
  /// There must be `fewest_model_points` distinct points or more, none of them negative. Without `may_fall`
  /// the forms are Extra-P's alone.
  ModelSearch(const std::vector<ParameterPoint>& points, std::size_t parameters, bool may_fall);

  /// The simplest form that no richer one clearly beats. There is a finite value for each point.
  FittedModel fit(std::span<const double> values) const;

 private:
  /// A position in `growths_` for each parameter; 0 is the constant.
  using TermIndex = std::array<std::size_t, 2>;
  struct Form {
    std::array<TermIndex, 2> terms{};
    std::size_t unknowns = 1;  // coefficients, and growths to choose
  };
  struct Candidate;
  class Fitter;

  void add_forms(std::size_t parameters);
  GrowthPair growths_of(const TermIndex& term) const;

  std::array<std::vector<Growth>, 2> growths_;
  std::array<std::vector<std::vector<double>>, 2> columns_;  // each growth's value at each point
  std::vector<Form> forms_;
};

}  // namespace perfvault
