// Extra-P's performance model normal form: a constant, and terms of the form c x^i log2(x)^j y^k log2(y)^l.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "schema/model.hpp"

namespace perfvault {

/// x^(numerator / denominator) log2(x)^log_power
struct Growth {
  int numerator = 0;
  int denominator = 1;
  int log_power = 0;

  bool operator==(const Growth&) const = default;
  bool is_constant() const { return numerator == 0 && log_power == 0; }
  double power() const { return static_cast<double>(numerator) / denominator; }
  double operator()(double x) const;
};

/// The 42 that Extra-P tries, the mildest first.
std::vector<Growth> candidate_growths();
/// For costs that fall, as a run time does with the processors.
std::vector<Growth> falling_growths();

/// A value of each parameter. A model of one parameter ignores the second.
using ParameterPoint = std::array<double, 2>;
using GrowthPair = std::array<Growth, 2>;

inline double growth_at(const GrowthPair& growths, const ParameterPoint& point) {
  return growths[0](point[0]) * growths[1](point[1]);
}

struct ModelTerm {
  double coefficient = 0;
  GrowthPair growths;
};

struct ModelFunction {
  double constant = unknown;
  std::vector<ModelTerm> terms;

  double operator()(const ParameterPoint& point) const;
  /// "12.5 + 0.31 size^(3/2) log2(ranks)"; empty if the constant is unknown.
  std::string formula(const std::vector<std::string>& parameters) const;
};

}  // namespace perfvault
