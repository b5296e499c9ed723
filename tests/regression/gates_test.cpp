// What the gates of compare and changes may and may not pass.
#include <cmath>
#include "importers/tau/names.hpp"
#include "tests/regression/designed_runs.hpp"

namespace perfvault::testing {
namespace {

class Gates : public DesignedRuns {
 protected:
  Outcome gate(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"--fail-above", "5"});
    return run(arguments);
  }
  /// Two settings take 1 s and 100 s. In `slower`, the first takes 3.4 s.
  void add_sweeps(const std::string& key, bool as_tag, int repeats = 3) {
    for (const std::string experiment : {"base", "same", "slower"}) {
      for (const auto& [value, seconds] : {std::pair("128", experiment == "slower" ? 3.4 : 1), {"1", 100}}) {
        const Tags setting{{key, value}};
        repeat(repeats, experiment, seconds, as_tag ? setting : Tags(), as_tag ? Tags() : setting);
      }
    }
  }
  void expect_pairs_needed(const std::string& key) const {
    const Outcome pooled = gate({"compare", "app/base", "app/slower"});
    EXPECT_EQ(pooled.status, 1);
    EXPECT_THAT(pooled.err, HasSubstr("--pair-by " + key));
    EXPECT_THAT(run({"compare", "app/base", "app/same"}).err, HasSubstr("are not alike: " + key));
    const Outcome paired = gate({"compare", "app/base", "app/slower", "--pair-by", key});
    EXPECT_EQ(paired.status, 3);
    EXPECT_THAT(paired.err, AllOf(HasSubstr("gate failed: " + key + "=128"), Not(HasSubstr(key + "=1:"))));
    EXPECT_EQ(gate({"compare", "app/base", "app/same", "--pair-by", key}).status, 0);
  }
};

TEST_F(Gates, TellTheDirectionFromTheExpression) {
  for (const double seconds : {10., 15.}) {
    for (int run = 0; run < 4; ++run) {
      Trial trial = flat_trial({{"solve", {seconds}}});
      add_count(trial, "PAPI_TOT_INS", {{"solve", {6e10}}});
      add_count(trial, "PAPI_TOT_CYC", {{"solve", {3e9 * seconds}}});
      add_count(trial, "PAPI_L1_DCM", {{"solve", {1e6 * seconds * seconds}}});
      add("x", std::move(trial), {{"timesteps", "1000"}});
    }
  }
  for (const char* metric : {"timesteps / time", "100 * ipc", "time / timesteps", "1 / ipc", "0 - time"}) {
    EXPECT_EQ(gate({"compare", "@1", "@8", "--metric", metric}).status, 3) << metric;
    EXPECT_EQ(gate({"compare", "@8", "@1", "--metric", metric}).status, 0) << metric;
    EXPECT_EQ(gate({"changes", "app", "--metric", metric}).status, 3) << metric;
  }
  for (std::vector<std::string> command :
       {std::vector<std::string>{"compare", "@1", "@8"}, {"changes", "app"}}) {
    command.insert(command.end(), {"--metric", "PAPI_L1_DCM / time"});
    EXPECT_EQ(gate(command).status, 2);
    EXPECT_THAT(gate(command).err, HasSubstr("--better"));
    command.insert(command.end(), {"--better", "lower"});
    EXPECT_EQ(gate(command).status, 3);
  }
}

TEST_F(Gates, FailAStepFromZero) {
  for (int night = 0; night < 12; ++night) {
    Trial trial = flat_trial({{"solve", {1}}});
    add_count(trial, "PAGE_FAULTS", {{"solve", {night < 6 ? 0 : 5000. + night}}});
    add("x", std::move(trial));
  }
  EXPECT_THAT(texts("series", {"history", "app", "--metric", "PAGE_FAULTS"}), ::testing::Each("app/x"));
  EXPECT_EQ(gate({"changes", "app", "--metric", "PAGE_FAULTS"}).status, 3);
}

TEST_F(Gates, GiveALoneRegionTheWholeChange) {
  for (int night = 0; night < 40; ++night) add("x", (night < 20 ? 100 : 110) * dice().jitter(0.015));
  EXPECT_NEAR(rows(*this, {"changes", "app", "--by", "event"}).at(0).number("contribution"),
              rows(*this, {"changes", "app"}).at(0).number("change"), 1e-9);
}

TEST_F(Gates, NeedPairsForASweepByTag) {
  add_sweeps("size", true);
  expect_pairs_needed("size");
}

TEST_F(Gates, NeedPairsForASweepByMetadata) {
  add_sweeps("OMP_NUM_THREADS", false);
  expect_pairs_needed("OMP_NUM_THREADS");
}

TEST_F(Gates, NeedPairsForASweepWithoutRepeats) {
  add_sweeps("size", true, 1);
  expect_pairs_needed("size");
}

TEST_F(Gates, GiveARowAPairAndNameWhatHasNoPartner) {
  for (const double seconds : {9., 10., 11.}) {
    add("a", seconds, {{"size", "8"}});
    add("b", seconds + 4, {{"size", "8"}});
    add("a", seconds * 10, {{"size", "64"}});
    add("b", seconds * 10, {{"size", "64"}});
  }
  add("b", 500, {{"size", "512"}});
  const auto pairs = rows(*this, {"compare", "app/a", "app/b", "--pair-by", "size", "--by", "total"});
  ASSERT_EQ(pairs.size(), 2U);
  EXPECT_EQ(pairs[0].text("group"), "size=8");
  EXPECT_NEAR(pairs[0].number("ratio"), 1.4, 1e-12);
  EXPECT_NEAR(pairs[0].number("ci_low"), 4 - 2.776445 * std::sqrt(2. / 3), 1e-6);
  EXPECT_EQ(pairs[1].number("difference"), 0);
  EXPECT_THAT(texts("group", {"compare", "app/a", "app/b", "--group-by", "size", "--by", "total"}),
              ElementsAre("size=8", "size=8", "size=64", "size=64"));
  EXPECT_THAT(texts("event", {"compare", "app/a", "app/b", "--pair-by", "size"}),
              ElementsAre("solve", "solve"));
  EXPECT_THAT(gate({"compare", "app/a", "app/b", "--pair-by", "size", "--format", "markdown"}).out,
              AllOf(HasSubstr("+40.0%"), HasSubstr("| failed |"), HasSubstr("| passed |")));
  EXPECT_THAT(gate({"compare", "app/b", "app/a", "--pair-by", "size"}).err,
              HasSubstr("It says nothing of size=512 (only in A)"));
  EXPECT_THAT(said({"compare", "app/a", "app/b", "--pair-by", "size", "--b-tag", "size=512"}),
              HasSubstr("share no value of size"));
  EXPECT_THAT(chart_words({"compare", "app/a", "app/b", "--pair-by", "size"}),
              HasSubstr("+40.0% (A 10.0 s, B 14.0 s)"));
  EXPECT_THAT(chart_words({"compare", "app/a", "app/b", "--group-by", "size"}),
              AllOf(HasSubstr("size=64"), HasSubstr("solve")));
  EXPECT_EQ(
      query(*this, "SELECT count(*) AS n FROM compare_by_total('app/a', 'app/b') WHERE arg_pair_by = 'size'")
          .at(0)
          .number("n"),
      2);
}

TEST_F(Gates, NeedGroupsForANightlySweep) {
  for (int night = 0; night < 12; ++night) {
    repeat(1, "x", night < 6 ? 1 : 3.4, {{"size", "small"}, {"commit", fmt::format("c{}", night)}});
    repeat(1, "x", 100, {{"size", "large"}, {"commit", fmt::format("c{}", night)}});
  }
  const Outcome pooled = gate({"changes", "app"});
  EXPECT_EQ(pooled.status, 1);
  EXPECT_THAT(pooled.err, HasSubstr("--group-by size."));
  EXPECT_EQ(gate({"changes", "app", "--group-by", "size"}).status, 3);
  EXPECT_EQ(gate({"changes", "app", "--group-by", "size", "--until", "2025-01-13"}).status, 0);
}

TEST_F(Gates, TellASweepInBlocksFromUpgrades) {
  for (const int level : {4, 1, 2}) {
    repeat(3, "numbers", 100. * level, {{"depth", std::to_string(level)}});
    repeat(1, "sizes", 100. * level, {{"size", std::to_string(level)}});
  }
  for (const int version : {12, 13, 14}) {
    repeat(4, "upgrades", 200. - 10 * version, {{"compiler", fmt::format("gcc-{}", version)}});
    repeat(4, "rising", 10. * version, {{"gcc", std::to_string(version)}});
  }
  EXPECT_THAT(gate({"changes", "app/numbers"}).err, HasSubstr("--group-by depth."));
  EXPECT_THAT(gate({"changes", "app/sizes"}).err, HasSubstr("--group-by size."));
  EXPECT_EQ(gate({"changes", "app/upgrades"}).status, 0);
  EXPECT_EQ(gate({"changes", "app/rising"}).status, 3);
}

TEST_F(Gates, MatchATimerThatOneRunThrottled) {
  for (const auto& [experiment, type] :
       {std::pair("a", "[OpenMP location: file:a.c <1, 2>]"), {"b", "[THROTTLED]"}}) {
    Trial trial = flat_trial({{"timer", {2}}});
    trial.events[0] = tau::describe_timer(std::string("for (loop body) ") + type, EventKind::region);
    add(experiment, std::move(trial));
  }
  EXPECT_THAT(texts("status", {"compare", "app/a", "app/b"}), ElementsAre("both"));
  EXPECT_THAT(texts("status", {"compare", "app/b", "app/a"}), ElementsAre("both"));
}

TEST_F(Gates, TakeRunsThatDifferInJobAndHostForRepeats) {
  int job = 7000;
  for (const auto& [experiment, seconds] : {std::pair("base", 10.), {"same", 10}, {"slower", 12}}) {
    for (int run = 0; run < 6; ++run, ++job) {
      repeat(1, experiment, seconds, {{"job", std::to_string(job)}, {"commit", fmt::format("c{}", job)}},
             {{"pid", std::to_string(3 * job)}, {"Hostname", fmt::format("node{}", job % 2)}});
    }
  }
  EXPECT_EQ(gate({"compare", "app/base", "app/same"}).status, 0);
  EXPECT_EQ(gate({"compare", "app/base", "app/slower"}).status, 3);
  EXPECT_EQ(gate({"changes", "app/base"}).status, 0);
}

TEST_F(Gates, NameTheHostOfASlowLevel) {
  for (int night = 0; night < 40; ++night) {
    const int node = static_cast<int>(dice().uniform() * 4);
    repeat(1, "x", node == 2 ? 108 : 100, {}, {{"Hostname", fmt::format("node{}", node)}});
  }
  const Outcome outcome = gate({"changes", "app"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("has two levels"), HasSubstr("They go with Hostname=node2;")));
}

TEST_F(Gates, AcceptASlowdownByATagAndCatchTheNext) {
  repeat(8, "x", 100);
  repeat(1, "x", 120);
  EXPECT_THAT(gate({"changes", "app"}).err, HasSubstr("'perfvault tag @9 accepted=yes'"));
  output({"tag", "@9", "accepted=yes"});
  for (int night = 0; night < 6; ++night) {
    EXPECT_EQ(gate({"changes", "app"}).status, 0) << night;
    repeat(1, "x", 120);
  }
  const Row change = rows(*this, {"changes", "app"}).at(0);
  EXPECT_EQ(change.number("accepted"), 1);
  EXPECT_TRUE(change.is_null("metadata"));
  repeat(1, "x", 135);
  EXPECT_EQ(gate({"changes", "app"}).status, 3);
}

TEST_F(Gates, DoNotPassWithoutTheNewestRun) {
  repeat(6, "x", 100, {{"cells", "50"}});
  repeat(1, "x", 200);
  const Outcome outcome = gate({"changes", "app", "--metric", "cells / time"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("the newest run, app/x/n7 (@7), has no value"));
}

}  // namespace
}  // namespace perfvault::testing
