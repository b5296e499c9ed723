#include <cmath>
#include <cstdlib>
#include <map>

#include "engine/experiments/model_search.hpp"
#include "reports/figures/formula.hpp"
#include "tests/regression/designed_runs.hpp"
#include "tests/reports/legible.hpp"

namespace perfvault::testing {
namespace {

using Modelled = DesignedRuns;
using Truth = double (*)(double x, double y);

std::vector<ParameterPoint> full_grid() {
  std::vector<ParameterPoint> points;
  for (const double x : {4, 8, 16, 32, 64}) {
    for (const double y : {10, 20, 30, 40, 50}) points.push_back({x, y});
  }
  return points;
}

std::vector<double> values_at(const std::vector<ParameterPoint>& points, Truth truth, double noise,
                              Dice& dice) {
  std::vector<double> values;
  values.reserve(points.size());
  for (const ParameterPoint& point : points) values.push_back(truth(point[0], point[1]) * dice.jitter(noise));
  return values;
}

const std::map<std::string, Truth> known_formulas{
    {"7", [](double, double) { return 7.; }},
    {"3 + 0.5 y^2", [](double, double y) { return 3 + 0.5 * y * y; }},
    {"2 + 0.01 x log2(x) y^(3/2)",
     [](double x, double y) { return 2 + 0.01 * x * std::log2(x) * std::pow(y, 1.5); }},
    {"5 + 4 log2(x) + 0.02 y^2", [](double x, double y) { return 5 + 4 * std::log2(x) + 0.02 * y * y; }},
    {"1 + 2 x^(1/2) + 0.1 x^(1/2) y", [](double x, double y) { return 1 + std::sqrt(x) * (2 + 0.1 * y); }},
    {"4 + 0.01 x^(-1) y^3", [](double x, double y) { return 4 + 0.01 * y * y * y / x; }}};

TEST(ModelSearch, RecoversFormulasOfTwoParameters) {
  Dice dice(1);
  const ModelSearch search(full_grid(), 2, true);
  for (const auto& [formula, truth] : known_formulas)
    EXPECT_EQ(search.fit(values_at(full_grid(), truth, 0, dice)).function.formula({"x", "y"}), formula);
}

/// The documented figures take PERFVAULT_SERIES=200.
TEST(ModelSearch, PredictsFromNoisyValuesWithinItsInterval) {
  const char* asked = std::getenv("PERFVAULT_SERIES");
  const int rounds = asked != nullptr ? std::stoi(asked) / 4 : 4;
  Dice dice(2);
  const ModelSearch search(full_grid(), 2, true);
  double cases = 0, covered = 0, error = 0;
  for (const auto& known : known_formulas) {
    for (int round = 0; round < rounds; ++round, ++cases) {
      const Estimate estimate = search.fit(values_at(full_grid(), known.second, 0.02, dice)).at({128, 100});
      const double truth = known.second(128, 100), measured = truth * dice.jitter(0.02);
      covered += estimate.low <= measured && measured <= estimate.high ? 1 : 0;
      error += std::abs(estimate.value / truth - 1);
    }
  }
  if (asked != nullptr)
    fmt::print("{} fits: {:.1f}% covered, mean error {:.1f}%\n", cases, 100 * covered / cases,
               100 * error / cases);
  EXPECT_GE(covered / cases, 0.87);
  EXPECT_LE(error / cases, 0.05);
}

TEST(ModelSearch, LeavesOutEachPointAsARefitWould) {
  // Without the first, the others lie on 2 u, and give it 2 for 1: an error of 2/3. The rest is worked
  // likewise.
  const std::vector<double> u{1, 2, 3}, none{1, 1, 1}, values{1, 4, 6};
  const WeightedValues data(values);
  EXPECT_NEAR(RelativeFit(data, u, none).leave_one_out_error(data, u, none), (2. / 3 + 1 / 7.5 + 2. / 13) / 3,
              1e-12);
}

TEST(ModelSearch, FitsATimeThatFallsAndRisesAgain) {
  Dice dice(3);
  std::vector<ParameterPoint> points;
  for (double x = 1; x <= 256; x *= 2) points.push_back({x, 1});
  const auto values = values_at(
      points, [](double x, double) { return 2 + 100 / x + 0.05 * x; }, 0, dice);
  EXPECT_EQ(ModelSearch(points, 1, true).fit(values).function.formula({"p"}), "2 + 100 p^(-1) + 0.05 p");
}

TEST_F(Modelled, GiveTheRunAndEachRegionAFormula) {
  for (const double size : {10, 20, 30, 40, 50}) {
    for (const double slow : {1, 1, 2})
      add("x", flat_trial({{"solve", {0.01 * size * size * slow}}, {"io", {3}}}),
          {{"size", fmt::format("{}", size)}});
  }
  const std::vector<std::string> command{"model", "app", "--over", "size", "--predict", "size=100"};
  EXPECT_THAT(texts("event", command), ElementsAre("", "solve", "io"));
  EXPECT_THAT(texts("model", command), ElementsAre("3 + 0.01 size^2", "0.01 size^2", "3"));
  EXPECT_NEAR(rows(*this, command).at(0).number("prediction"), 103, 1e-6);
  EXPECT_NEAR(query(*this, "SELECT prediction FROM model('app', 'size', '', '100') WHERE event = 'solve'")
                  .at(0)
                  .number("prediction"),
              100, 1e-6);
  EXPECT_THAT(chart_words(command), AllOf(HasSubstr("Predicted: 103 s"), Not(HasSubstr("^"))));
  EXPECT_THAT(texts("problem", {"model", "app", "--over", "size", "--tag", "size<50"}),
              ElementsAre("too few points"));
  for (const char* wrong : {"sze=3", "size=big", "size=0", "size=1,size=2"})
    EXPECT_EQ(run({"model", "app", "--over", "size", "--predict", wrong}).status, 2) << wrong;
}

TEST_F(Modelled, PredictOnlyWhatTheRunsShow) {
  for (const int ranks : {1, 2, 3, 4, 5}) {
    for (const int size : {10, 20, 40}) {
      Trial trial =
          flat_trial({{"solve", std::vector(static_cast<std::size_t>(ranks), 1 + 0.5 * ranks * size)}});
      add("x", std::move(trial),
          {{"size", std::to_string(size)}, {"cells", std::to_string(100 * ranks)}, {"mesh", "fine"}});
    }
  }
  const auto total = [&](const char* point) {
    return rows(*this, {"model", "app", "--over", "ranks", "--over", "size", "--predict", point}).at(0);
  };
  EXPECT_EQ(total("ranks=8,size=30").text("model"), "1 + 0.5 ranks size");
  EXPECT_NEAR(total("size=30,ranks=8").number("prediction"), 121, 1e-6);
  EXPECT_EQ(total("ranks=8,size=80").text("problem"), "too few points");
  EXPECT_THAT(texts("problem", {"model", "app", "--over", "ranks", "--predict", "8"}),
              ::testing::Each("unlike runs"));
  EXPECT_THAT(texts("group", {"model", "app", "--over", "ranks", "--group-by", "size", "--event", "solve"}),
              ElementsAre("size=10", "size=20", "size=40"));
  EXPECT_THAT(said({"model", "app", "--over", "ranks", "--over", "cells"}), HasSubstr("move together"));
  EXPECT_THAT(said({"model", "app", "--over", "mesh"}), HasSubstr("a model needs numbers"));
}

TEST(Formula, IsSetAsMathematics) {
  const Figure empty{.draw = [](Canvas&, double) { return 0.0; }};
  const Figure figure = with_formula(empty, "-2 + 3e-05 n (k)^(-1/2) log2(n (k))^2", {"n (k)"}, "error 1%");
  std::map<std::string, double> middles;
  for (const PlacedText& placed : placed_texts(figure)) middles[placed.text] = placed.box.centre().y;
  EXPECT_LT(middles.at("\u22121/2"), middles.at("n (k)") - 2);
  EXPECT_EQ(middles.at("\u22125"), middles.at("\u22121/2"));
  EXPECT_TRUE(is_legible(figure));
  EXPECT_TRUE(is_legible(figure, 90));
}

}  // namespace
}  // namespace perfvault::testing
