// compare, history and changes, on stores that the tests fill.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "examples/simulate/noise.hpp"
#include "importers/common/event_catalog.hpp"
#include "schema/base/dates.hpp"
#include "schema/store/trial_writer.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

struct Cost {
  std::string function;
  std::vector<double> ranks;  // a value a rank
  std::string file = "/src/solver.c";
  int line = 1;
  double instructions = 0;  // on each rank
};

struct Night {
  std::vector<Cost> costs;
  Tags tags;
  std::vector<Metadata> metadata;
  Metric metric{.name = "TIME", .unit = "s", .clock = Clock::wall};
};

Trial trial_of(const Night& night) {
  Trial trial{.format = "simulated", .metadata = night.metadata};
  trial.metrics = {{night.metric}, {{.name = "PAPI_TOT_INS", .sums_only = night.metric.sums_only}}};
  for (std::size_t rank = 0; !night.metric.sums_only && rank < night.costs[0].ranks.size(); ++rank)
    trial.threads.push_back({fmt::format("rank {}", rank), static_cast<std::int64_t>(rank)});
  EventCatalog catalog(trial.events);
  for (const Cost& cost : night.costs) {
    const EventIndex region =
        catalog.add({.name = fmt::format("{} {}:{}", cost.function, cost.file, cost.line),
                     .function = cost.function,
                     .file = cost.file,
                     .line = cost.line});
    for (ThreadIndex rank = 0; rank < cost.ranks.size(); ++rank) {
      const ThreadIndex thread = night.metric.sums_only ? whole_trial : rank;
      trial.metrics[0].cells[region].add(thread, cost.ranks[rank], 2 * cost.ranks[rank]);
      trial.metrics[1].cells[region].add(thread, cost.instructions, cost.instructions);
    }
  }
  return trial;
}

class Nightly : public ::testing::Test, public Vault {
 protected:
  /// As app/EXPERIMENT/nID, a day after the one before.
  void add(const std::string& experiment, const Night& night) {
    PackedTrial packed = pack(trial_of(night));
    packed.tags = night.tags;
    packed.info.application = "app";
    packed.info.experiment = experiment;
    packed.info.name = fmt::format("n{}", ++count_);
    packed.info.started_at =
        iso_date(1'735'689'600'000'000 + (count_ - 1) * 86'400'000'000);  // from 2025-01-01
    add_trial(store_, std::move(packed));
  }

  /// Runs of `solve` beside 40 s of `io`, with up to 1% of noise.
  void add_nights(int nights, double solve, const Tags& tags = {}, std::size_t ranks = 2) {
    for (int night = 0; night < nights; ++night) {
      const double noise = simulation::jitter(0.01, 1, static_cast<std::uint64_t>(count_), 0);
      add("nightly",
          {{{"solve", std::vector(ranks, solve * noise), "solver.c", static_cast<int>(count_), 600},
            {"io", std::vector(ranks, 40 * noise), "io.c", 1, 100}},
           tags,
           {{"pid", std::to_string(count_)},
            {"Hostname", fmt::format("node{}", count_ % 3)},
            {"commit", fmt::format("c{}", count_ + 1)}}});
    }
  }

  std::vector<std::string> texts(const std::string& key, const std::vector<std::string>& arguments) const {
    std::vector<std::string> found;
    for (const Row& row : rows(*this, arguments)) found.push_back(row.text(key));
    return found;
  }

  std::string text_of(std::string_view pdf) const {
    return testing::run({{"pdftotext", path(pdf), "-"}}).out;
  }

 private:
  Store store_{{store()}, Access::create};
  std::int64_t count_ = 0;
};

using Compare = Nightly;
using History = Nightly;
using Changes = Nightly;

double sum_of(const std::vector<Row>& table, const std::string& key) {
  double sum = 0;
  for (const Row& row : table) sum += row.number(key);
  return sum;
}

TEST_F(Compare, MatchesMovedFunctionsAndAddsUpAcrossProcessorCounts) {
  add("a", {{{"solve", {10, 14}}, {"old", {3, 3}}, {"solve", {1, 1}, "/src/other.c"}}});
  add("b", {{{"solve", {7, 7, 8, 10}, "/build/solver.c", 90},
             {"fresh", {2, 2, 2, 2}},
             {"solve", {1, 1, 1, 1}, "other.c"}}});
  const auto regions = rows(*this, {"compare", "app/a", "app/b"});
  ASSERT_EQ(regions.size(), 4U);
  EXPECT_EQ(regions[0].text("event"), "solve /build/solver.c:90");
  EXPECT_EQ(regions[0].number("value_a"), 12);
  EXPECT_EQ(regions[0].number("value_b"), 8);
  EXPECT_EQ(regions[0].number("ratio"), 8. / 12);
  EXPECT_TRUE(regions[0].is_null("ci_low"));
  EXPECT_TRUE(regions[2].is_null("ratio"));
  EXPECT_THAT(texts("status", {"compare", "app/a", "app/b"}), ElementsAre("both", "vanished", "new", "both"));

  const auto totals = rows(*this, {"compare", "app/a", "app/b", "--by", "total"});
  EXPECT_EQ(totals.at(0).number("difference"), 11 - 16);
  EXPECT_EQ(totals.at(1).number("difference"), 13 - 18);
  EXPECT_EQ(sum_of(regions, "difference"), -5);
  EXPECT_EQ(sum_of(rows(*this, {"compare", "app/a", "app/b", "-n", "1"}), "difference"), -5);

  output({"compare", "app/a", "app/b", "--chart", path("difference.pdf")});
  EXPECT_THAT(text_of("difference.pdf"),
              AllOf(HasSubstr("(vanished)"), HasSubstr("(new)"), HasSubstr("solve (other.c:1)")));
}

TEST_F(Compare, GivesAnIntervalForRepeatsAndSelectsEachSide) {
  for (const double value : {9., 10., 11.}) add("ci", {{{"solve", {value}}}, {{"commit", "old"}}});
  for (const double value : {13., 14., 15.}) add("ci", {{{"solve", {value}}}, {{"commit", "new"}}});
  const Row row =
      rows(*this, {"compare", "app", "app", "--a-tag", "commit=old", "--b-tag", "commit=new"}).at(0);
  EXPECT_NEAR(row.number("ci_low"), 4 - 2.776445 * std::sqrt(2. / 3), 1e-6);
  EXPECT_EQ(rows(*this, {"compare", "app", "app", "--last", "1", "--a-until", "2025-01-02", "--b-last", "2"})
                .at(0)
                .number("difference"),
            4.5);
}

TEST_F(Compare, ListsTheMetadataThatSetsTheSidesApart) {
  for (int run = 0; run < 6; ++run) {
    const std::string side = run < 3 ? "a" : "b", id = std::to_string(run);
    add(side, {{{"solve", {1}}},
               {{"compiler", side}, {"mesh", "small"}},
               {{"pid", id},
                {"Starting Timestamp", id},
                {"written", "2025-01-01T10:0" + id},
                {"CPU MHz", "2400." + id},
                {"scratch", "/tmp/" + id},
                {"OS Release", side}}});
  }
  EXPECT_THAT(texts("key", {"compare", "app/a", "app/b", "--by", "metadata"}),
              ElementsAre("compiler", "OS Release"));
  EXPECT_THAT(texts("key", {"compare", "@1", "@4", "--by", "metadata"}),
              ElementsAre("compiler", "OS Release", "scratch"));
}

TEST_F(Compare, GatesOnTheRunTimeBeyondNoise) {
  for (const double value : {100., 110., 70., 130., 85., 145.})
    add("ci", {{{"solve", {value}, "s.c", 1, 500}}});
  const Outcome failed = run({"compare", "@1", "@2", "--fail-above", "5%"});
  EXPECT_EQ(failed.status, 3);
  EXPECT_THAT(failed.err, HasSubstr("gate failed: Run time in B is 110 s, 10.0% worse than in A (100 s)"));
  EXPECT_EQ(run({"compare", "@1", "@2", "--fail-above", "10"}).status, 0);
  EXPECT_EQ(run({"compare", "@2", "@1", "--fail-above", "5"}).status, 0);
  EXPECT_EQ(run({"compare", "@2", "@1", "--fail-above", "5", "--better", "higher"}).status, 3);
  EXPECT_EQ(run({"compare", "@1", "@2", "--fail-above", "5", "--metric", "PAPI_TOT_INS / time"}).status, 3);
  EXPECT_THAT(run({"compare", "@3,@4", "@5,@6", "--fail-above", "5"}).err,
              AllOf(HasSubstr("gate passed"), HasSubstr("noise")));
  for (const char* wrong : {"five", "-1", "nan", "", "5,5"})
    EXPECT_EQ(run({"compare", "@1", "@2", "--fail-above", wrong}).status, 2);
}

TEST_F(Compare, TakesSumsOnlyAndRefusesAnotherUnit) {
  add("a", {{{"solve", {10, 14}}}});
  add("b", {.costs = {{"solve", {30}}},
            .metric = {.name = "TIME", .unit = "s", .clock = Clock::wall, .sums_only = true}});
  add("c", {.costs = {{"solve", {30, 30}}}, .metric = {.name = "cycles"}});
  EXPECT_EQ(rows(*this, {"compare", "@1", "@2"}).at(0).number("difference"), 6);
  EXPECT_EQ(run({"compare", "@1", "@2", "--fail-above", "20"}).status, 3);
  const Outcome refused = run({"compare", "@1", "@3"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("cannot be compared"));
  EXPECT_THAT(run({"history", "app"}).err, HasSubstr("separate series"));
  EXPECT_EQ(rows(*this, {"history", "app/b"}).at(0).number("value"), 30);
}

TEST(CompareCorpus, AddsUpOnAScalingStudy) {
  SKIP_WITHOUT_CORPUS();
  const Vault vault;
  vault.output({"import", corpus_path("tau/gromacs/8.ppk"), corpus_path("tau/gromacs/16.ppk")});
  const auto means =
      query(vault, "SELECT sum(exclusive_mean) AS mean FROM profile GROUP BY trial_id ORDER BY trial_id");
  EXPECT_NEAR(sum_of(rows(vault, {"compare", "@1", "@2"}), "difference"),
              means[1].number("mean") - means[0].number("mean"), 1e-9);
  EXPECT_THAT(vault.output({"compare", "@1", "@2"}),
              AllOf(HasSubstr("Hostname"), Not(HasSubstr("Timestamp")), Not(HasSubstr("UTC Time"))));
}

TEST_F(History, FollowsTheTotalARegionOrAnExpression) {
  add("x", {{{"solve", {10, 14}}, {"io", {1, 2}}}, {{"cells", "32"}}});
  add("x", {{{"io", {4, 4}}}});
  add("x", {{{"solve", {20, 22}, "/elsewhere/solver.c", 7}}, {{"cells", "66"}}});
  EXPECT_EQ(sum_of(rows(*this, {"history", "app"}), "value"), 16 + 4 + 22);
  for (const char* name : {"solve", "solve /src/solver.c:1"}) {
    const auto solve = rows(*this, {"history", "app", "--event", name});
    EXPECT_EQ(solve.at(0).number("value"), 12);
    EXPECT_TRUE(solve.at(1).is_null("value"));
    EXPECT_EQ(solve.at(2).number("value"), 21);
  }
  EXPECT_EQ(rows(*this, {"history", "app", "--event", "solve", "--inclusive"}).at(0).number("value"), 24);
  EXPECT_EQ(sum_of(rows(*this, {"history", "app", "--metric", "cells / time"}), "value"), 2 + 3);
  EXPECT_THAT(run({"history", "app", "--event", "solv"}).err, HasSubstr("did you mean 'solve'"));
  EXPECT_THAT(run({"history", "@2", "--event", "solve"}).err,
              HasSubstr("none of these trials has the region"));
}

TEST_F(History, RefusesANameThatTwoRegionsOfATrialShare) {
  add("x", {{{"init", {1}, "a.c"}, {"init", {2}, "b.c"}}});
  EXPECT_THAT(run({"history", "app", "--event", "init"}).err, HasSubstr("'init (a.c:1)' or 'init (b.c:1)'"));
  EXPECT_EQ(rows(*this, {"history", "app", "--event", "init (b.c:1)"}).at(0).number("value"), 2);
}

TEST_F(History, OrdersByATag) {
  add("x", {{{"f", {1}}}, {{"build", "10"}, {"version", "v1.10"}, {"commit", "fff0000"}}});
  add("x", {{{"f", {1}}}, {{"build", "9"}, {"version", "v1.9"}, {"commit", "aaa0000"}}});
  add("x", {{{"f", {1}}}, {{"build", "9.5"}, {"commit", "fff0000"}}});
  EXPECT_THAT(texts("trial", {"history", "app", "--order-by", "build"}), ElementsAre("n2", "n3", "n1"));
  EXPECT_THAT(texts("trial", {"history", "app", "--order-by", "version"}), ElementsAre("n2", "n1"));
  EXPECT_THAT(texts("trial", {"history", "app", "--order-by", "commit"}), ElementsAre("n1", "n3", "n2"));
  EXPECT_THAT(run({"history", "app", "--order-by", "biuld"}).err, HasSubstr("did you mean 'build'"));
}

TEST_F(Changes, NamesTheRunTheCauseAndWhatElseChanged) {
  add_nights(6, 60, {{"compiler", "gcc-12"}});
  add_nights(1, 90, {{"compiler", "gcc-12"}});
  add_nights(8, 60, {{"compiler", "gcc-12"}});
  add_nights(8, 70, {{"compiler", "gcc-13"}});
  const auto found = rows(*this, {"changes", "app"});
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].number("trial_id"), 16);
  EXPECT_EQ(found[0].text("trial"), "n16");
  EXPECT_NEAR(found[0].number("change"), 0.1, 0.01);
  EXPECT_LT(found[0].number("p_value"), 1e-6);
  EXPECT_EQ(found[0].text("event"), "solve solver.c:15");
  EXPECT_EQ(found[0].text("metadata"), "compiler: gcc-12 -> gcc-13; commit: c15 -> c16");
  EXPECT_NEAR(rows(*this, {"changes", "app", "--by", "event"}).at(0).number("contribution"), 0.1, 0.01);
  EXPECT_NEAR(rows(*this, {"changes", "app", "--event", "solve"}).at(0).number("change"), 1. / 6, 0.01);
  EXPECT_THAT(rows(*this, {"changes", "app", "--event", "io"}), IsEmpty());
  EXPECT_THAT(rows(*this, {"changes", "app", "--min-change", "15"}), IsEmpty());
  EXPECT_THAT(run({"changes", "app"}).err, HasSubstr("1 outlier, left out of the levels: n7 (@7)"));

  output({"history", "app", "--chart", path("history.pdf")});
  EXPECT_THAT(text_of("history.pdf"),
              AllOf(HasSubstr("% solve"), HasSubstr("Outlier"), HasSubstr("23 runs, 1 change")));
}

TEST_F(Changes, GivesEachRunItsLevel) {
  add_nights(6, 60);
  add_nights(1, 90);
  add_nights(8, 60);
  add_nights(8, 70);
  add_nights(2, 30, {}, 4);
  const auto runs = rows(*this, {"changes", "app", "--by", "run"});
  ASSERT_EQ(runs.size(), 25U);
  for (std::size_t run = 0; run < 23; ++run) {
    EXPECT_NEAR(runs[run].number("level"), run < 15 ? 100 : 110, 1) << run;
    EXPECT_EQ(runs[run].number("outlier"), run == 6 ? 1 : 0) << run;
  }
  EXPECT_TRUE(runs[24].is_null("level"));  // its series is too short for one
}

TEST_F(Changes, ExplainsARatio) {
  add_nights(10, 60, {{"cells", "1000"}});
  add_nights(10, 75, {{"cells", "1000"}});
  for (const char* metric : {"PAPI_TOT_INS / time", "cells / time"}) {
    const Row change = rows(*this, {"changes", "app", "--metric", metric}).at(0);
    EXPECT_NEAR(change.number("change"), 100. / 115 - 1, 0.01);
    EXPECT_EQ(change.text("direction"), "worse");
    EXPECT_THAT(change.text("event"), HasSubstr("solve"));
    EXPECT_EQ(run({"changes", "app", "--metric", metric, "--fail-above", "5"}).status, 3);
  }
}

TEST_F(Changes, KeepsProcessorCountsAndGroupsApart) {
  add_nights(8, 60, {{"machine", "old"}});
  add_nights(8, 30, {{"machine", "old"}}, 4);
  add_nights(8, 80, {{"machine", "new"}});
  EXPECT_THAT(texts("trial", {"changes", "app"}), ElementsAre("n17"));
  EXPECT_THAT(rows(*this, {"changes", "app", "--group-by", "machine"}), IsEmpty());
  EXPECT_EQ(run({"changes", "app", "--group-by", "machine", "--fail-above", "5"}).status, 0);
  EXPECT_EQ(run({"changes", "app", "--group-by", "mashine"}).status, 1);
}

TEST_F(Changes, BlamesTheWorkThatOthersWaitFor) {
  for (int night = 0; night < 12; ++night) {
    const double delay = night < 6 ? 0 : 2;
    add("x", {{{"solve", {10 + delay, 10, 10, 10}}, {"MPI_Barrier", {1, 1 + delay, 1 + delay, 1 + delay}}}});
  }
  EXPECT_THAT(texts("causes", {"changes", "app"}), ElementsAre("solve +4.5%; MPI_Barrier +13.6%"));
}

TEST_F(Changes, FindsASlowdownThatAGainHides) {
  for (int night = 0; night < 12; ++night)
    add("x", {{{"io", {night < 6 ? 50. : 40.}}, {"solve", {night < 6 ? 50. : 60.}}}});
  const Row change = rows(*this, {"changes", "app"}).at(0);
  EXPECT_EQ(change.text("direction"), "hidden");
  EXPECT_EQ(change.number("change"), 0);
  EXPECT_NEAR(change.number("event_change"), 0.2, 1e-12);
  EXPECT_EQ(run({"changes", "app", "--fail-above", "5"}).status, 0);
}

TEST_F(Changes, GatesOnThePresentState) {
  const auto gate = [&] { return run({"changes", "app", "--fail-above", "5"}); };
  add_nights(1, 60);
  EXPECT_THAT(gate().err, HasSubstr("gate passed: app/nightly: there is no earlier run"));
  add_nights(14, 60);
  EXPECT_EQ(gate().status, 0);
  add_nights(1, 70);
  EXPECT_THAT(gate().err, HasSubstr("gate failed: app/nightly: Run time in the newest run, n16 (@16)"));
  add_nights(5, 70);
  EXPECT_EQ(gate().status, 3);
  EXPECT_THAT(gate().err, HasSubstr("since n16 (@16)"));
  EXPECT_EQ(run({"changes", "app", "--fail-above", "5", "--since", "2025-01-16"}).status, 0);
  add_nights(1, 60);
  EXPECT_THAT(gate().err, AllOf(HasSubstr("gate passed"), HasSubstr("is fixed")));
  add_nights(5, 60);
  EXPECT_EQ(gate().status, 0);
  EXPECT_THAT(texts("direction", {"changes", "app"}), ElementsAre("worse", "better"));
}

}  // namespace
}  // namespace perfvault::testing
