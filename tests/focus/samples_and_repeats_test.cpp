// `top` and `tree` on TAU's samples, on repeats, and beside threads that are no processors.
#include "tests/focus/stacks.hpp"

namespace perfvault::testing {
namespace {

TEST(Samples, AreSummedByFunctionUnderTheirTimersAndCountOnce) {
  const Vault vault;
  const std::string context = "main => step => [CONTEXT] step", line_3 = "[SAMPLE] hot [{k.c} {3}]",
                    line_4 = "[SAMPLE] hot [{k.c} {4}]", unwound = "[UNWIND] outer [{k.c} {9}]";
  vault.output({"import", vault.write("run/profile.0.0.0",
                                      tau_file({{"main", 2, 10},
                                                {"step", 8},
                                                {"main => step", 8},
                                                {context, 0, 7},
                                                {"[CONTEXT] step", 0, 7},
                                                {context + " => [SUMMARY] hot [{k.c}]", 4},
                                                {"[SUMMARY] hot [{k.c}]", 4},
                                                {context + " => [SUMMARY] hot [{k.c}] => " + line_3, 4},
                                                {line_3, 4},
                                                {context + " => " + unwound, 0, 3},
                                                {unwound, 0, 3},
                                                {context + " => " + unwound + " => " + line_4, 3},
                                                {line_4, 3},
                                                {"[SAMPLE] lone [{m.c} {1}]", 2}}))});
  EXPECT_THAT(vault.run({"top", "@1"}).err, HasSubstr("--samples"));
  EXPECT_THAT(listed(rows(vault, {"top", "@1", "--samples", "-n", "2"}), "exclusive"),
              ElementsAre("hot 7", "lone 2"));
  EXPECT_THAT(listed(rows(vault, {"tree", "@1", "--samples", "--lines"}), "inclusive"),
              ElementsAre("main 7", "step 7", "hot 4", "k.c:3 4", "outer 3", "hot 3", "k.c:4 3", "lone 2",
                          "m.c:1 2"));
  EXPECT_THAT(listed(rows(vault, {"top", "@1", "--samples", "--within", "outer"}), "exclusive"),
              ElementsAre("hot 3", "outer 0"));
  EXPECT_EQ(rows(vault, {"threads", "@1", "hot", "--samples"}).at(0).number("exclusive"), 7);

  import_ranks(vault, "timed", {{{{"main"}, 1}}}, 1);
  EXPECT_THAT(vault.run({"top", "@2", "--samples"}).err, HasSubstr("has no samples"));
}

TEST(SamplesCorpus, AddUpToTheFlatSamples) {
  SKIP_WITHOUT_CORPUS();
  const Imports vault;
  for (const char* file : {"tau/ppk/matmult.ppk", "tau/xml/geant-tauprofile.xml.gz"}) {
    vault.import(corpus_path(file));
    const double flat = vault.number("sum(exclusive)", "overlay_measurement",
                                     "and event like '[SAMPLE]%' and event not like '% => %' and metric = "
                                     "(select time_metric from trial where id = trial_id)");
    const std::string trial = fmt::format("@{:g}", vault.number("id", "trial"));
    double sum = 0;
    for (const Row& row : rows(vault, {"top", trial, "--samples", "-n", "0"})) sum += row.number("exclusive");
    EXPECT_NEAR(sum, flat, 1e-6 * flat) << file;
  }
}

TEST(Repeats, GiveTheMeanAndTheSpreadWithZeroForAnAbsentRegion) {
  const Vault vault;
  import_ranks(vault, "a", {{{{"main"}, 1}, {{"main", "solve"}, 9}, {{"main", "save"}, 6}}}, 2);
  import_ranks(vault, "b", {{{{"main"}, 1}, {{"main", "solve"}, 10}}}, 2);
  import_ranks(vault, "c", {{{{"main"}, 1}, {{"main", "solve"}, 11}}}, 2);
  const auto top = rows(vault, {"top", "app/runs"});
  EXPECT_THAT(listed(top, "exclusive"), ElementsAre("solve 10", "save 2", "main 1"));
  EXPECT_THAT(listed(top, "exclusive_run_min"), ElementsAre("solve 9", "save 0", "main 1"));
  EXPECT_THAT(listed(top, "runs"), ElementsAre("solve 3", "save 1", "main 3"));
  EXPECT_NEAR(top[0].number("spread"), 0.1, 1e-12);
  EXPECT_NEAR(top[0].number("share"), 10.0 / 13, 1e-12);
  EXPECT_TRUE(top[0].is_null("trial_id"));
  const auto tree = rows(vault, {"tree", "@1", "@2", "@3", "--chart", vault.path("tree.svg")});
  EXPECT_THAT(listed(tree, "inclusive"), ElementsAre("main 13", "solve 10", "save 2"));
  EXPECT_THAT(listed(tree, "inclusive_run_max"), ElementsAre("main 16", "solve 11", "save 6"));
  EXPECT_THAT(read_file(vault.path("tree.svg")), HasSubstr("mean of 3 runs"));

  import_ranks(vault, "larger", {{{{"main"}, 1}}, {{{"main"}, 2}}}, 2);
  EXPECT_THAT(vault.run({"top", "app/runs"}).err, HasSubstr("are no repeats"));
}

TEST(Repeats, NameTheSettingThatSplitsThem) {
  const Vault vault;
  for (int run = 0; run < 6; ++run)
    import_ranks(vault, std::to_string(run), {{{{"main"}, (run % 2 == 0 ? 1 : 100) + 0.001 * run}}}, 1,
                 run % 2 == 0 ? "size=small" : "size=large");
  EXPECT_THAT(vault.run({"top", "app/runs"}).err, HasSubstr("not alike: size"));
  EXPECT_THAT(vault.run({"top", "app/runs", "--tag", "size=small"}).err, Not(HasSubstr("not alike")));
}

TEST(OtherThreads, DoNotLeadTheTopOrDiluteItsMeans) {
  const Vault vault;
  vault.write("run/profile.0.0.0", tau_profile({{{"main"}, 2}, {{"main", "solve"}, 8}}, 2));
  vault.write("run/profile.0.0.1", tau_profile({{{"watch"}, 0}, {{"watch", "nanosleep"}, 10}}, 2));
  vault.output({"import", vault.path("run")});
  const Row first = rows(vault, {"top", "@1"}).at(0);
  EXPECT_EQ(first.text("label"), "solve");
  EXPECT_EQ(first.number("processor_exclusive_mean"), 8);
  EXPECT_EQ(first.number("share_without_helpers"), 0.8);
  EXPECT_EQ(first.number("share"), 0.4);
  EXPECT_THAT(vault.run({"tree", "@1"}).err, HasSubstr("50% of the total"));
  EXPECT_THAT(listed(rows(vault, {"tree", "@1", "--processors"}), "inclusive_share"),
              ElementsAre("main 1", "solve 0.8"));
}

}  // namespace
}  // namespace perfvault::testing
