// `tree` and `threads`, on HPCToolkit's complete trees and on TAU's chains and phases.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "schema/base/text.hpp"
#include "tests/support/hpctoolkit_run.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Names = std::vector<std::string>;

/// main calls a from two lines and b from a third; a calls b, which calls itself through inlined c.
void import_small_tree(const Vault& vault) {
  using enum PathRole;
  HpcRun run{.metrics = {"CPUTIME (sec)"}};
  run.contexts = {
      {-1, frame, "main"},      {0, loop, "", "m.c", 4}, {1, line, "", "m.c", 5}, {2, frame, "a"},
      {3, line, "", "a.c", 2},  {3, line, "", "a.c", 3}, {5, frame, "b"},         {6, line, "", "b.c", 2},
      {6, line, "", "b.c", 3},  {8, inlined, "c"},       {9, line, "", "c.c", 2}, {10, frame, "b"},
      {11, line, "", "b.c", 2}, {0, line, "", "m.c", 7}, {13, frame, "a"},        {14, line, "", "a.c", 2},
      {0, line, "", "m.c", 8},  {16, frame, "b"},        {17, line, "", "b.c", 2}};
  const auto costs = [](double a, double b, double inner_b, double second_a, double direct_b) {
    std::vector<double> own(19);
    own[4] = a, own[7] = b, own[12] = inner_b, own[15] = second_a, own[18] = direct_b;
    return std::vector<std::vector<double>>{own};
  };
  run.threads = {{0, 0, costs(10, 5, 10, 20, 0.5)}, {1, 0, costs(10, 15, 20, 9.5, 0)}, {2, 0, {}}};
  write_files(vault.path("run"), v4_files(run));
  vault.output({"import", vault.path("run")});
}

/// "depth label inclusive exclusive", with ~ before an estimate.
Names outline(const Vault& vault, Names options) {
  options.insert(options.begin(), {"tree", "@1"});
  Names lines;
  for (const Row& row : rows(vault, options)) {
    lines.push_back(fmt::format("{:g} {}{} {:g} {:g}", row.number("depth"),
                                row.number("estimated") != 0 ? "~" : "", row.text("label"),
                                row.number("inclusive"), row.number("exclusive")));
  }
  return lines;
}

/// "exclusive/inclusive" on each thread.
Names by_thread(const Vault& vault, Names arguments) {
  arguments.insert(arguments.begin(), {"threads", "@1"});
  Names cells;
  for (const Row& row : rows(vault, arguments))
    cells.push_back(fmt::format("{:g}/{:g}", row.number("exclusive"), row.number("inclusive")));
  return cells;
}

TEST(Tree, FoldsLoopsAndLinesUnlessAsked) {
  const Vault vault;
  import_small_tree(vault);
  EXPECT_THAT(outline(vault, {}),
              ElementsAre("0 main 100 0", "1 a 99.5 49.5", "2 b 50 20", "3 c 30 0", "4 b 30 30"));
  EXPECT_EQ(outline(vault, {"--threshold", "0"}).back(), "1 b 0.5 0.5");
  EXPECT_EQ(rows(vault, {"tree", "@1"}).front().number("hidden"), 0.5);
  EXPECT_THAT(outline(vault, {"--loops", "--depth", "3"}),
              ElementsAre("0 main 100 0", "1 loop at m.c:4 70 0", "2 a 70 20", "1 a 29.5 29.5"));
  EXPECT_THAT(
      outline(vault, {"--lines", "--hot-path"}),
      ElementsAre("0 main 100 0", "1 loop at m.c:4 70 0", "2 m.c:5 70 0", "3 a 70 0", "4 a.c:3 50 0",
                  "5 b 50 0", "6 b.c:3 30 0", "7 c 30 0", "8 c.c:2 30 0", "9 b 30 0", "10 b.c:2 30 30"));
  EXPECT_THAT(vault.output({"tree", "@1"}), HasSubstr("└c (inlined)"));
}

TEST(Tree, CallersCountARecursionOnce) {
  const Vault vault;
  import_small_tree(vault);
  EXPECT_THAT(outline(vault, {"--callers", "b", "--threshold", "0"}),
              ElementsAre("0 b 50.5 50.5", "1 a 50 50", "2 main 50 50", "1 main 0.5 0.5"));
  EXPECT_THAT(outline(vault, {"--callers", "c"}),
              ElementsAre("0 c 30 0", "1 b 30 0", "2 a 30 0", "3 main 30 0"));
  EXPECT_THAT(vault.run({"tree", "@1", "--callers", "b"}).err, HasSubstr("from within itself, by c"));
  EXPECT_EQ(vault.run({"tree", "@1", "--callers", "b", "--lines"}).status, 2);
  EXPECT_THAT(vault.run({"tree", "@1", "--callers", "mian"}).err, HasSubstr("did you mean 'main'"));
}

TEST(Threads, ShowsRegionsAndContextsByNameOrId) {
  const Vault vault;
  import_small_tree(vault);
  EXPECT_THAT(by_thread(vault, {"b"}), ElementsAre("15.5/15.5", "35/35", "0/0"));
  EXPECT_THAT(by_thread(vault, {"main => a"}), ElementsAre("30/45", "19.5/54.5", "0/0"));
  // A rank that got no sample is still a processor.
  EXPECT_THAT(by_thread(vault, {"a=>b", "--sorted", "--processors"}), ElementsAre("15/35", "5/15", "0/0"));
  EXPECT_THAT(by_thread(vault, {"loop at m.c:4 => a"}), ElementsAre("10/25", "10/45", "0/0"));
  EXPECT_THAT(by_thread(vault, {"b.c:2"}), ElementsAre("15.5/15.5", "35/35", "0/0"));
  for (const Names& detail : {Names{}, Names{"--loops"}, Names{"--lines"}}) {
    Names arguments{"tree", "@1", "--hot-path"};
    arguments.insert(arguments.end(), detail.begin(), detail.end());
    for (const Row& node : rows(vault, arguments)) {
      arguments = {"threads", "@1", fmt::format("{:g}", node.number("event_id"))};
      arguments.insert(arguments.end(), detail.begin(), detail.end());
      const std::vector<Row> threads = rows(vault, arguments);
      for (const char* cost : {"inclusive", "exclusive"})
        EXPECT_EQ(threads[0].number(cost) + threads[1].number(cost), node.number(cost));
    }
  }
  EXPECT_THAT(vault.run({"threads", "@1", "main => c"}).err,
              HasSubstr("'main' has no 'c' directly under it"));
  EXPECT_THAT(vault.run({"threads", "@1", "99999"}).err, HasSubstr("no event with the id 99999"));
}

TEST(Threads, AHistogramCountsEachThreadOnce) {
  const Vault vault;
  import_small_tree(vault);
  Names bins;
  for (const Row& row :
       rows(vault, {"threads", "@1", "b", "--bins", "2", "--chart", vault.path("bins.svg")})) {
    bins.push_back(
        fmt::format("{:g}-{:g}: {:g}", row.number("low"), row.number("high"), row.number("threads")));
  }
  EXPECT_THAT(bins, ElementsAre("0-17.5: 2", "17.5-35: 1"));
  EXPECT_THAT(read_file(vault.path("bins.svg")), HasSubstr("<svg"));
}

struct Timer {
  double calls = 0;
  double exclusive = 0;
  double inclusive = 0;
};
using Timers = std::map<std::string, Timer>;

void import_timers(const Vault& vault, const Timers& timers, const Names& phases = {}) {
  std::string text = fmt::format(
      "{} templated_functions_MULTI_TIME\n# Name Calls Subrs Excl Incl ProfileCalls #\n", timers.size());
  for (const auto& [name, timer] : timers) {
    const bool is_phase = std::find(phases.begin(), phases.end(), name) != phases.end();
    text += fmt::format("\"{}\" {} 0 {} {} 0 GROUP=\"{}\"\n", name, timer.calls, 1e6 * timer.exclusive,
                        1e6 * timer.inclusive, is_phase ? "TAU_PHASE" : "TAU_DEFAULT");
  }
  vault.output({"import", vault.write("run/profile.0.0.0", text + "0 aggregates\n")});
}

TEST(TreeOfChains, ApportionsWhatASharedFunctionCallsAndMarksIt) {
  const Vault vault;
  import_timers(vault, {{"main", {1, 10, 100}},
                        {"a", {1, 20, 60}},
                        {"b", {1, 10, 30}},
                        {"x", {2, 20, 60}},
                        {"y", {4, 40, 40}},
                        {"main => a", {1, 20, 60}},
                        {"main => b", {1, 10, 30}},
                        {"a => x", {1, 10, 40}},
                        {"b => x", {1, 10, 20}},
                        {"x => y", {4, 40, 40}}});
  EXPECT_THAT(outline(vault, {}), ElementsAre("0 main 100 10", "1 a 60 20", "2 x 40 10", "3 ~y 30 30",
                                              "1 b 30 10", "2 x 20 10", "3 ~y 10 10"));
  EXPECT_THAT(
      outline(vault, {"--callers", "y"}),
      ElementsAre("0 y 40 40", "1 x 40 40", "2 ~a 30 30", "3 ~main 30 30", "2 ~b 10 10", "3 ~main 10 10"));
  EXPECT_TRUE(rows(vault, {"tree", "@1"})[3].is_null("calls"));
  EXPECT_THAT(vault.run({"tree", "@1"}).err, HasSubstr("Rows marked ~ are estimates"));
  EXPECT_THAT(by_thread(vault, {"a => x"}), ElementsAre("10/40"));
  EXPECT_THAT(vault.run({"threads", "@1", "a => x => y"}).err, HasSubstr("only 2 names of a path"));
}

TEST(TreeOfChains, PhasesCountNothingTwice) {
  const Vault vault;
  import_timers(vault,
                {{"main", {1, 10, 100}},
                 {"step", {1, 5, 90}},
                 {"solve", {1, 25, 85}},
                 {"dot", {9, 60, 60}},
                 {"main => step", {1, 5, 90}},
                 {"step => solve", {1, 25, 85}},
                 {"step => dot", {9, 60, 60}}},
                {"main", "step"});
  EXPECT_THAT(outline(vault, {}),
              ElementsAre("0 main 100 10", "1 step 90 5", "2 dot 60 60", "2 solve 25 25"));
}

TEST(TreeOfChains, AFlatProfileHasNone) {
  const Vault vault;
  import_timers(vault, {{"main", {1, 10, 10}}});
  EXPECT_THAT(vault.run({"tree", "@1"}).err, HasSubstr("flat profile"));
}

/// A random run, as it truly was and as TAU records it with chains of `length` names.
struct RecordedRun {
  Timers truth;  // by whole path
  Timers timers;

  RecordedRun(std::uint32_t seed, std::size_t length) {
    std::mt19937 random(seed);
    Names stack{"main"};
    for (int call = 0; call < 30; ++call) {
      charge(stack, static_cast<double>(1 + random() % 100), length);
      stack.resize(std::min<std::size_t>(stack.size(), 1 + random() % 6));
      stack.push_back(fmt::format("f{}", random() % (4 + 2 * seed)));
    }
  }

  /// A timer that is running twice gains inclusive time once.
  void charge(const Names& stack, double cost, std::size_t length) {
    std::map<std::string, bool> running;  // and whether it is the innermost
    for (std::size_t end = 1; end <= stack.size(); ++end) {
      const auto names = [&](std::size_t count) {
        const auto last = stack.begin() + static_cast<std::ptrdiff_t>(end);
        return join({last - static_cast<std::ptrdiff_t>(std::min(count, end)), last}, " => ");
      };
      const bool innermost = end == stack.size();
      running[names(1)] = running[names(length)] = innermost;
      truth[names(end)].inclusive += cost;
      if (innermost) truth[names(end)].exclusive += cost;
    }
    for (const auto& [name, innermost] : running) {
      timers[name].inclusive += cost;
      if (innermost) timers[name].exclusive += cost;
    }
  }
};

TEST(TreeOfChains, WhatIsNotMarkedIsTrueAndEveryRegionKeepsItsCost) {
  for (std::uint32_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    const RecordedRun run(seed, seed % 4 == 3 ? 100 : 2 + seed % 4);
    const Vault vault;
    import_timers(vault, run.timers);
    Names paths{""};
    std::map<std::string, double> exclusive;
    for (const Row& row : rows(vault, {"tree", "@1", "--threshold", "0"})) {
      const std::string above =
          row.is_null("parent") ? "" : paths[static_cast<std::size_t>(row.number("parent"))] + " => ";
      paths.push_back(above + row.text("event"));
      exclusive[row.text("event")] += row.number("exclusive");
      EXPECT_FALSE(seed % 4 == 3 && row.number("estimated") != 0);
      if (row.number("estimated") != 0) continue;
      ASSERT_TRUE(run.truth.contains(paths.back())) << paths.back();
      EXPECT_NEAR(row.number("inclusive"), run.truth.at(paths.back()).inclusive, 1e-9) << paths.back();
      EXPECT_NEAR(row.number("exclusive"), run.truth.at(paths.back()).exclusive, 1e-9) << paths.back();
    }
    for (const auto& [name, timer] : run.timers) {
      EXPECT_TRUE(name.find("=>") != std::string::npos || std::abs(exclusive[name] - timer.exclusive) < 0.05)
          << name;
    }
  }
}

TEST(Tree, ADeepChainStaysLinear) {
  const Vault vault;
  write_files(vault.path("run"), v4_files(deep_run(20'000, 2)));
  vault.output({"import", vault.path("run")});
  const std::string text =
      vault.output({"tree", "@1", "--threshold", "0", "--chart", vault.path("deep.svg")});
  EXPECT_THAT(text, HasSubstr("[19999] f1"));
  EXPECT_LT(text.size(), 20'000 * 200);
  EXPECT_THAT(outline(vault, {"--callers", "f1"}), ElementsAre("0 f1 19999 10000", "1 f0 19999 10000"));
  EXPECT_THAT(by_thread(vault, {"f0 => f1"}), ElementsAre("10000/19999"));
}

TEST(Tree, RealTreesAddUpToTheirTotals) {
  SKIP_WITHOUT_CORPUS();
  for (const char* source : {"hpctoolkit/v4-issue-233", "hpctoolkit/legacy-dataframe-2",
                             "tau/ppk/wrf-callpath.ppk", "tau/ppk/phases.ppk"}) {
    const Vault vault;
    vault.output({"import", corpus_path(source)});
    double roots = 0;
    double own = 0;
    for (const Row& row : rows(vault, {"tree", "@1", "--threshold", "0"})) {
      if (row.is_null("parent")) roots += row.number("inclusive_share");
      own += row.number("exclusive_share");
    }
    EXPECT_NEAR(roots, 1, 1e-9) << source;
    EXPECT_NEAR(own, 1, std::string_view(source).ends_with("callpath.ppk") ? 1e-3 : 1e-9) << source;
  }
}

}  // namespace
}  // namespace perfvault::testing
