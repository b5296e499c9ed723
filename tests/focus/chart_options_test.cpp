// What a user may set on a chart, and the colours of regions.
#include <set>
#include "reports/chart/bars.hpp"
#include "reports/chart/plot.hpp"
#include "reports/chart/region_colours.hpp"
#include "schema/base/error.hpp"
#include "tests/focus/images.hpp"
#include "tests/focus/stacks.hpp"
#include "tests/support/paje_samples.hpp"

namespace perfvault::testing {
namespace {

Figure falling_times() {
  return plot_figure({.title = "Falling",
                      .subtitle = "Simulated",
                      .x = {.label = "Size"},
                      .y = {.label = "Time", .unit = "s"},
                      .series = {{.points = {{1, 1000}, {2, 100}, {3, 10}, {4, 1}}}}});
}

std::string saved_as(const std::string& name, const Figure& figure, const ChartOptions& options) {
  const Scratch scratch;
  save_figure(figure, scratch.path(name), options);
  return read_file(scratch.path(name));
}

std::string svg_words(const Figure& figure, const ChartOptions& options) {
  const std::string svg = saved_as("a.svg", figure, options);
  return svg.substr(svg.find("<desc>"), svg.find("</desc>") - svg.find("<desc>"));
}

TEST(ChartSize, IsReadAsPeopleWriteIt) {
  for (const char* text : {"2x1in", "2in x 1in", "2IN×1", "144x72pt", "5.08cmx25.4mm", "2,1in"}) {
    const ChartSize size = parse_chart_size(text);
    EXPECT_NEAR(size.width, 144, 1e-9) << text;
    EXPECT_NEAR(size.height.value_or(0), 72, 1e-9) << text;
  }
  EXPECT_EQ(parse_chart_size("800pxx600px").height, 600);
  EXPECT_EQ(parse_chart_size("800px").height, std::nullopt);
  for (const char* text : {"", "x", "3x2", "400x", "-400x300", "1e9x300", "400pxx3in", "nanx300", "4ft"})
    EXPECT_THROW(parse_chart_size(text), UsageError) << text;
}

TEST(ChartSize, IsExactlyThatOfTheFile) {
  EXPECT_THAT(saved_as("a.svg", falling_times(), {.size = parse_chart_size("3.5x2in"), .font_size = 9}),
              HasSubstr(R"(width="252pt" height="144pt")"));
  const Raster picture =
      decoded_png(saved_as("a.png", falling_times(), {.size = parse_chart_size("1001x777")}));
  EXPECT_EQ(std::pair(picture.width, picture.height), (std::pair<std::size_t, std::size_t>(1001, 777)));
}

TEST(ChartSize, ShrinksTheTextUnlessItsSizeWasGiven) {
  const Scratch scratch;
  ChartOptions options{.size = parse_chart_size("3x1.2in")};
  EXPECT_LT(save_figure(falling_times(), scratch.path("a.pdf"), options), usual_font_size);
  options.font_size = 12;
  EXPECT_THROW(save_figure(falling_times(), scratch.path("b.pdf"), options), UsageError);
}

TEST(ChartAxes, TakeAScaleAndARangeAndCountWhatTheyHide) {
  EXPECT_THAT(svg_words(falling_times(), {.y = {.logarithmic = true}}), HasSubstr("\n10\n"));
  EXPECT_THAT(svg_words(falling_times(), {}), Not(HasSubstr("\n10\n")));
  EXPECT_THAT(svg_words(falling_times(), {.y = {.range = parse_axis_range("y", "5000ms:200")}}),
              AllOf(HasSubstr("2 values"), Not(HasSubstr("1,000"))));
  // The other axis follows what is left.
  EXPECT_THAT(svg_words(falling_times(), {.x = {.range = parse_axis_range("x", "3..")}}),
              AllOf(HasSubstr("\n10\n"), Not(HasSubstr("Not shown"))));
}

TEST(ChartAxes, RefuseWhatTheChartCannotShow) {
  const Figure stacked = bars_figure({.labels = {"a"}, .series = {{.values = {1}}}, .stacked = true});
  EXPECT_THROW(svg_words(stacked, {.x = {.logarithmic = true}}), UsageError);
  EXPECT_THROW(svg_words(stacked, {.y = {.range = AxisRange{"0", "1"}}}), UsageError);
  for (const AxisRange& range : {AxisRange{"2", "1"}, {"0", "9"}, {"a", ""}})
    EXPECT_THROW(svg_words(falling_times(), {.y = {true, range}}), UsageError) << range.low;
}

TEST(ChartTitle, IsTheUsersTextOrNone) {
  const Vault vault;
  import_ranks(vault, "run", {{{{"main"}, 1}}}, 1);
  vault.output({"top", "@1", "--within", "main", "--chart", vault.path("a.svg"), "--title", "<b> & 5%"});
  EXPECT_THAT(read_file(vault.path("a.svg")),
              AllOf(HasSubstr("<title>&lt;b&gt; &amp; 5%</title>"), HasSubstr("within main")));
  EXPECT_THAT(svg_words(falling_times(), {.title = ""}),
              AllOf(Not(HasSubstr("Falling")), Not(HasSubstr("Simulated"))));
  EXPECT_EQ(vault.run({"top", "@1", "--title", "no chart"}).status, 2);
}

TEST(RegionColours, DifferAmongTheCostliestAndDoNotDependOnCostAmongFew) {
  std::vector<std::string> order;
  for (int region = 0; region < 36; ++region) order.push_back(fmt::format("f{}", region));
  const RegionColours many(order);
  std::set<std::uint32_t> used;
  for (const std::string& key : order) used.insert(many.of(key).rgb);
  EXPECT_EQ(used.size(), order.size());
  EXPECT_FALSE(used.contains(many.of("another").rgb));
  order.resize(10);
  const RegionColours rising(order), falling({order.rbegin(), order.rend()});
  for (const std::string& key : order) EXPECT_EQ(rising.of(key), falling.of(key));
}

TEST(TimelineLanes, KeepTheirColoursInAZoomAndAreManyPixelsHighInSvg) {
  const Vault vault;
  vault.output(
      {"import",
       vault.write(
           "run.trace",
           paje_definitions() +
               "1 T 0 Thread\n3 S T State\n7 0 a T 0 rank-0\n7 0 b T 0 rank-1\n"
               "10 0 a S long\n10 0 b S long\n10 8 a S brief\n10 9.5 b S last\n8 10 a T\n8 10 b T\n")});
  const auto lanes = [&](const std::string& from) {
    vault.output({"timeline", "@1", "--from", from, "--chart", vault.path("a.svg")});
    return image_in(read_file(vault.path("a.svg")));
  };
  const Raster whole = lanes("0"), zoom = lanes("9.6");
  ASSERT_GE(std::min(whole.height, zoom.height), 100);
  EXPECT_EQ(whole.pixels[whole.width - 1], zoom.pixels[zoom.width - 1]);
  EXPECT_EQ(whole.pixels.back(), zoom.pixels.back());
  EXPECT_EQ((std::set{whole.pixels.front(), whole.pixels[whole.width - 1], whole.pixels.back()}).size(), 3);
}

}  // namespace
}  // namespace perfvault::testing
