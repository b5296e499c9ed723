#include "engine/experiments/model_function.hpp"

#include <fmt/core.h>

#include <cmath>

namespace perfvault {
namespace {

std::string factors_of(const Growth& growth, const std::string& name) {
  std::string text = growth.numerator == 0 ? "" : " " + name;
  if (growth.denominator > 1) {
    text += fmt::format("^({}/{})", growth.numerator, growth.denominator);
  } else if (growth.numerator < 0) {
    text += fmt::format("^({})", growth.numerator);
  } else if (growth.numerator > 1) {
    text += fmt::format("^{}", growth.numerator);
  }
  if (growth.log_power > 0) text += fmt::format(" log2({}){}", name, growth.log_power == 1 ? "" : "^2");
  return text;
}

}  // namespace

double Growth::operator()(double x) const { return std::pow(x, power()) * std::pow(std::log2(x), log_power); }

std::vector<Growth> candidate_growths() {
  struct Power {
    int numerator, denominator, highest_log_power;
  };
  static constexpr Power powers[] = {{0, 1, 2}, {1, 4, 2}, {1, 3, 2}, {1, 2, 2},  {2, 3, 2},
                                     {3, 4, 2}, {4, 5, 0}, {1, 1, 2}, {5, 4, 1},  {4, 3, 1},
                                     {3, 2, 2}, {5, 3, 0}, {7, 4, 0}, {2, 1, 2},  {9, 4, 0},
                                     {7, 3, 0}, {5, 2, 2}, {8, 3, 0}, {11, 4, 0}, {3, 1, 1}};
  std::vector<Growth> growths;
  for (const Power& power : powers) {
    for (int log_power = power.numerator == 0 ? 1 : 0; log_power <= power.highest_log_power; ++log_power) {
      growths.push_back({power.numerator, power.denominator, log_power});
    }
  }
  return growths;
}

std::vector<Growth> falling_growths() {
  return {{-1, 4}, {-1, 3}, {-1, 2}, {-2, 3}, {-3, 4}, {-1, 1, 1}, {-1, 1}, {-3, 2}, {-2, 1}};
}

double ModelFunction::operator()(const ParameterPoint& point) const {
  double value = constant;
  for (const ModelTerm& term : terms) value += term.coefficient * growth_at(term.growths, point);
  return value;
}

std::string ModelFunction::formula(const std::vector<std::string>& parameters) const {
  if (std::isnan(constant)) return {};
  std::string text = constant == 0 && !terms.empty() ? "" : fmt::format("{:.4g}", constant);
  for (const ModelTerm& term : terms) {
    text += text.empty()
                ? fmt::format("{:.4g}", term.coefficient)
                : fmt::format(" {} {:.4g}", term.coefficient < 0 ? '-' : '+', std::abs(term.coefficient));
    for (std::size_t at = 0; at < parameters.size(); ++at)
      text += factors_of(term.growths[at], parameters[at]);
  }
  return text;
}

}  // namespace perfvault
