#include <gmock/gmock.h>

#include "reports/figures/activity_figure.hpp"
#include "reports/figures/imbalance_figures.hpp"
#include "reports/figures/profile_figures.hpp"
#include "reports/figures/scaling_figures.hpp"
#include "reports/figures/table_figure.hpp"
#include "reports/figures/wording.hpp"
#include "schema/base/error.hpp"
#include "tests/reports/legible.hpp"

namespace perfvault {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::is_legible;
using ::testing::IsSupersetOf;
using ::testing::Not;
using testing::words_of;

TrialInfo trial_on(std::int64_t processors, const std::string& experiment = "strong",
                   const std::string& name = "run") {
  return {.id = TrialId{processors},
          .application = "app",
          .experiment = experiment,
          .name = name,
          .threads = processors,
          .processors = processors};
}

TEST(ImbalanceFigure, HasFivePlotsOfFourCategories) {
  Imbalance result;
  for (const std::int64_t processors : {3, 6, 12}) {
    result.trials.push_back({trial_on(processors)});
    result.trials.back().categories.fill({1, 0.8, 0.9, 0.7, 0.05, 0.89});
  }
  const Figure figure = imbalance_figure(result);
  const std::vector<std::string> words = words_of(figure);
  EXPECT_TRUE(is_legible(figure));
  EXPECT_THAT(words, IsSupersetOf({"Computation", "Kernel Computation", "MPI", "Kernel MPI"}));
  EXPECT_THAT(words, Contains(HasSubstr("is better")).Times(5));
  EXPECT_THAT(words, Contains("0%").Times(5));
  EXPECT_THAT(words, Contains("12").Times(5));

  result.trials.resize(1);
  EXPECT_THAT(words_of(imbalance_figure(result)), Contains("load balance 89.0%"));
}

TEST(ScalingFigure, HasASeriesForEachExperimentAndNoSpeedupWhenWeak) {
  Scaling result;
  for (const char* experiment : {"gcc", "clang"}) {
    result.series.push_back({"app", experiment, "TIME", "s"});
    for (const std::int64_t processors : {1, 4}) {
      const auto ideal = static_cast<double>(processors);
      result.series.back().points.push_back({.processors = processors,
                                             .runtime = 8 / ideal,
                                             .speedup = ideal,
                                             .ideal_speedup = ideal,
                                             .efficiency = 1});
    }
  }
  EXPECT_TRUE(is_legible(scaling_figure(result)));
  EXPECT_THAT(words_of(scaling_figure(result)), IsSupersetOf({"app/gcc", "app/clang", "Ideal", "Speedup"}));
  result.weak = true;
  EXPECT_THAT(words_of(scaling_figure(result)), Not(Contains(HasSubstr("Speedup"))));
}

TEST(TopFigure, ShowsTheMeanOverThreadsAndTheShare) {
  Top profile{.trial = trial_on(4), .metric = "TIME", .unit = "s", .sum = 16, .regions = 9};
  profile.rows.push_back({.label = "solve", .values = {.exclusive = 12}, .exclusive = {12, 3, 1, 6}});
  EXPECT_THAT(words_of(top_figure(profile)),
              IsSupersetOf({"solve", "3.00 s (75.0%)", "app/strong/run: 1 of 9 regions"}));
}

TEST(ActivityFigure, NamesTheActivitiesPresentAndSaysWhenItAverages) {
  const Figure figure =
      activity_figure(std::vector(2048, ThreadActivity{.total = 4, .parts = {3, 1, 0, 0}}), "TIME", "s");
  EXPECT_TRUE(is_legible(figure));
  EXPECT_THAT(words_of(figure), ::testing::AllOf(Contains("Communication"), Not(Contains("Idle")),
                                                 Contains(HasSubstr("the mean of 4"))));
}

TEST(TrialLabels, AreAsShortAsTellsTrialsApart) {
  EXPECT_THAT(trial_labels({trial_on(1), trial_on(2)}), ElementsAre("1 processor", "2 processors"));
  EXPECT_THAT(trial_labels({trial_on(2, "e", "old"), trial_on(2, "e", "new")}), ElementsAre("old", "new"));
  EXPECT_THAT(trial_labels({trial_on(2, "a"), trial_on(2, "b")}),
              ElementsAre("app/a, 2 processors", "app/b, 2 processors"));
}

TEST(TableFigure, DrawsBarsForTextAndKeepsRepeatedLabels) {
  const Table table{.fields = {{"event"}, {"time_s"}}, .rows = {{"solve", 2.0}, {"solve", 0.5}}};
  const std::vector<std::string> words = words_of(table_figure(table));
  EXPECT_THAT(words, Contains("solve").Times(2));
  EXPECT_THAT(words, IsSupersetOf({"2.00 s", "500 ms"}));
}

TEST(TableFigure, DrawsALineForEachValueOfATextColumn) {
  const Table table{
      .fields = {{"started_at"}, {"event"}, {"seconds"}},
      .rows = {
          {"2024-01-01T00:00:00Z", "solve", 2.0}, {"2024-06-01", "solve", 3.0}, {"2024-06-01", "io", 1.0}}};
  EXPECT_THAT(words_of(table_figure(table)), IsSupersetOf({"solve", "io", "Mar 2024"}));
}

TEST(TableFigure, NeedsAColumnOfNumbers) {
  EXPECT_THROW(table_figure({.fields = {{"a"}, {"b"}}, .rows = {{1.0, "text"}}}), Error);
  EXPECT_THAT(words_of(table_figure({.fields = {{"a"}}})), Contains("No rows"));
}

}  // namespace
}  // namespace perfvault
