#include "engine/experiments/sweep.hpp"

#include <rapidcheck.h>

#include <cmath>
#include <tuple>

#include "reports/figures/sweep_figure.hpp"
#include "tests/regression/designed_runs.hpp"
#include "tests/reports/legible.hpp"

namespace perfvault::testing {
namespace {

using Sweeps = DesignedRuns;

TEST(Repeats, GiveTheMediansInterval) {
  // Of 10 values, at most one lies below the median with a chance of 11 / 1024, and at most two of 56 / 1024.
  const Estimate of_ten = median_with_interval({10, 9, 8, 7, 6, 5, 4, 3, 2, 1});
  EXPECT_EQ(std::tuple(of_ten.low, of_ten.value, of_ten.high), std::tuple(2, 5.5, 9));
  // The logarithms to base 2 have the mean 1 and the deviation 1, and t is 4.302653.
  EXPECT_NEAR(median_with_interval({1, 2, 4}).high, std::exp2(1 + 4.302653 / std::sqrt(3)), 1e-5);
  EXPECT_TRUE(std::isnan(median_with_interval({3}).low));
}

TEST(Repeats, HaveAnIntervalThatHoldsTheirMedian) {
  EXPECT_TRUE(rc::check([](const std::vector<std::int16_t>& numbers) {
    RC_PRE(numbers.size() > 1U);
    const Estimate median = median_with_interval({numbers.begin(), numbers.end()});
    RC_ASSERT(median.low <= median.value && median.value <= median.high);
  }));
}

TEST(Repeats, AreCorrectedByHolmsRule) {
  const auto corrected = corrected_together({0.04, unknown, 0.01, 0.03});
  EXPECT_THAT(corrected, ElementsAre(0.06, ::testing::IsNan(), 0.03, 0.06));
}

TEST(Repeats, SeldomDifferByChance) {
  Dice dice(7);
  for (const std::size_t runs : {3U, 5U, 12U}) {
    int differing = 0;
    for (int pair = 0; pair < 600; ++pair)
      differing += chance_of_difference(heavy_tailed_noise.factors(runs, dice),
                                        heavy_tailed_noise.factors(runs, dice)) < 0.05
                       ? 1
                       : 0;
    EXPECT_LE(differing, 42) << runs;
  }
}

TEST_F(Sweeps, RankSettingsByTheirMedians) {
  for (const double seconds : {10.1, 9.9, 10., 30., 10.}) add("x", seconds, {{"tile", "16"}});
  for (const double seconds : {10.3, 9.9, 10.1}) add("x", seconds, {{"tile", "128"}});
  for (const double seconds : {15., 15.1, 14.9}) add("x", seconds, {{"tile", "4"}});
  add("x", 1);
  const auto found = rows(*this, {"sweep", "app", "--over", "tile"});
  ASSERT_EQ(found.size(), 3U);
  EXPECT_EQ(found[0].number("tile"), 4);
  EXPECT_EQ(found[0].number("relative_to_best"), 1.5);
  EXPECT_EQ(found[1].number("runs"), 5);
  EXPECT_EQ(found[1].number("value"), 10);
  EXPECT_THAT(texts("standing", {"sweep", "app", "--over", "tile"}), ElementsAre("worse", "best", "tied"));
  EXPECT_THAT(texts("standing", {"sweep", "app", "--over", "tile", "--metric", "1 / time"}),
              ElementsAre("worse", "best", "tied"));
  EXPECT_THAT(said({"sweep", "app", "--over", "tile"}),
              AllOf(HasSubstr("tile=16 has the best median"), HasSubstr("1 trial without 'tile'")));
  EXPECT_THAT(said({"sweep", "app", "--over", "tile", "--tag", "tile<100"}),
              HasSubstr("tile=16 is best (10 s). The next is tile=4, 50.0% worse"));
  EXPECT_EQ(
      query(*this, "SELECT over_1 FROM sweep('app', 'tile') WHERE standing = 'best'").at(0).number("over_1"),
      16);
  EXPECT_THAT(said({"sweep", "app", "--over", "tiel"}), HasSubstr("did you mean 'tile'"));
}

TEST_F(Sweeps, ClaimNothingWithoutRepeatsOrOverUnlikeRuns) {
  for (const char* compiler : {"gcc", "clang"}) {
    add("once", compiler[0] == 'g' ? 10 : 12, {{"unit", compiler}});
    for (const int threads : {1, 8})
      repeat(3, "grid", (compiler[0] == 'g' ? 80. : 96.) / threads, {{"compiler", compiler}},
             {{"OMP_NUM_THREADS", std::to_string(threads)}});
  }
  EXPECT_THAT(texts("standing", {"sweep", "app/once", "--over", "unit"}), ElementsAre("", "best"));
  EXPECT_THAT(texts("over_unit", {"sweep", "app/once", "--over", "unit"}), ElementsAre("clang", "gcc"));
  EXPECT_THAT(said({"sweep", "app/once", "--over", "unit"}), HasSubstr("Without repeats"));
  EXPECT_THAT(said({"sweep", "app/grid", "--over", "compiler"}), HasSubstr("--group-by OMP_NUM_THREADS"));
  EXPECT_THAT(texts("standing", {"sweep", "app/grid", "--over", "compiler"}), ElementsAre("", ""));
  EXPECT_THAT(texts("standing", {"sweep", "app/grid", "--over", "compiler", "--group-by", "OMP_NUM_THREADS"}),
              ElementsAre("worse", "best", "worse", "best"));
  EXPECT_THAT(texts("standing", {"sweep", "app/grid", "--over", "compiler", "--over", "OMP_NUM_THREADS"}),
              ElementsAre("worse", "worse", "worse", "best"));
}

Sweep grid_of(std::size_t keys, int size) {
  Sweep sweep{
      .of = {.keys = {"tile", "a rather long name of a key", "third"}, .unit = "s", .quantity = "Run time"},
      .groups = {{}}};
  sweep.of.keys.resize(keys);
  for (int at = 0; at < (keys == 1 ? size : size * size); ++at) {
    sweep.groups[0].settings.push_back(
        {.key_values = {std::to_string(16 * (at % size + 1)), fmt::format("variant-{}", at / size), "x"},
         .label = fmt::format("setting {}", at),
         .runs = 3,
         .median = {1. + at, 0.9 + at, 1.2 + at},
         .standing = at == 0   ? Standing::best
                     : at == 1 ? Standing::tied
                               : Standing::worse});
  }
  return sweep;
}

TEST(SweepFigure, IsLegibleAtAnySize) {
  for (const std::size_t keys : {1U, 2U, 3U}) {
    for (const int size : {1, 4, 40})
      EXPECT_TRUE(is_legible(sweep_figure(grid_of(keys, size)))) << keys << " keys, " << size;
  }
  EXPECT_THAT(words_of(sweep_figure(grid_of(2, 3))), ::testing::IsSupersetOf({"5.00 s", "variant-2", "48"}));
}

}  // namespace
}  // namespace perfvault::testing
