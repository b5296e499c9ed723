// What analyses make of Spot's sums. The values are worked by hand from `uneven_run`.
#include <fmt/core.h>

#include "tests/formats/reading.hpp"
#include "tests/support/caliper_files.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

void import_spot(const Vault& vault, const CaliperRun& run) {
  vault.output({"import", "--app", "a", "--experiment", "e", vault.write("run.cali", spot_file(run))});
}

TEST(SpotStudy, ScalingGivesParallelEfficiencyAndNoLoadBalance) {
  const Vault vault;
  vault.write("runs/1.cali", spot_file(uneven_run(1, 38.5, 0)));
  vault.write("runs/4.cali", spot_file(uneven_run(4, 8, 4)));
  vault.output({"import", "--app", "a", "--experiment", "e", vault.path("runs")});
  const Row four = rows(vault, {"scaling", "a/e"}).at(1);
  EXPECT_DOUBLE_EQ(four.number("speedup"), 40 / 13.5);
  EXPECT_DOUBLE_EQ(four.number("parallel_efficiency"), 9.75 / 13.5);
  EXPECT_TRUE(four.is_null("load_balance"));
  EXPECT_TRUE(four.is_null("communication_efficiency"));
  EXPECT_DOUBLE_EQ(rows(vault, {"scaling", "a/e", "--pop"}).at(1).number("computation_scaling"), 39.25 / 39);
  EXPECT_EQ(rows(vault, {"scaling", "a/e", "--within", "solve"}).at(1).number("runtime_s"), 12);
  EXPECT_EQ(rows(vault, {"sweep", "a/e", "--over", "ranks", "--event", "solve"}).at(1).number("value"), 9);
  EXPECT_THAT(vault.run({"scaling", "a/e", "--within", "MPI_Wait"}).err, HasSubstr("not available"));
}

TEST(SpotStudy, ImbalanceIsByPathAndNamesNoRank) {
  const Vault vault;
  CaliperRun run = uneven_run(4, 8, 4);
  run.push_back({{"MPI_Gather"}, {0.04, -1, -1, -1}});
  import_spot(vault, run);
  std::map<std::string, Row> by_path;
  for (const Row& row : rows(vault, {"imbalance", "@1", "--by", "event"})) by_path[row.text("path")] = row;
  EXPECT_EQ(by_path.at("main => solve").number("imbalance"), 3);
  EXPECT_EQ(by_path.at("main => solve").text("extent"), "exclusive");
  EXPECT_TRUE(by_path.at("main => solve").is_null("max_rank"));
  EXPECT_EQ(by_path.at("main => halo").text("extent"), "inclusive");
  EXPECT_EQ(by_path.at("main => halo => MPI_Wait").text("label"), "MPI_Wait in halo");
  EXPECT_EQ(by_path.at("main => halo => MPI_Wait").number("max"), 4.5);
  const Row& gather = by_path.at("MPI_Gather");
  EXPECT_DOUBLE_EQ(gather.number("mean"), 0.01);
  EXPECT_EQ(gather.number("min"), 0);
  EXPECT_EQ(gather.number("threads_present"), 1);
  EXPECT_DOUBLE_EQ(rows(vault, {"top", "@1"}).back().number("exclusive_mean"), 0.01);
  EXPECT_THAT(vault.run({"imbalance", "@1"}).err, HasSubstr("--by event"));
}

TEST(SpotStudy, DiagnosisClaimsNoMoreThanTheRanksWait) {
  const Vault vault;
  import_spot(vault, uneven_run(4, 8, 4));
  const auto findings = rows(vault, {"diagnose", "@1"});
  ASSERT_EQ(findings.size(), 2U);
  EXPECT_EQ(findings[0].text("finding"), "imbalanced-region");
  EXPECT_EQ(findings[0].text("event"), "solve");
  EXPECT_EQ(findings[0].number("seconds"), 3);
  EXPECT_EQ(findings[1].text("finding"), "communication-cost");
  EXPECT_EQ(findings[1].number("seconds"), 0.75);

  // Each rank has its own job, and none waits.
  import_spot(vault, {{{"main"}, {1, 1}},
                      {{"main", "ocean"}, {9, -1}},
                      {{"main", "air"}, {-1, 9}},
                      {{"main", "MPI_Send"}, {0.1, 0.1}}});
  EXPECT_TRUE(rows(vault, {"diagnose", "@2"}).empty());
  EXPECT_THAT(vault.output({"diagnose", "@2"}), HasSubstr("No waste worth fixing"));
}

TEST(SpotStudy, WithoutMpiTimersNothingPassesForHealthy) {
  const Vault vault;
  import_spot(vault, {{{"main"}, {5, 1}}, {{"main", "step"}, {4, 8}}});
  EXPECT_THAT(vault.output({"diagnose", "@1"}), HasSubstr("cannot show whether"));
  EXPECT_THAT(vault.output({"scaling", "@1"}), Not(HasSubstr("100.0%")));
}

TEST(SpotStudy, AFolderIsGroupedByTheSettingThatPartsIt) {
  const Vault vault;
  int file = 0;
  for (const int size : {10, 50}) {
    for (const int ranks : {2, 4, 8}) {
      for (const double noise : {0.0, 0.01, 0.02}) {
        vault.write(fmt::format("runs/{}.cali", ++file),
                    spot_file(uneven_run(ranks, size * ranks + noise, 1),
                              {{"cmdline", fmt::format("[a.out,-s,{}]", size)},
                               {"problem_size", std::to_string(size)},
                               {"launchdate", std::to_string(1'700'000'000 + size)},
                               {"threads", ranks < 8 ? "4" : "1"}}));
      }
    }
  }
  vault.output({"import", "--app", "a", "--experiment", "e", vault.path("runs")});
  const Row first = rows(vault, {"diagnose", "a/e"}).at(0);
  EXPECT_EQ(first.text("group"), "problem_size=50");
  EXPECT_NEAR(first.number("seconds"), 300, 1e-6);
  EXPECT_THAT(first.text("message"), HasSubstr("working time grows from 101 s to 401 s"));
  EXPECT_THAT(first.text("command"), HasSubstr("scaling a/e --by event --weak --group-by problem_size"));
  EXPECT_THAT(vault.run({"scaling", "a/e", "--weak"}).err,
              HasSubstr("'threads' is 4 on 2 to 4 processors and 1 on 8"));
  EXPECT_THAT(vault.output({"report", "a/e", "-o", vault.path("report.pdf")}), HasSubstr("pages"));
}

}  // namespace
}  // namespace perfvault::testing
