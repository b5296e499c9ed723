#include <gmock/gmock.h>

#include <random>

#include "reports/chart/bars.hpp"
#include "reports/chart/plot.hpp"
#include "reports/chart/thinning.hpp"
#include "reports/chart/ticks.hpp"
#include "schema/base/error.hpp"
#include "schema/model.hpp"
#include "tests/reports/legible.hpp"
#include "tests/support/support.hpp"

namespace perfvault {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::is_legible;
using ::testing::StartsWith;
using testing::words_of;

const char* const long_name =
    "std::vector<std::pair<unsigned long, std::basic_string<char>>, std::allocator<mesh::Cell<3>>>::"
    "emplace_back<mesh::refinement::Criterion<double>, solver::Preconditioner<mesh::Cell<3>>>(int, double) "
    "const";

std::vector<std::string> labels(const AxisTicks& chosen) {
  std::vector<std::string> found;
  for (const Tick& tick : chosen.ticks) found.push_back(tick.label);
  return found;
}

TEST(Ticks, AreRoundAndShareOneUnit) {
  const AxisTicks times = choose_ticks({.unit = "s"}, {0.011, 0.037}, 5);
  EXPECT_THAT(labels(times), ElementsAre("0", "10", "20", "30", "40"));
  EXPECT_EQ(times.unit, "ms");
  EXPECT_THAT(labels(choose_ticks({.unit = "%"}, {-0.2, 0.9}, 3)), ElementsAre("-50%", "0%", "50%", "100%"));
  EXPECT_THAT(labels(choose_ticks({.whole = true}, {0, 2}, 8)), ElementsAre("0", "1", "2"));
  EXPECT_THAT(labels(choose_ticks({.zero = false}, {10.01, 10.03}, 2)),
              ElementsAre("10.01", "10.02", "10.03"));
  EXPECT_THAT(labels(choose_ticks({.scale = Scale::log2}, {2, 16}, 5)), ElementsAre("2", "4", "8", "16"));
}

TEST(Ticks, FallOnTheCalendar) {
  const double new_year_2024 = 1704067200;
  const double day = 86400;
  const Axis dates{.scale = Scale::date};
  EXPECT_THAT(labels(choose_ticks(dates, {new_year_2024, new_year_2024 + 70 * day}, 4)),
              ElementsAre("Jan 2024", "Feb 2024", "Mar 2024"));
  EXPECT_THAT(labels(choose_ticks(dates, {new_year_2024, new_year_2024 + day / 2}, 3)),
              ElementsAre("1 Jan", "06:00", "12:00"));
}

TEST(Ruler, PlacesValuesAndRefusesWhatHasNoPlace) {
  const Ruler x = Ruler::horizontal({.scale = Scale::log2, .low = 1, .high = 16}, {}, 0, 400);
  EXPECT_DOUBLE_EQ(x(4), 200);
  EXPECT_TRUE(std::isnan(x(0)));
  EXPECT_TRUE(std::isnan(x(INFINITY)));
  EXPECT_DOUBLE_EQ(Ruler::vertical({}, {3, 10}, 0, 100)(2.5), 75);
}

TEST(ChartText, WrapsWithoutLossAndShortensInTheMiddle) {
  std::string joined;
  for (const std::string& line : wrap_text(long_name, 90)) {
    EXPECT_LE(text_width(line), 90.5);
    joined += line;
  }
  std::string expected = long_name;
  std::erase(expected, ' ');
  std::erase(joined, ' ');
  EXPECT_EQ(joined, expected);

  const std::string fitted = fit_text(long_name, 100);
  EXPECT_THAT(fitted, ::testing::AllOf(StartsWith("std::"), HasSubstr("…"), ::testing::EndsWith("const")));
  EXPECT_LE(text_width(fitted), 100);
  EXPECT_EQ(fit_text(long_name, 5), "");
  EXPECT_EQ(wrap_text(std::string(100'000, 'x'), 100, {}, 2).size(), 2U);
}

TEST(Palette, TellsActivitiesApartByLightness) {
  std::vector<double> levels;
  for (std::size_t index = 0; index < activity_count; ++index) {
    levels.push_back(lightness(activity_colour(static_cast<Activity>(index))));
  }
  std::sort(levels.begin(), levels.end());
  for (std::size_t index = 1; index < levels.size(); ++index)
    EXPECT_GT(levels[index] - levels[index - 1], 14);
  for (int step = 0; step < 10; ++step) {
    EXPECT_GT(lightness(heat_colour(step / 10.0)), lightness(heat_colour((step + 1) / 10.0)));
  }
}

TEST(Thinning, KeepsPeaksAndGaps) {
  std::vector<Point> points;
  for (int index = 0; index < 10'000; ++index)
    points.push_back({index / 100.0, index == 4321 ? 99.0 : index % 7});
  points[8000].y = unknown;
  const std::vector<Point> kept = thin_line(points, 1);
  EXPECT_LE(kept.size(), 405U);
  EXPECT_EQ(std::count_if(kept.begin(), kept.end(), [](Point point) { return point.y == 99; }), 1);
  EXPECT_EQ(std::count_if(kept.begin(), kept.end(), [](Point point) { return std::isnan(point.y); }), 1);
}

TEST(PlotFigure, SaysWhatItCannotShow) {
  EXPECT_THAT(words_of(plot_figure({})), ElementsAre("Nothing to show"));
  const Plot plot{.y = {.scale = Scale::log2},
                  .series = {{.points = {{1, 2}, {2, INFINITY}, {3, -1}, {4, unknown}}}}};
  EXPECT_THAT(words_of(plot_figure(plot)), Contains(StartsWith("Not shown: 2 values")));
}

TEST(PlotFigure, StaysLegibleForAnyValues) {
  const std::vector<double> odd{0,     -1,    1,    1 + 1e-15, 3,       1e-320,  1e-9,
                                16384, 1.7e9, 1e18, -1.7e308,  1.7e308, unknown, INFINITY};
  const std::vector<std::string> units{"", "s", "B", "%", "count", "FLOP/s"};
  std::mt19937 random(1);
  const auto value = [&] { return odd[random() % odd.size()]; };
  const auto axis = [&] {
    return Axis{"Label", units[random() % units.size()], static_cast<Scale>(random() % 3), random() % 2 == 0,
                random() % 4 == 0};
  };
  const testing::Scratch scratch;
  for (int round = 0; round < 200; ++round) {
    Plot plot{.x = axis(), .y = axis(), .x_marks = {{value(), "one"}, {value(), "two"}}};
    plot.series.push_back({.name = "series", .shape = static_cast<Shape>(random() % 6)});
    for (auto count = random() % 4; count > 0; --count) plot.series[0].points.push_back({value(), value()});
    const Figure figure = plot_figure(plot);
    ASSERT_TRUE(is_legible(figure)) << round;
    if (round % 10 == 0) save_figure(figure, scratch.path("odd.svg"));
  }
}

TEST(BarsFigure, KeepsLongNamesApart) {
  Bars bars{.title = long_name,
            .axis = {.label = "Time", .unit = "s"},
            .labels = {long_name, "negative", "unknown"},
            .series = {{long_name, {12, -3, unknown}}, {"after", {1e-3, 4, INFINITY}}}};
  EXPECT_THAT(words_of(bars_figure(bars)), Contains("-3.00 s"));
  for (const double width : {230.0, page_text_width}) {
    for (const bool stacked : {false, true}) {
      bars.stacked = stacked;
      EXPECT_TRUE(is_legible(bars_figure(bars), width));
    }
  }
  bars.labels.resize(most_bar_rows + 5, "more");
  EXPECT_THAT(words_of(bars_figure(bars)), Contains("Not shown: 5 further rows."));
}

TEST(SaveFigure, WritesEachFormatAndKeepsMarkupAsText) {
  const testing::Scratch scratch;
  const Figure figure = plot_figure({.title = "<b>a & b</b>\x1b", .series = {{.points = {{1, 1}}}}});
  for (const char* name : {"a.svg", "a.PDF", "a.png"}) save_figure(figure, scratch.path(name));
  EXPECT_THAT(testing::read_file(scratch.path("a.svg")),
              HasSubstr("<title>&lt;b&gt;a &amp; b&lt;/b&gt;\\x1b</title>"));
  EXPECT_THAT(testing::read_file(scratch.path("a.png")), StartsWith("\x89PNG"));
  const std::string pdf = testing::read_file(scratch.path("a.PDF"));
  EXPECT_TRUE(pdf.starts_with("%PDF"));
  EXPECT_EQ(pdf.find("CreationDate"), std::string::npos);
  EXPECT_THROW(check_figure_path("a.jpg"), UsageError);
  EXPECT_THROW(save_figure(figure, scratch.path("missing/a.svg")), Error);
}

}  // namespace
}  // namespace perfvault
