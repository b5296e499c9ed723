// Trees of TAU's call paths lose no cost, and count none twice.
#include "tests/readers/inputs.hpp"

namespace perfvault::testing {
namespace {

/// Checks that each row is the sum of its parts, and returns the sum of the roots.
double sum_of_roots(const std::vector<Row>& tree) {
  std::vector<double> children(tree.size() + 1);
  for (const Row& row : tree)
    children[row.is_null("parent") ? 0 : static_cast<std::size_t>(row.number("parent"))] +=
        row.number("inclusive");
  for (std::size_t at = 0; at < tree.size(); ++at) {
    EXPECT_NEAR(tree[at].number("exclusive") + tree[at].number("hidden") + children[at + 1],
                tree[at].number("inclusive"), 1e-6);
  }
  return children[0];
}

TEST(ChainTrees, WhatIsNotSplitFurtherIsHidden) {
  // Under `light`, which has 0.0005% of the run, the estimate for `x` is too small to follow.
  const Imports vault;
  vault.write("run/profile.0.0.0", tau_file({{"main", 0, 1000},
                                             {"heavy", 0, 999.995},
                                             {"light", 0, 0.005},
                                             {"x", 0, 1000},
                                             {"y", 1000},
                                             {"main => heavy", 0, 999.995},
                                             {"main => light", 0, 0.005},
                                             {"heavy => x", 0, 999.995},
                                             {"light => x", 0, 0.005},
                                             {"x => y", 1000}}));
  vault.import("run");
  const std::vector<Row> tree = rows(vault, {"tree", "@1", "--threshold", "0"});
  EXPECT_NEAR(sum_of_roots(tree), 1000, 1e-9);
  EXPECT_NEAR(tree.back().number("hidden"), 0.005, 1e-9);
}

TEST(ChainTrees, ARankWithoutPathsCountsOnce) {
  std::vector<TauTimer> timers{{"main", 1, 10}, {"solve", 3, 9}, {"flux", 6}};
  const Imports vault;
  vault.write("run/profile.1.0.0", tau_file(timers));
  timers.insert(timers.end(), {{"main => solve", 3, 9}, {"solve => flux", 6}});
  vault.write("run/profile.0.0.0", tau_file(timers));
  vault.import("run");
  const std::vector<Row> tree = rows(vault, {"tree", "@1", "--threshold", "0"});
  EXPECT_NEAR(sum_of_roots(tree), 20, 1e-9);
  EXPECT_EQ(tree.at(1).number("inclusive"), 9);
  EXPECT_THAT(vault.run({"tree", "@1"}).err, HasSubstr("1 of 2 threads"));
}

TEST(ChainTrees, ATimerWithoutAPathCountsOnce) {
  const Imports vault;
  vault.write("run/profile.0.0.0",
              tau_file({{"main", 1, 10}, {"solve", 3, 9}, {"flux", 6}, {"main => solve", 3, 9}}));
  vault.import("run");
  EXPECT_NEAR(sum_of_roots(rows(vault, {"tree", "@1", "--threshold", "0"})), 10, 1e-9);
}

}  // namespace
}  // namespace perfvault::testing
