#include "engine/scaling/normal_form.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace perfvault {
namespace {

/// On 4 to 256 processors, each value off by up to `noise` either way.
template <class Function>
std::vector<Observation> measure(Function function, double noise, std::mt19937& random) {
  std::vector<Observation> points;
  for (int processors = 4; processors <= 256; processors *= 2) {
    const double error = noise * (2 * static_cast<double>(random()) / std::mt19937::max() - 1);
    points.push_back({static_cast<double>(processors), function(processors) * (1 + error)});
  }
  return points;
}

/// The term is a tenth of the constant on 4 processors, or more where it would stay too small to see.
auto known_function(Growth growth) {
  const double coefficient = std::max(1 / growth(4), 30 / growth(256));
  return [=](double p) {
    return 10 + coefficient * std::pow(p, growth.power()) * std::pow(std::log2(p), growth.log_power);
  };
}

TEST(NormalForm, RecoversEveryCandidateFromExactValues) {
  std::mt19937 random(1);
  ASSERT_EQ(candidate_growths().size(), 42U);
  for (const Growth growth : candidate_growths()) {
    const NormalForm form = fit_normal_form(measure(known_function(growth), 0, random));
    EXPECT_EQ(form.growth, growth) << form.formula();
    EXPECT_NEAR(form.constant, 10, 1e-6);
    EXPECT_LT(form.cross_validated_error, 1e-9);
  }
}

TEST(NormalForm, PredictsKnownFunctionsFromNoisyValues) {
  std::mt19937 random(2);
  int cases = 0, covered = 0, same_term = 0;
  double error = 0;
  for (const Growth growth : candidate_growths()) {
    for (int repeat = 0; repeat < 25; ++repeat, ++cases) {
      const auto truth = known_function(growth);
      const auto points = measure(truth, 0.02, random);
      const NormalForm form = fit_normal_form(points);
      const Estimate estimate = extrapolate(points, 512);
      same_term += form.growth == growth ? 1 : 0;
      covered += estimate.low <= truth(512) && truth(512) <= estimate.high ? 1 : 0;
      error += std::abs(estimate.value / truth(512) - 1);
    }
  }
  RecordProperty("same_term", same_term);
  RecordProperty("covered", covered);
  RecordProperty("mean_error", std::to_string(error / cases));
  EXPECT_GT(same_term, 0.7 * cases);
  EXPECT_GT(covered, 0.95 * cases);
  EXPECT_LT(error / cases, 0.03);
}

TEST(NormalForm, NoiseAloneIsAConstant) {
  std::mt19937 random(3);
  int constant = 0;
  for (int repeat = 0; repeat < 200; ++repeat) {
    constant +=
        fit_normal_form(measure([](double) { return 7.0; }, 0.05, random)).growth.is_constant() ? 1 : 0;
  }
  EXPECT_GT(constant, 185);
}

TEST(NormalForm, WritesItsFormula) {
  EXPECT_EQ((NormalForm{2.5, 0.125, {3, 2, 1}}).formula(), "2.5 + 0.125 p^(3/2) log2(p)");
  EXPECT_EQ((NormalForm{9, -1, {0, 1, 2}}).formula(), "9 - 1 log2(p)^2");
  EXPECT_EQ((NormalForm{0, 3, {2, 1, 0}}).formula(), "3 p^2");
  EXPECT_EQ((NormalForm{4, 0, {}}).formula(), "4");
}

TEST(NormalForm, NeedsFivePointsAndTakesZeros) {
  EXPECT_TRUE(std::isnan(fit_normal_form({{1, 1}, {2, 2}, {4, 4}, {8, 8}}).constant));
  EXPECT_EQ(fit_normal_form({{1, 0}, {2, 0}, {4, 0}, {8, 0}, {16, 0}}).formula(), "0");
  EXPECT_EQ(fit_normal_form({{1, 0}, {2, 3}, {4, 6}, {8, 9}, {16, 12}}).formula(), "3 log2(p)");
}

}  // namespace
}  // namespace perfvault
