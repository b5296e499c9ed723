#include "engine/regression/detector.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>

#include "engine/regression/gate.hpp"
#include "engine/regression/student.hpp"
#include "examples/simulate/noise.hpp"
#include "tests/support/seeded_series.hpp"

namespace perfvault {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using testing::SeededSeries;
using testing::SeriesShape;
using Kind = PresentState::Kind;

std::vector<DetectedChange> detect(const SeededSeries& series) {
  RunData data{series.totals()};
  data.profile = [&](std::size_t run) {
    std::vector<RegionValue> values(series.shares.size());
    for (std::size_t region = 0; region < values.size(); ++region)
      values[region] = {region, series.runs[run][region]};
    return values;
  };
  data.follow = [&](const std::vector<std::size_t>& regions) {
    std::vector<std::vector<double>> values(regions.size());
    for (std::size_t at = 0; at < regions.size(); ++at) {
      for (const auto& run : series.runs) values[at].push_back(run[regions[at]]);
    }
    return values;
  };
  return detect_changes(data, 0.02);
}

/// Pairs of a count and a value.
std::vector<double> levels(std::initializer_list<std::pair<std::size_t, double>> stretches) {
  std::vector<double> values;
  for (const auto& [count, value] : stretches) values.insert(values.end(), count, value);
  return values;
}

std::vector<double> noisy(std::vector<double> values, std::uint64_t seed = 1) {
  const auto noise = SeededSeries({.regions = 1, .runs = values.size(), .region_noise = 0}, seed).totals();
  for (std::size_t run = 0; run < values.size(); ++run) values[run] *= noise[run];
  return values;
}

std::vector<std::size_t> steps(const std::vector<double>& totals) {
  std::vector<std::size_t> runs;
  for (const DetectedChange& change : detect_changes({totals}, 0.02)) runs.push_back(change.run);
  return runs;
}

Kind judge(const std::vector<double>& totals, double limit = 0.05, bool higher_is_better = false) {
  return judge_present(Signal(totals), steps(totals), limit, higher_is_better).kind;
}

/// The fraction of seeds for which `holds` does. PERFVAULT_SERIES sets their number, and prints it.
double rate(std::string_view what, const SeriesShape& shape,
            const std::function<bool(SeededSeries&, std::uint64_t)>& holds) {
  const char* asked = std::getenv("PERFVAULT_SERIES");
  const std::uint64_t count = asked != nullptr ? std::stoull(asked) : 300;
  double held = 0;
  for (std::uint64_t seed = 1; seed <= count; ++seed) {
    SeededSeries series(shape, seed);
    held += holds(series, simulation::mix(seed)) ? 1 : 0;
  }
  held /= static_cast<double>(count);
  if (asked != nullptr)
    fmt::print("{} {} regions, {}: {:.1f}%\n", shape.regions, shape.skewed ? "skewed" : "equal", what,
               100 * held);
  return held;
}

bool finds_only(const SeededSeries& series, std::size_t run, std::size_t region) {
  const auto changes = detect(series);
  return changes.size() == 1 && changes[0].run == run && !changes[0].causes.empty() &&
         changes[0].causes[0].region == region;
}

bool raises_anything(SeededSeries& series, std::uint64_t) { return !detect(series).empty(); }

double rate_anywhere(const SeriesShape& shape) {
  return rate("a step anywhere", shape, [](SeededSeries& series, std::uint64_t draw) {
    const std::size_t run = 5 + draw % 111, region = (draw >> 20) % series.shares.size();
    series.add_step(run, region, 0.05);
    return finds_only(series, run, region);
  });
}

double rate_near_the_end(const SeriesShape& shape) {
  return rate("a step four runs from the end", shape, [](SeededSeries& series, std::uint64_t draw) {
    series.add_step(116, draw % series.shares.size(), 0.05);
    return finds_only(series, 116, draw % series.shares.size());
  });
}

class DetectorRates : public ::testing::TestWithParam<SeriesShape> {};

TEST_P(DetectorRates, PlacesAStepAtItsRunWithItsCause) { EXPECT_GE(rate_anywhere(GetParam()), 0.95); }
TEST_P(DetectorRates, PlacesAStepWithFourRunsAfterIt) { EXPECT_GE(rate_near_the_end(GetParam()), 0.95); }
TEST_P(DetectorRates, RaisesNothingWithoutAStep) {
  EXPECT_LE(rate("false alarms", GetParam(), raises_anything), 0.02);
}

TEST_P(DetectorRates, TakesSlowNightsForOutliers) {
  EXPECT_LE(rate("false alarms with slow nights", GetParam(),
                 [](SeededSeries& series, std::uint64_t draw) {
                   const std::size_t run = 10 + draw % 100;
                   const double factor = 1.1 + static_cast<double>((draw >> 20) % 100) / 100;
                   for (const std::size_t slow : {std::size_t{0}, run, run + 1, std::size_t{119}})
                     series.slow_down(slow, factor);
                   return raises_anything(series, draw);
                 }),
            0.02);
}

INSTANTIATE_TEST_SUITE_P(Shapes, DetectorRates,
                         ::testing::Values(SeriesShape{3}, SeriesShape{5, true}, SeriesShape{10},
                                           SeriesShape{100, true}),
                         [](const auto& shape) { return fmt::format("{}_regions", shape.param.regions); });

// With so few regions, the run beside a step often looks more like the wrong level.
TEST(Detector, PlacesAStepInOneOfTwoRegionsNearlyAsWell) {
  EXPECT_GE(rate_anywhere({2}), 0.9);
  EXPECT_GE(rate_near_the_end({2}), 0.9);
  EXPECT_LE(rate("false alarms", {2}, raises_anything), 0.02);
}

TEST(Detector, FindsAStepInALoneRegionButCannotAlwaysPlaceIt) {
  const auto within = [](std::size_t distance) {
    return [=](SeededSeries& series, std::uint64_t draw) {
      const std::size_t run = 20 + draw % 81;
      series.add_step(run, 0, 0.05);
      const auto changes = detect(series);
      return changes.size() == 1 && changes[0].run + distance >= run && changes[0].run <= run + distance;
    };
  };
  EXPECT_GE(rate("at its run", {1}, within(0)), 0.6);
  EXPECT_GE(rate("within three runs", {1}, within(3)), 0.95);
  EXPECT_LE(rate("false alarms", {1}, raises_anything), 0.02);
}

TEST(Detector, PlacesAStepOfTheWholeMachine) {
  EXPECT_GE(rate("all regions 5% slower", {10},
                 [](SeededSeries& series, std::uint64_t draw) {
                   const std::size_t first = 5 + draw % 111;
                   for (std::size_t run = first; run < 120; ++run) series.slow_down(run, 1.05);
                   const auto changes = detect(series);
                   return changes.size() == 1 && changes[0].run == first;
                 }),
            0.9);
}

TEST(Detector, FindsAStepThatAnotherRegionsGainHides) {
  EXPECT_GE(rate("a hidden step", {5},
                 [](SeededSeries& series, std::uint64_t draw) {
                   const std::size_t run = 5 + draw % 111;
                   series.add_step(run, 3, 0.05);
                   series.add_step(run, 1, -0.05);
                   return finds_only(series, run, 3) && detect(series)[0].hidden;
                 }),
            0.95);
}

TEST(Detector, RegionsTellASlowNightFromTheStepBesideIt) {
  for (const std::size_t slow : {58U, 59U, 60U, 61U}) {
    SeededSeries series({10}, slow);
    series.add_step(60, 4, 0.05);
    series.slow_down(slow, slow % 2 == 0 ? 1.3 : 1.05);
    EXPECT_TRUE(finds_only(series, 60, 4)) << slow;
  }
}

TEST(Detector, GivesTheSizeAndTheCausesShare) {
  SeededSeries series({.regions = 4, .runs = 20, .machine_noise = 0, .region_noise = 0}, 1);
  series.add_step(12, 2, 0.08);
  series.add_step(12, 0, 0.02);
  const auto changes = detect(series);
  ASSERT_EQ(changes.size(), 1U);
  EXPECT_NEAR(changes[0].after / changes[0].before, 1.1, 1e-12);
  ASSERT_EQ(changes[0].causes.size(), 2U);
  EXPECT_NEAR(changes[0].causes[0].contribution, 0.08, 1e-12);
  EXPECT_NEAR(changes[0].causes[1].after, 0.27, 1e-12);
}

TEST(Detector, HandlesNoiseFreeAndShortSeries) {
  for (std::size_t runs = 0; runs < 12; ++runs) EXPECT_THAT(steps(levels({{runs, 7}})), IsEmpty());
  EXPECT_THAT(steps(levels({{20, 0}})), IsEmpty());
  EXPECT_THAT(steps(levels({{3, 100}, {3, 110}})), ElementsAre(3));
  EXPECT_THAT(steps(noisy(levels({{3, 100}, {3, 150}}))), ElementsAre(3));
  EXPECT_THAT(steps(noisy(levels({{6, 100}, {6, 110}}))), ElementsAre(6));
  EXPECT_THAT(steps(levels({{10, 0}, {10, 4}})), ElementsAre(10));
  EXPECT_THAT(steps(levels({{10, -4}, {10, 4}})), ElementsAre(10));
  EXPECT_THAT(steps(levels({{10, 100}, {10, 101}})), IsEmpty());
  EXPECT_THAT(steps(levels({{10, 100}, {10, 102}})), ElementsAre(10));
  EXPECT_THAT(steps(levels({{2, 130}, {9, 100}, {2, 130}, {4, 100}, {1, 130}, {9, 100}, {2, 130}})),
              IsEmpty());
}

TEST(Detector, FindsSeveralStepsAndAShortSlowdownInALongSeries) {
  EXPECT_THAT(steps(noisy(levels({{20, 100}, {10, 110}, {5, 125}, {30, 100}}))), ElementsAre(20, 30, 35));
  EXPECT_THAT(steps(noisy(levels({{4000, 100}, {4, 115}, {6000, 100}}))), ElementsAre(4000, 4004));
}

TEST(Detector, TakesTheTicksOfASampledTimeForNoise) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    std::vector<double> ticks = noisy(levels({{120, 30.25}}), seed);
    for (double& value : ticks) value = std::round(value);
    EXPECT_THAT(steps(ticks), IsEmpty()) << seed;
  }
}

TEST(Gate, JudgesThePresentState) {
  EXPECT_EQ(judge(noisy(levels({{40, 100}}))), Kind::within_limit);
  EXPECT_EQ(judge(noisy(levels({{30, 100}, {10, 110}}))), Kind::worse_level);
  EXPECT_EQ(judge(noisy(levels({{30, 100}, {10, 110}})), 0.15), Kind::within_limit);
  EXPECT_EQ(judge(noisy(levels({{30, 100}, {1, 110}}))), Kind::worse_newest);
  EXPECT_EQ(judge(noisy(levels({{30, 100}, {2, 110}}))), Kind::worse_newest);
  EXPECT_EQ(judge(noisy(levels({{30, 100}, {1, 150}, {1, 100}}))), Kind::within_limit);
  EXPECT_EQ(judge(noisy(levels({{30, 100}, {10, 120}, {10, 100}}))), Kind::within_limit);
  EXPECT_EQ(judge(noisy(levels({{30, 100}, {10, 120}, {1, 100}}))), Kind::mended);
  EXPECT_EQ(judge(noisy(levels({{30, 100}, {10, 120}, {10, 110}}))), Kind::worse_level);
  EXPECT_EQ(judge(noisy(levels({{1, 70}, {30, 100}}))), Kind::within_limit);
}

TEST(Gate, AddsUpSmallStepsAndCountsALostGain) {
  EXPECT_EQ(judge(noisy(levels({{20, 100}, {20, 103}, {20, 106}, {20, 109}}))), Kind::worse_level);
  EXPECT_EQ(judge(levels({{9, 100}, {9, 101}, {9, 102}, {9, 103}}), 0.025), Kind::worse_level);
  EXPECT_EQ(judge(noisy(levels({{20, 100}, {20, 80}}))), Kind::within_limit);
  EXPECT_EQ(judge(noisy(levels({{20, 100}, {20, 80}, {20, 100}}))), Kind::worse_level);
  std::vector<double> creep;
  for (int run = 0; run < 120; ++run) creep.push_back(100 + 0.1 * run);
  EXPECT_EQ(judge(noisy(creep)), Kind::worse_level);
}

TEST(Gate, KnowsWhichWayIsBetter) {
  EXPECT_EQ(judge(noisy(levels({{20, 2}, {20, 2.5}})), 0.05, true), Kind::within_limit);
  EXPECT_EQ(judge(noisy(levels({{20, 2}, {20, 1.5}})), 0.05, true), Kind::worse_level);
  EXPECT_EQ(judge(noisy(levels({{20, 2}, {1, 1.5}})), 0.05, true), Kind::worse_newest);
}

TEST(Gate, JudgesShortSeriesAndSparesNoise) {
  EXPECT_EQ(judge({100}), Kind::alone);
  EXPECT_EQ(judge({100, 105}), Kind::within_limit);
  for (const auto& values : std::vector<std::vector<double>>{
           {100, 120}, {100, 101, 120}, {100, 121, 120}, {100, 101, 120, 121, 119}})
    EXPECT_EQ(judge(values), Kind::worse_newest);
  EXPECT_LE(rate("a 2% gate fails without a step", {10},
                 [](SeededSeries& series, std::uint64_t) {
                   const Kind kind = judge(series.totals(), 0.02);
                   return kind == Kind::worse_level || kind == Kind::worse_newest;
                 }),
            0.02);
}

TEST(MeanDifference, GivesWelchsInterval) {
  // Variances 1 and 1 give a standard error of sqrt(2/3), and 4 degrees of freedom, for which t is 2.776445.
  const auto of = [](const std::vector<double>& values) {
    Moments moments;
    for (const double value : values) moments.add(value);
    return moments;
  };
  const Moments a = of({9, 10, 11}), b = of({13, 14, 15}), lone = of({14});
  EXPECT_NEAR(mean_difference(a, b).low, 4 - 2.776445 * std::sqrt(2. / 3), 1e-6);
  EXPECT_NEAR(mean_difference(a, b).high, 4 + 2.776445 * std::sqrt(2. / 3), 1e-6);
  // Beside a side that does not vary, or a lone run, 2 are left, for which t is 4.302653.
  EXPECT_NEAR(mean_difference(a, of(levels({{5, 14}}))).high, 4 + 4.302653 * std::sqrt(1. / 3), 1e-6);
  EXPECT_NEAR(mean_difference(a, lone).high, 4 + 4.302653 * std::sqrt(4. / 3), 1e-6);
  EXPECT_TRUE(std::isnan(mean_difference(lone, lone).high));
}

}  // namespace
}  // namespace perfvault
