#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "schema/base/text.hpp"
#include "tests/formats/reading.hpp"
#include "tests/formats/simulated_inputs.hpp"
#include "tests/support/flat_trials.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

RC_GTEST_PROP(FoldedStacks, RepeatedStacksAddUp, ()) {
  const auto name =
      rc::gen::element<std::string>("main", "io worker", "Block<double, 3>::flux", "run (a.py:12)");
  std::string text = "main;main 1\n";
  std::map<std::string, Cost> expected{{"main", {0, 1}}, {"main => main", {1, 1}}};
  for (int left = *rc::gen::inRange(0, 12); left > 0; --left) {
    auto stack = *rc::gen::container<std::vector<std::string>>(*rc::gen::inRange<std::size_t>(1, 5), name);
    const double count = *rc::gen::inRange(1, 4000) / 4.0;
    text += fmt::format("{} {}\n", join(stack, ";"), count);
    expected[join(stack, " => ")].exclusive += count;
    for (; !stack.empty(); stack.pop_back()) expected[join(stack, " => ")].inclusive += count;
  }
  RC_ASSERT(costs_of(trial_in(text), 0, {}, EventKind::path) == expected);
}

TEST(FoldedStacks, ReadsTheMarksOfOtherWriters) {
  const Trial trial = trial_in(
      "\xEF\xBB\xBFMy profile\r\n\r\nmain;helper_[i];read_[k] 3\r\nmain;[libm.so.6] 2\r\n"
      "a.out`main;[unknown] 1\r\n 4");
  EXPECT_EQ(costs_of(trial), (std::map<std::string, Cost>{{"main", {0, 6}},
                                                          {"helper", {0, 3}},
                                                          {"read", {3, 3}},
                                                          {"<unknown in libm.so.6>", {2, 2}},
                                                          {"<unknown>", {5, 5}}}));
  EXPECT_TRUE(trial.metrics.at(0).metric.sums_only);
}

TEST(FoldedStacks, RefusesWhatItWouldMisread) {
  EXPECT_THAT(refusal_of("a;b 1\na;c 2\na;d"),
              HasSubstr("line 3: 'a;d' does not end in a blank and a count"));
  EXPECT_THAT(refusal_of("a;b 1 4\na;c 2 3\n"), HasSubstr("two counts"));
  EXPECT_THAT(refusal_of("apples 3\npears 4\n"), HasSubstr("none of what perfvault reads"));
  EXPECT_EQ(refusal_of("apples 3\npears 4\n", {}, "flat.folded"), "it was accepted");
  EXPECT_EQ(trial_in("compiler; time\ngcc; 12\n").format, "table");
  EXPECT_EQ(trial_in("flags\ttime\n-O2;-g\t12\n").format, "table");
}

TEST(FoldedStacks, FilesOfRanksWithAPeriodGiveTimesByRank) {
  const Vault vault;
  vault.write("run/rank0.txt", "main;solve 300\nmain;MPI_Wait 0\n");
  vault.write("run/rank1.txt", "main;solve 100\nmain;MPI_Wait;poll 200\n");
  vault.output({"import", "--period", "2ms", vault.path("run")});
  const Row row = rows(vault, {"scaling", "@1"}).at(0);
  EXPECT_DOUBLE_EQ(row.number("runtime_s"), 0.6);
  EXPECT_DOUBLE_EQ(row.number("load_balance"), 2.0 / 3);
}

TEST(FoldedStacks, ExportSumsTheThreadsInNanoseconds) {
  const Vault vault;
  const std::string text = perf_text({.stack = {"main", "at<[u8; 4]>"}}) +
                           perf_text({.tid = 101, .stack = {"main", "at<[u8; 4]>"}}) +
                           perf_text({.stack = {"main"}}) +
                           perf_text({.stack = {"main"}, .period = 9, .event = "cycles"});
  vault.output({"import", vault.write("run.txt", text)});
  vault.output({"export", "@1", "-o", vault.path("run.folded")});
  EXPECT_EQ(read_file(vault.path("run.folded")), "main 2000000\nmain;at<[u8: 4]> 4000000\n");
  EXPECT_EQ(vault.output({"export", "@1", "-o", "-", "--format", "folded", "--metric", "cycles"}),
            "main 9\n");

  vault.output({"import", "--period", "1ns", vault.path("run.folded")});
  EXPECT_EQ(vault.output({"export", "@2", "-o", "-", "--format", "folded"}),
            read_file(vault.path("run.folded")));
}

TEST(FoldedStacks, ExportOfAFlatProfileHasALineARegion) {
  const Vault vault;
  store_trial(vault, flat_trial({{"solve\nfast", {1, 2}}}), "a/e/flat");
  const Outcome outcome = vault.run({"export", "@1", "-o", "-", "--format", "folded"});
  EXPECT_EQ(outcome.out, "solve fast 3000000000\n");
  EXPECT_THAT(outcome.err, HasSubstr("no call paths"));
}

}  // namespace
}  // namespace perfvault::testing
