// The difference of two call trees, and how regions are matched from run to run.
#include "engine/profile/breakdown.hpp"
#include "engine/selection.hpp"
#include "schema/store/store.hpp"
#include "tests/readers/inputs.hpp"

namespace perfvault::testing {
namespace {

/// On each of `ranks` ranks, main takes 1 s and calls `callees`.
void import_calls(const Vault& vault, const std::string& experiment, const std::string& name, int ranks,
                  const std::vector<TauTimer>& callees) {
  std::vector<TauTimer> timers{{"main", 1, 1}};
  for (const TauTimer& callee : callees) {
    timers[0].inclusive_s += callee.exclusive_s;
    timers.push_back(callee);
    timers.push_back({"main => " + callee.name, callee.exclusive_s});
  }
  for (int rank = 0; rank < ranks; ++rank)
    vault.write(fmt::format("{}/profile.{}.0.0", name, rank), tau_file(timers));
  vault.output({"import", vault.path(name), "--app", "app", "--experiment", experiment});
}

TEST(TreeDifference, ContextsAreMeansPerProcessorWithWelchsInterval) {
  const Vault vault;
  import_calls(vault, "a", "a1", 2, {{"solve", 9}, {"old", 2}});
  import_calls(vault, "a", "a2", 2, {{"solve", 11}});
  import_calls(vault, "b", "b1", 4, {{"solve", 14}, {"fresh", 3}});
  import_calls(vault, "b", "b2", 4, {{"solve", 16}, {"fresh", 3}});
  const std::vector<Row> tree = rows(vault, {"compare", "app/a", "app/b", "--by", "path"});
  std::vector<std::string> found;
  for (const Row& row : tree) {
    found.push_back(fmt::format("{} {:g} {:g} {:g} {}", row.text("event"), row.number("inclusive_a"),
                                row.number("inclusive_b"), row.number("exclusive_difference"),
                                row.text("status")));
  }
  ASSERT_THAT(found, ElementsAre("main 12 19 0 both", "solve 10 15 5 both", "fresh 0 3 3 new",
                                 "old 1 0 -1 vanished"));
  EXPECT_EQ(tree[3].number("parent"), 1);
  // Both variances are 2, so the standard error is the root of 2, with 2 degrees of freedom: t is 4.302653.
  EXPECT_NEAR(tree[1].number("inclusive_ci_low"), 5 - 6.084870, 1e-5);
  EXPECT_NEAR(tree[1].number("exclusive_ci_high"), 5 + 6.084870, 1e-5);
  EXPECT_DOUBLE_EQ(tree[1].number("inclusive_change"), 0.5);
  const Row total = rows(vault, {"compare", "app/a", "app/b", "--by", "total"}).at(0);
  EXPECT_DOUBLE_EQ(total.number("difference"), 7);
  EXPECT_EQ(total.text("better"), "lower");

  const Outcome large = vault.run({"compare", "app/a", "app/b", "--by", "path", "--threshold", "10"});
  EXPECT_THAT(large.out, AllOf(HasSubstr("fresh"), Not(HasSubstr("old"))));
  EXPECT_THAT(large.err, HasSubstr("Left out 1 context under 10%"));
  EXPECT_EQ(vault.run({"compare", "app/a", "app/b", "--threshold", "10"}).status, 2);
  EXPECT_EQ(vault.run({"compare", "app/a", "app/b", "--by", "path", "--fail-above", "5"}).status, 2);
}

TEST(TreeDifference, ItNeedsTreesOfOneMetric) {
  const Imports vault;
  import_calls(vault, "a", "a1", 1, {{"solve", 9}});
  vault.write("flat/profile.0.0.0", tau_file({{"main", 1, 3}, {"f", 2}}));
  vault.import("flat");
  vault.import(vault.write("run.folded", "main;solve 3\n"));
  EXPECT_THAT(vault.run({"compare", "@1", "@2", "--by", "path"}).err, HasSubstr("is a flat profile"));
  EXPECT_THAT(vault.run({"compare", "@1", "@3", "--by", "path"}).err, HasSubstr("cannot be compared"));
}

TEST(TreeDifference, ItWarnsOfRunsThatAreNotAlike) {
  const Vault vault;
  for (int run = 0; run < 6; ++run) {
    import_calls(vault, "a", fmt::format("a{}", run), 1, {{"solve", (run % 2 == 0 ? 10 : 100) + 0.01 * run}});
    vault.output({"tag", fmt::format("@{}", run + 1), run % 2 == 0 ? "size=small" : "size=large"});
  }
  import_calls(vault, "b", "b", 1, {{"solve", 50}});
  EXPECT_THAT(vault.run({"compare", "app/a", "app/b", "--by", "path"}).err, HasSubstr("are not alike: size"));
}

constexpr const char* located_loop = "for (loop body) [OpenMP location: file:a.c <1, 2>]";
constexpr const char* throttled_loop = "for (loop body) [THROTTLED]";

TEST(ThrottledTimer, IsOneRegionInRepeatsAndInADifference) {
  const Vault vault;
  import_calls(vault, "repeats", "first", 1, {{located_loop, 4}});
  import_calls(vault, "repeats", "second", 1, {{throttled_loop, 6}});
  const std::vector<Row> top = rows(vault, {"top", "app/repeats"});
  ASSERT_EQ(top.size(), 2U);
  EXPECT_DOUBLE_EQ(top[0].number("exclusive"), 5);
  const std::vector<Row> tree = rows(vault, {"tree", "app/repeats"});
  ASSERT_EQ(tree.size(), 2U);
  EXPECT_DOUBLE_EQ(tree[1].number("inclusive"), 5);
  const std::vector<Row> difference = rows(vault, {"compare", "@1", "@2", "--by", "path"});
  ASSERT_EQ(difference.size(), 2U);
  EXPECT_DOUBLE_EQ(difference[1].number("inclusive_difference"), 2);
}

TEST(ThrottledTimer, IsOneRegionInAStudy) {
  const Vault vault;
  import_calls(vault, "study", "small", 1, {{located_loop, 8}});
  import_calls(vault, "study", "large", 2, {{throttled_loop, 4}});
  const std::vector<Row> paths = rows(vault, {"scaling", "app/study", "--by", "path"});
  ASSERT_EQ(paths.size(), 2U);
  EXPECT_DOUBLE_EQ(paths[1].number("scaling_loss"), 0);

  const Breakdown parts = Store({vault.store()}, Access::read).read([](StoreReader& reader) {
    return breakdown(reader, select_trials(reader, {{"app/study"}}), {}, 10);
  });
  ASSERT_EQ(parts.regions.size(), 2U);
  EXPECT_DOUBLE_EQ(parts.rows[0].regions[0], 8.0 / 9);
  EXPECT_DOUBLE_EQ(parts.rows[1].regions[0], 4.0 / 5);
}

}  // namespace
}  // namespace perfvault::testing
