#include "schema/statistics.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

namespace perfvault::testing {
namespace {

TEST(Statistics, CountAnAbsentThreadAsZero) {
  const Statistics result = statistics(std::vector{4.0, 8.0}, 4);
  EXPECT_EQ(result.sum, 12);
  EXPECT_EQ(result.mean, 3);
  EXPECT_EQ(result.min, 0);
  EXPECT_EQ(result.max, 8);
  EXPECT_DOUBLE_EQ(result.stddev, std::sqrt(11.0));
  EXPECT_TRUE(std::isnan(statistics(std::vector{1.0, HUGE_VAL}).mean));
  EXPECT_TRUE(std::isnan(statistics(std::vector{1.0, unknown}).max));
}

TEST(Statistics, TheSpreadSurvivesALargeCommonPart) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 200; ++round) {
    std::vector<double> small(2 + random() % 30), shifted;
    for (double& value : small) shifted.push_back(1e12 + (value = static_cast<double>(random() % 100)));
    double pairs = 0;  // the variance is half the mean squared difference of all pairs
    for (const double a : small) {
      for (const double b : small) pairs += (a - b) * (a - b);
    }
    const auto count = static_cast<double>(small.size());
    ASSERT_NEAR(statistics(shifted).stddev, std::sqrt(pairs / 2) / count, 1e-6);
    ASSERT_NEAR(sample_stddev(small), std::sqrt(pairs / 2 / count / (count - 1)), 1e-9);
  }
}

TEST(Statistics, QuantilesInterpolate) {
  EXPECT_EQ(quantile({6, 1, 3, 2}, 0.5), 2.5);
  EXPECT_EQ(quantile({6, 1, 3, 2}, 1), 6);
  EXPECT_EQ(quantile({6, 1, 3, 2}, 0.75), 3.75);
}

TEST(Statistics, EveryPositionCounts) {
  std::mt19937_64 random(5);
  for (std::size_t count = 1; count < 40; ++count) {
    std::vector<double> values(count);
    for (double& value : values) value = static_cast<double>(random() % 2000) - (count % 2 == 0 ? 3000 : -1);
    const Statistics result = statistics(values);
    EXPECT_EQ(result.sum, std::accumulate(values.begin(), values.end(), 0.0));
    EXPECT_EQ(result.min, std::ranges::min(values));
    EXPECT_EQ(result.max, std::ranges::max(values));
    for (double& value : values) {
      const double kept = std::exchange(value, unknown);
      EXPECT_TRUE(std::isnan(statistics(values).min));
      value = kept;
    }
  }
}

TEST(Column, MergingAddsUpEachThreadHoweverTheyAreSpread) {
  std::mt19937_64 random(9);
  for (const ThreadIndex spread : {3U, 40U, 100'000U}) {
    Column column;
    std::map<ThreadIndex, double> sums;
    for (int cell = 0; cell < 50; ++cell) {
      const auto thread = static_cast<ThreadIndex>(random() % spread);
      column.add(thread, cell, 2 * cell);
      sums[thread] += cell;
    }
    sort_and_merge(column);
    Column expected;
    for (const auto& [thread, sum] : sums) expected.add(thread, sum, 2 * sum);
    EXPECT_EQ(column.threads, expected.threads);
    EXPECT_EQ(column.exclusive, expected.exclusive);
    EXPECT_EQ(column.inclusive, expected.inclusive);
  }
}

}  // namespace
}  // namespace perfvault::testing
