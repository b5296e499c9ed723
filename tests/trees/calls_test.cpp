// Callers and callees, and the bottom-up tree of all regions.
#include <random>

#include "tests/readers/inputs.hpp"

namespace perfvault::testing {
namespace {

/// 100 samples, of which f holds 90: it calls itself directly, and by way of g.
constexpr const char* recursive_stacks =
    "main 10\nmain;a;f 5\nmain;a;f;g 20\nmain;a;f;g;f 7\nmain;a;f;g;f;h 13\nmain;b;f;f 15\nmain;b;f;f;h 30\n";

std::vector<std::string> relations_of(const Vault& vault, const std::string& region) {
  std::vector<std::string> found;
  for (const Row& row : rows(vault, {"calls", "@1", region})) {
    found.push_back(fmt::format("{} {} {:g} {:g}", row.text("relation"), row.text("event"),
                                row.number("inclusive"), row.number("exclusive")));
  }
  return found;
}

TEST(Calls, ARecursionCountsOnce) {
  const Imports vault;
  vault.import(vault.write("run.folded", recursive_stacks));
  EXPECT_THAT(relations_of(vault, "f"), ElementsAre("region f 90 27", "caller a 45 12", "caller b 45 15",
                                                    "callee h 43 43", "callee g 20 20"));
  EXPECT_THAT(relations_of(vault, "g"), ElementsAre("region g 40 20", "caller f 40 20", "callee f 20 7"));
  EXPECT_DOUBLE_EQ(rows(vault, {"calls", "@1", "f"}).at(3).number("share"), 43.0 / 90);
  EXPECT_THAT(vault.run({"calls", "@1", "f"}).err, HasSubstr("f is also called from within itself, by f, g"));
}

TEST(Calls, CostWithoutACallerIsNoted) {
  const Imports vault;
  vault.import(vault.write("run.folded", "main;f;g 10\nf;g 30\n"));
  EXPECT_THAT(vault.run({"calls", "@1", "f"}).err,
              HasSubstr("75.0% of the region's cost has no recorded caller"));
  EXPECT_THAT(vault.run({"calls", "@1", "g"}).err, Not(HasSubstr("no recorded caller")));
}

TEST(Calls, ChainsGiveWhatWasMeasured) {
  const Imports vault;
  vault.write("run/profile.0.0.0", tau_file({{"main", 1, 20},
                                             {"a", 2, 11},
                                             {"b", 3, 8},
                                             {"f", 4, 14},
                                             {"h", 10},
                                             {"main => a", 2, 11},
                                             {"main => b", 3, 8},
                                             {"a => f", 3, 9},
                                             {"b => f", 1, 5},
                                             {"f => h", 10}}));
  vault.import("run");
  EXPECT_THAT(relations_of(vault, "f"),
              ElementsAre("region f 14 4", "caller a 9 3", "caller b 5 1", "callee h 10 10"));
}

TEST(Calls, ChainsThatHideARecursionSaySo) {
  const Imports vault;
  vault.write(
      "run/profile.0.0.0",
      tau_file(
          {{"main", 1, 10}, {"f", 6, 9}, {"g", 3, 7}, {"main => f", 2, 9}, {"f => g", 3, 7}, {"g => f", 4}}));
  vault.import("run");
  EXPECT_THAT(vault.run({"calls", "@1", "f"}).err,
              AllOf(HasSubstr("These callers overlap"), HasSubstr("These callees overlap")));
}

TEST(Calls, AFlatProfileHasNone) {
  const Imports vault;
  vault.write("run/profile.0.0.0", tau_file({{"main", 1, 3}, {"f", 2}}));
  vault.import("run");
  const Outcome outcome = vault.run({"calls", "@1", "f"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("is a flat profile"));
}

TEST(BottomUp, EveryRegionIsARootByItsExclusiveCost) {
  const Imports vault;
  vault.import(vault.write("run.folded", recursive_stacks));
  std::vector<std::string> found;
  for (const Row& row : rows(vault, {"tree", "@1", "--bottom-up", "--depth", "2"}))
    found.push_back(
        fmt::format("{:g} {} {:g}", row.number("depth"), row.text("event"), row.number("exclusive")));
  EXPECT_THAT(found,
              ElementsAre("0 h 43", "1 f 43", "0 f 27", "1 b 15", "1 a 12", "0 g 20", "1 f 20", "0 main 10"));
}

/// The right values are counted from the stacks themselves.
TEST(Calls, RandomStacksAreDividedByTheirOutermostAndInnermostCalls) {
  const Imports vault;
  for (int seed = 1; seed <= 6; ++seed) {
    std::mt19937 random(static_cast<unsigned>(seed));
    std::string text;
    std::map<std::string, double> expected;
    for (int line = 1; line <= 30; ++line) {
      std::string stack = "m";
      for (auto depth = random() % 7; depth > 0; --depth) stack += "fgh"[random() % 3];
      for (const char frame : stack) text += {frame, ';'};
      text.pop_back();
      text += fmt::format(" {}\n", line);
      if (stack.find('f') == std::string::npos) continue;
      expected["region f"] += line;
      expected[std::string("caller ") + stack[stack.find('f') - 1]] += line;
      if (stack.back() != 'f') expected[std::string("callee ") + stack[stack.rfind('f') + 1]] += line;
    }
    vault.import(vault.write(fmt::format("{}.folded", seed), text));
    std::map<std::string, double> found;
    for (const Row& row : rows(vault, {"calls", fmt::format("@{}", seed), "f"})) {
      if (row.number("inclusive") != 0)
        found[row.text("relation") + " " + row.text("event")] = row.number("inclusive");
    }
    EXPECT_EQ(found, expected) << text;
  }
}

}  // namespace
}  // namespace perfvault::testing
