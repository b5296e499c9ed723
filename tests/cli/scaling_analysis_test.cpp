// `scaling --by`, `--pop`, `--model` and `--predict`, and `groups`.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "examples/simulate/simulation.hpp"
#include "tests/support/flat_trials.hpp"
#include "tests/support/gromacs.hpp"
#include "tests/support/hpctoolkit_run.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

using ::testing::HasSubstr;
using Values = std::vector<double>;

double total_loss(const std::vector<Row>& losses) {
  double sum = 0;
  for (const Row& row : losses) sum += row.number("scaling_loss");
  return sum;
}

void store_times(const Vault& vault, const std::vector<std::pair<std::size_t, double>>& times) {
  for (const auto& [ranks, seconds] : times)
    store_trial(vault, flat_trial({{"solve", Values(ranks, seconds)}}), fmt::format("a/e/{}", ranks));
}

TEST(ScalingLoss, StrongAndWeakByHand) {
  const Vault vault;
  store_trial(vault, flat_trial({{"solve", {90}}, {"setup", {8}}, {"gone", {2}}}), "a/e/1");
  store_trial(vault,
              flat_trial({{"solve", Values(4, 22.5)}, {"setup", Values(4, 8)}, {"MPI_Wait", Values(4, 2)}}),
              "a/e/4");

  const auto strong = rows(vault, {"scaling", "a/e", "--by", "event"});
  ASSERT_EQ(strong.size(), 4U);
  EXPECT_EQ(strong[0].text("event"), "setup");
  EXPECT_NEAR(strong[0].number("scaling_loss"), 24. / 130, 1e-12);
  EXPECT_NEAR(strong[1].number("scaling_loss"), 8. / 130, 1e-12);
  EXPECT_NEAR(strong[3].number("scaling_loss"), -2. / 130, 1e-12);
  EXPECT_NEAR(total_loss(strong), 30. / 130, 1e-12);

  const auto weak = rows(vault, {"scaling", "a/e", "--by", "event", "--weak"});
  EXPECT_EQ(weak[0].text("event"), "MPI_Wait");
  EXPECT_NEAR(total_loss(weak), (32.5 - 100) / 32.5, 1e-12);

  EXPECT_THAT(vault.run({"scaling", "a/e", "--by", "event", "-n", "1"}).err,
              HasSubstr("4.6 points of it are in 3 rows"));
  EXPECT_THAT(vault.run({"scaling", "a/e/4", "--by", "event"}).err, HasSubstr("two processor counts"));
  EXPECT_EQ(vault.run({"scaling", "a/e", "--by", "path"}).status, 1);
  EXPECT_EQ(vault.run({"scaling", "a/e", "--by", "event", "--pop"}).status, 2);
}

TEST(ScalingLoss, TellsCallersApartThoughLinesMoved) {
  using enum PathRole;
  const Vault vault;
  for (const std::uint32_t ranks : {1U, 2U}) {
    HpcRun run{.metrics = {"CPUTIME (sec)"}};
    run.contexts = {{-1, frame, "main"},     {0, line, "", "m.c", ranks}, {1, frame, "setup"},
                    {2, line, "", "s.c", 2}, {3, frame, "copy"},          {4, line, "", "c.c", 2},
                    {0, line, "", "m.c", 9}, {6, frame, "copy"},          {7, line, "", "c.c", 2}};
    for (std::uint32_t rank = 0; rank < ranks; ++rank)
      run.threads.push_back({rank, 0, {{0, 0, 0, 0, 0, 2, 0, 0, 8.0 / ranks}}});
    write_files(vault.path(std::to_string(ranks)), v4_files(run));
    vault.output({"import", vault.path(std::to_string(ranks)), "--app", "a", "--experiment", "e"});
  }
  const auto losses = rows(vault, {"scaling", "a/e", "--by", "path"});
  EXPECT_THAT(losses.at(0).text("label"), HasSubstr("setup => copy"));
  EXPECT_NEAR(losses[0].number("scaling_loss"), 2. / 12, 1e-12);
  EXPECT_NEAR(total_loss(losses), 2. / 12, 1e-12);
  EXPECT_NEAR(losses.at(1).number("inclusive_scaling_loss"), 2. / 12, 1e-12);
}

TEST(ScalingLoss, ChainsAddUpAsRegionsDo) {
  const Vault vault;
  for (const int ranks : {2, 32})
    store_trial(vault, simulation::simulate({.ranks = ranks}), fmt::format("a/e/{}", ranks));
  const double by_region = total_loss(rows(vault, {"scaling", "a/e", "--by", "event"}));
  EXPECT_GT(by_region, 0.1);
  EXPECT_NEAR(total_loss(rows(vault, {"scaling", "a/e", "--by", "path"})), by_region, 1e-9);
}

TEST(Pop, CountsOnlyUsefulInstructionsAndCycles) {
  const Vault vault;
  Trial one = flat_trial({{"solve", {10}}});
  add_count(one, "PAPI_TOT_INS", {{"solve", {400}}});
  add_count(one, "PAPI_TOT_CYC", {{"solve", {200}}});
  store_trial(vault, std::move(one), "a/e/1");
  Trial four = flat_trial({{"solve", {1, 2, 3, 6}}, {"MPI_Barrier", {7, 6, 5, 2}}});
  add_count(four, "PAPI_TOT_INS", {{"solve", {50, 100, 150, 200}}, {"MPI_Barrier", Values(4, 999)}});
  add_count(four, "PAPI_TOT_CYC", {{"solve", {25, 50, 75, 150}}, {"MPI_Barrier", Values(4, 777)}});
  store_trial(vault, std::move(four), "a/e/4");

  const Row row = rows(vault, {"scaling", "a/e", "--pop"}).at(1);
  EXPECT_NEAR(row.number("load_balance"), 0.5, 1e-12);
  EXPECT_NEAR(row.number("communication_efficiency"), 0.75, 1e-12);
  EXPECT_NEAR(row.number("computation_scaling"), 10. / 12, 1e-12);
  EXPECT_NEAR(row.number("global_efficiency"), 0.375 * 10 / 12, 1e-12);
  EXPECT_NEAR(row.number("instruction_scaling"), 400. / 500, 1e-12);
  EXPECT_NEAR(row.number("ipc_scaling"), (500. / 300) / 2, 1e-12);
  EXPECT_NEAR(row.number("frequency_scaling"), (300. / 12) / 20, 1e-12);
  EXPECT_TRUE(row.is_null("serialisation_efficiency"));
  EXPECT_TRUE(row.is_null("transfer_efficiency"));
  EXPECT_NEAR(rows(vault, {"scaling", "a/e", "--pop", "--weak"}).at(1).number("computation_scaling"), 10. / 3,
              1e-12);
  EXPECT_THAT(vault.run({"scaling", "a/e", "--pop"}).err, HasSubstr("not available"));
}

TEST(ScalingModels, RecoverAmdahlsLawAndEachRegion) {
  const Vault vault;
  for (const std::size_t ranks : {1U, 2U, 4U, 8U, 16U}) {
    store_trial(vault,
                flat_trial({{"solve", Values(ranks, 96.0 / static_cast<double>(ranks))},
                            {"setup", Values(ranks, 4)}}),
                fmt::format("a/e/{}", ranks));
  }
  const auto models = rows(vault, {"scaling", "a/e", "--model", "--predict", "64"});
  ASSERT_EQ(models.size(), 3U);
  EXPECT_TRUE(models[0].is_null("event"));
  EXPECT_EQ(models[0].text("model"), "(96 + 4 p) / p");
  EXPECT_NEAR(models[0].number("predicted"), 5.5, 1e-9);
  EXPECT_EQ(models[1].text("model"), "96 / p");
  EXPECT_NEAR(models[2].number("predicted"), 4, 1e-9);
  EXPECT_EQ(rows(vault, {"scaling", "a/e", "--predict", "64"}).size(), 1U);
}

TEST(Scaling, SaysWhenAStudyLooksWeak) {
  const Vault weak, strong;
  store_times(weak, {{1, 10}, {2, 9}, {4, 14}});
  store_times(strong, {{1, 10}, {2, 8}, {4, 14}});
  EXPECT_THAT(weak.run({"scaling", "a/e"}).err, HasSubstr("grows with the processors, give --weak"));
  EXPECT_THAT(weak.run({"scaling", "a/e", "--weak"}).err, ::testing::Not(HasSubstr("--weak")));
  EXPECT_THAT(strong.run({"scaling", "a/e"}).err, ::testing::Not(HasSubstr("--weak")));
}

TEST(ScalingModels, WeakStudiesAreModelledDirectly) {
  const Vault vault;
  store_times(vault, {{1, 10}, {2, 12}, {4, 14}, {8, 16}, {16, 18}});
  const Row model = rows(vault, {"scaling", "a/e", "--weak", "--predict", "1024"}).at(0);
  EXPECT_EQ(model.text("model"), "10 + 2 log2(p)");
  EXPECT_NEAR(model.number("predicted"), 30, 1e-9);
}

TEST(ScalingModels, SayWhyTheyPredictNothing) {
  const Vault vault;
  const auto expect_refusal = [&](const std::string& problem) {
    const Row model = rows(vault, {"scaling", "a/e", "--predict", "128"}).at(0);
    EXPECT_TRUE(model.is_null("predicted"));
    EXPECT_EQ(model.text("problem"), problem);
    EXPECT_THAT(vault.run({"scaling", "a/e", "--predict", "128"}).err, HasSubstr(problem));
  };
  store_times(vault, {{1, 100}, {2, 10}, {4, 90}, {8, 5}});
  expect_refusal("too few points");
  store_times(vault, {{16, 70}, {32, 2}});
  expect_refusal("poor fit");
}

TEST(Groups, GiveRanksRegionsAndBalance) {
  const Vault vault;
  store_trial(
      vault,
      flat_trial(
          {{"ocean", {8, 8, 0, 10, 6, 0}}, {"ice", {0, 0, 5, 0, 0, 5}}, {"MPI_Wait", {2, 2, 5, 0, 4, 5}}}),
      "a/e/6");
  const auto groups = rows(vault, {"groups", "@1"});
  ASSERT_EQ(groups.size(), 2U);
  EXPECT_EQ(groups[0].text("ranks"), "0-1, 3-4");
  EXPECT_EQ(groups[0].text("event"), "ocean");
  EXPECT_NEAR(groups[0].number("load_balance"), 0.8, 1e-12);
  EXPECT_EQ(groups[1].number("size"), 2);
  EXPECT_EQ(groups[1].text("regions"), "ice");
  EXPECT_NEAR(groups[1].number("load_balance_between"), 7. / 8, 1e-12);
}

TEST(Groups, MainAndWorkerThreadsOfLikeRanksAreNone) {
  const Vault vault;
  Trial trial = flat_trial({{"input", {6, 0, 6, 0, 6, 0}}, {"loop", {1, 6.9, 1, 7.1, 1, 7}}});
  for (std::size_t at = 0; at < trial.threads.size(); ++at) {
    trial.threads[at].rank = static_cast<std::int64_t>(at / 2);
    trial.threads[at].thread = static_cast<std::int64_t>(at % 2);
  }
  store_trial(vault, std::move(trial), "a/e/hybrid");
  EXPECT_TRUE(rows(vault, {"groups", "@1"}).empty());
  EXPECT_THAT(vault.run({"groups", "@1"}).err, HasSubstr("form no groups"));
}

TEST(GromacsStudy, LosesMostToMpi) {
  SKIP_WITHOUT_CORPUS();
  const Vault vault;
  import_gromacs(vault);
  const auto losses = rows(vault, {"scaling", "gromacs/strong", "--by", "event"});
  EXPECT_NEAR(total_loss(losses), 0.863, 0.0005);
  const std::vector<std::pair<std::string, double>> expected{{"MPI_Sendrecv", 0.211},
                                                             {"MPI_Bcast", 0.173},
                                                             {"MPI_Recv", 0.167},
                                                             {"MPI_Finalize", 0.105},
                                                             {"MPI_Init", 0.069}};
  for (std::size_t at = 0; at < expected.size(); ++at) {
    EXPECT_EQ(losses.at(at).text("label"), expected[at].first);
    EXPECT_NEAR(losses.at(at).number("scaling_loss"), expected[at].second, 0.0005);
  }
}

TEST(GromacsStudy, PredictsAt128RanksFrom2To64) {
  SKIP_WITHOUT_CORPUS();
  const Vault vault;
  import_gromacs(vault);
  const Row model = rows(vault, {"scaling", "@1,@2,@3,@4,@5,@6", "--predict", "128"}).at(0);
  const double measured = 45.293116;
  EXPECT_NEAR(model.number("predicted"), measured, 0.12 * measured);
  EXPECT_LT(model.number("predicted_low"), measured);
  EXPECT_GT(model.number("predicted_high"), measured);
}

TEST(GromacsStudy, HasTwoKindsOfRankFrom16On) {
  SKIP_WITHOUT_CORPUS();
  const Vault vault;
  import_gromacs(vault);
  for (const auto& [ranks, mesh] :
       {std::pair(2, 0), {4, 0}, {8, 0}, {16, 6}, {32, 12}, {64, 19}, {128, 53}, {256, 94}}) {
    const auto groups = rows(vault, {"groups", fmt::format("gromacs/strong/{}", ranks)});
    ASSERT_EQ(groups.size(), mesh == 0 ? 0U : 2U) << ranks;
    if (mesh == 0) continue;
    EXPECT_THAT(groups[0].text("regions"), HasSubstr("do_nonbonded"));
    EXPECT_THAT(groups[1].text("regions"), HasSubstr("solve_pme"));
    EXPECT_EQ(groups[1].number("size"), mesh);
  }
}

}  // namespace
}  // namespace perfvault::testing
