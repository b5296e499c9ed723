#include <gmock/gmock.h>

#include "reports/figures/flame_figure.hpp"
#include "reports/figures/threads_figure.hpp"
#include "tests/reports/legible.hpp"

namespace perfvault::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

CostTree chain(std::uint32_t depth) {
  CostTree tree{.metric = "TIME", .unit = "s", .total = 1000, .codes = {{{}, "grid::<b>solve</b>"}}};
  for (std::uint32_t level = 0; level < depth; ++level) {
    tree.nodes.push_back(
        {.parent = level - 1, .depth = level, .estimated = level == 1, .inclusive = 1000.0 - level});
  }
  return tree;
}

ThreadValues values_of(const std::vector<double>& numbers) {
  ThreadValues values{.label = "solve", .metric = "TIME", .unit = "s"};
  std::vector<double> finite;
  for (const double number : numbers) {
    const auto rank = static_cast<std::int64_t>(values.rows.size());
    values.rows.push_back(
        {.thread = {.name = "rank " + std::to_string(rank), .rank = rank}, .value = number});
    if (std::isfinite(number)) finite.push_back(number);
  }
  values.statistics = statistics(finite);
  return values;
}

TEST(FlameFigure, MarksEstimatesAndSaysWhatItCuts) {
  const Figure figure = flame_figure(chain(100));
  EXPECT_TRUE(is_legible(figure));
  EXPECT_LT(figure_height(figure, page_text_width), tallest_figure);
  EXPECT_THAT(words_of(figure), Contains("~grid::<b>solve</b>  99.9%"));
  EXPECT_THAT(words_of(figure), Contains("Not drawn: 36 deeper levels."));
}

TEST(FlameFigure, SurvivesValuesThatHaveNoWidth) {
  for (const double value : {0.0, -5.0, unknown, HUGE_VAL}) {
    CostTree tree = chain(3);
    tree.nodes[1].inclusive = value;
    EXPECT_TRUE(is_legible(flame_figure(tree)));
    tree.total = value;
    EXPECT_TRUE(is_legible(flame_figure(tree)));
  }
  EXPECT_THAT(words_of(flame_figure(chain(0))), Contains("No context has a cost"));
}

TEST(ThreadsFigure, NamesOneOutlierAmongSixteenThousand) {
  std::vector<double> numbers(16'384, 1);
  numbers[9001] = 7;
  const ThreadValues values = values_of(numbers);
  EXPECT_TRUE(is_legible(threads_figure(values)));
  EXPECT_THAT(words_of(threads_figure(values)), Contains(HasSubstr("greatest: rank 9001")));
  const std::vector<HistogramBin> bins = histogram(values, 0);
  EXPECT_EQ(bins.back().ranks, std::vector<std::int64_t>{9001});
  EXPECT_TRUE(is_legible(histogram_figure(values, bins)));
}

TEST(ThreadsFigure, SurvivesOddValues) {
  for (const std::vector<double>& numbers :
       std::vector<std::vector<double>>{{}, {0}, {2, 2}, {unknown}, {-1, unknown, HUGE_VAL, 3}}) {
    const ThreadValues values = values_of(numbers);
    EXPECT_TRUE(is_legible(threads_figure(values)));
    EXPECT_TRUE(is_legible(histogram_figure(values, histogram(values, 0))));
  }
}

}  // namespace
}  // namespace perfvault::testing
