// imbalance, scaling and top, on examples worked by hand and on the corpus.
#include <gmock/gmock.h>

#include <cmath>
#include <sstream>

#include "importers/common/input.hpp"
#include "tests/support/flat_trials.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

using ::testing::HasSubstr;

/// Useful times of 1, 2, 3 and 6 s in a run of 8 s, of which MPI_Init takes 1 s on each rank.
Trial uneven_run() {
  return flat_trial(
      {{"void solve(MPI_Comm)", {1, 2, 3, 6}}, {"MPI_Init()", {1, 1, 1, 1}}, {"pmpi_wait_", {6, 5, 4, 1}}});
}

void store_run(const Vault& vault, const std::string& name, std::size_t ranks, double seconds,
               const Tags& tags = {}) {
  store_trial(vault, flat_trial({{"work", std::vector(ranks, seconds)}}), name, tags);
}

TEST(Imbalance, TheFourCategories) {
  const Vault vault;
  store_trial(vault, uneven_run(), "a/e/n");
  const auto table = rows(vault, {"imbalance", "a", "--category", "all"});
  ASSERT_EQ(table.size(), 4U);
  const std::vector<std::tuple<std::string, double, double, double, double>> expected{
      {"Computation", 3, 6, 1, 8},
      {"Kernel Computation", 3, 6, 1, 7},
      {"MPI", 5, 7, 2, 8},
      {"Kernel MPI", 4, 6, 1, 7}};
  for (std::size_t at = 0; at < 4; ++at) {
    const auto& [category, mean, max, min, total] = expected[at];
    EXPECT_EQ(table[at].text("category"), category);
    EXPECT_NEAR(table[at].number("mean"), mean / total, 1e-15);
    EXPECT_NEAR(table[at].number("max"), max / total, 1e-15);
    EXPECT_NEAR(table[at].number("min"), min / total, 1e-15);
    EXPECT_NEAR(table[at].number("stddev"), std::sqrt(14.0 / 3) / total, 1e-15);
    EXPECT_NEAR(table[at].number("load_balance"), mean / max, 1e-15);
  }
  EXPECT_EQ(rows(vault, {"imbalance", "a", "--communication", "MPI_C|wait"}).at(0).number("mean"), 1.0 / 8);
}

TEST(Imbalance, ByEventRanksByTimeAndNamesTheHosts) {
  const Vault vault;
  store_trial(vault, flat_trial({{"tiny", {0, 0, 0, 0.1}}, {"solve", {1, 2, 3, 6}}}), "a/e/n");
  const auto table = rows(vault, {"imbalance", "a", "--by", "event"});
  EXPECT_EQ(table.at(0).text("event"), "solve");
  EXPECT_EQ(table[0].number("imbalance"), 3);
  EXPECT_EQ(table[0].number("imbalance_ratio"), 2);
  EXPECT_DOUBLE_EQ(table[0].number("imbalance_fraction"), 2.0 / 3);
  EXPECT_EQ(table[0].text("highest"), "rank 3 (node1), rank 2 (node1), rank 1 (node0)");
  EXPECT_EQ(table.at(1).number("imbalance_ratio"), 4);
  EXPECT_EQ(table[1].number("threads_present"), 1);
}

TEST(Imbalance, OneThreadAndNoMpi) {
  const Vault vault;
  store_run(vault, "a/e/n", 1, 5);
  const auto table = rows(vault, {"imbalance", "a", "--category", "all"});
  EXPECT_EQ(table.at(0).number("stddev"), 0);
  EXPECT_EQ(table[0].number("load_balance"), 1);
  EXPECT_TRUE(table.at(2).is_null("load_balance"));
}

TEST(Imbalance, SaysWhatItLeavesOut) {
  const Vault vault;
  Trial trial = flat_trial({{"work", {1, 3, 0, unknown, 9}}, {"MPI_Wait", {3, 1, 0, 1, 0}}});
  trial.threads[4].kind = ThreadKind::gpu;
  store_trial(vault, std::move(trial), "a/e/n");
  const Outcome outcome = vault.run({"imbalance", "a", "--format", "json"});
  EXPECT_EQ(parse_rows(outcome.out).at(0).number("threads"), 2);
  EXPECT_EQ(parse_rows(outcome.out).at(0).number("mean"), 0.5);
  EXPECT_THAT(outcome.err, HasSubstr("1 GPU stream; 1 thread with no TIME; 1 thread whose total is unknown"));
  EXPECT_TRUE(
      query(vault, "SELECT exclusive_mean AS mean FROM profile WHERE event = 'work'").at(0).is_null("mean"));
}

TEST(Scaling, PopFactors) {
  const Vault vault;
  store_trial(vault, uneven_run(), "a/e/n");
  const Row row = rows(vault, {"scaling", "a"}).at(0);
  EXPECT_EQ(row.number("runtime_s"), 8);
  EXPECT_EQ(row.number("load_balance"), 0.5);
  EXPECT_EQ(row.number("communication_efficiency"), 0.75);
  EXPECT_EQ(row.number("parallel_efficiency"), 0.375);
}

TEST(Scaling, AmdahlsSerialFractionFromEitherBaseline) {
  const Vault vault;
  store_run(vault, "a/e/four", 4, 32.5);
  store_run(vault, "a/e/one", 1, 100);
  store_run(vault, "a/e/two", 2, 55);
  const auto from_one = rows(vault, {"scaling", "a"});
  EXPECT_TRUE(from_one.at(0).is_null("karp_flatt"));
  EXPECT_NEAR(from_one.at(2).number("karp_flatt"), 0.1, 1e-12);
  EXPECT_DOUBLE_EQ(from_one[2].number("efficiency"), 100 / 130.0);

  const auto from_two = rows(vault, {"scaling", "a", "--baseline", "2"});
  EXPECT_NEAR(from_two.at(0).number("karp_flatt"), 0.1, 1e-12);
  EXPECT_NEAR(from_two.at(2).number("karp_flatt"), 0.1, 1e-12);
  EXPECT_DOUBLE_EQ(from_two[2].number("speedup"), 55 / 32.5);
  EXPECT_THAT(vault.run({"scaling", "a", "--baseline", "3"}).err, HasSubstr("1, 2, 4"));
}

TEST(Scaling, RepeatsWeakStudiesAndSeveralExperiments) {
  const Vault vault;
  store_run(vault, "a/weak/base", 2, 10, {{"nodes", "1"}});
  for (const int seconds : {50, 12, 16})
    store_run(vault, "a/weak/" + std::to_string(seconds), 8, seconds, {{"nodes", "4"}});
  store_run(vault, "a/zother/base", 4, 3, {{"nodes", "2"}});
  const auto table = rows(vault, {"scaling", "a", "--weak", "--processors-from", "nodes"});
  ASSERT_EQ(table.size(), 3U);
  EXPECT_EQ(table[1].number("processors"), 4);
  EXPECT_EQ(table[1].number("runs"), 3);
  EXPECT_EQ(table[1].text("trial"), "16");
  EXPECT_EQ(table[1].number("efficiency"), 10.0 / 16);
  EXPECT_TRUE(table[1].is_null("speedup"));
  EXPECT_EQ(table[2].number("efficiency"), 1);
  EXPECT_THAT(vault.run({"scaling", "a", "--processors-from", "node"}).err,
              HasSubstr("did you mean 'nodes'"));
}

TEST(Scaling, TimeOnAGpuIsNoRunTime) {
  const Vault vault;
  Trial trial = flat_trial({{"kernel", {1e-5}}});
  trial.metrics[0].metric.clock = Clock::other;
  trial.metrics[0].metric.name = "GPUOP";
  store_trial(vault, std::move(trial), "a/e/n");
  EXPECT_THAT(vault.run({"scaling", "a"}).err, HasSubstr("no wall or CPU time; choose one of GPUOP"));
  EXPECT_EQ(rows(vault, {"top", "a"}).at(0).text("metric"), "GPUOP");
}

class Counters : public ::testing::Test {
 protected:
  void SetUp() override {
    Trial trial = flat_trial({{"f", {1, 3}}, {"g", {1, 1}}});
    add_count(trial, "PAPI_TOT_INS", {{"f", {10, 90}}, {"g", {6, 0}}});
    add_count(trial, "PAPI_TOT_CYC", {{"f", {10, 30}}, {"g", {1, 1}}});
    add_count(trial, "perf::L1-miss (x)", {{"g", {4, 4}}});
    add_count(trial, "PAPI_FP_OPS", {{"f", {100, 100}}});
    store_trial(vault, std::move(trial), "a/e/n", {{"cells", "60"}});
  }
  double of_f(const std::string& metric, const std::string& key = "exclusive") {
    for (const Row& row : rows(vault, {"top", "a", "--metric", metric})) {
      if (row.text("event") == "f") return row.number(key);
    }
    return unknown;
  }
  Vault vault;
};

TEST_F(Counters, ARatioIsTakenOfSums) {
  for (const char* metric : {"PAPI_TOT_INS / PAPI_TOT_CYC", "papi_tot_ins/papi_tot_cyc", "ipc", "IPC"})
    EXPECT_EQ(of_f(metric), 2.5) << metric;
  EXPECT_EQ(of_f("flops"), 50);
  EXPECT_EQ(of_f("cells / time"), 15);
  EXPECT_EQ(of_f("1/2 * sqrt(PAPI_TOT_INS) + 1e-1"), 5.1);
  EXPECT_THAT(vault.run({"imbalance", "a", "--metric", "ipc"}).err, HasSubstr("does not add up"));
}

TEST_F(Counters, ASumOfMetricsAddsUp) {
  EXPECT_EQ(of_f("PAPI_TOT_INS - perf::L1-miss (x)", "exclusive_max"), 90);
  EXPECT_EQ(of_f(R"--(2 * "PAPI_TOT_CYC")--", "exclusive_mean"), 40);
  const Row row = rows(vault, {"scaling", "a", "--metric", "PAPI_TOT_INS + PAPI_TOT_CYC"}).at(0);
  EXPECT_EQ(row.number("max_total"), 121);
  EXPECT_TRUE(row.is_null("runtime_s"));
}

TEST_F(Counters, MistakesAreExplained) {
  EXPECT_THAT(vault.run({"top", "a", "--metric", "PAPI_TOT_CYK"}).err,
              HasSubstr("did you mean 'PAPI_TOT_CYC'"));
  EXPECT_THAT(vault.run({"top", "a", "--metric", "l1_misses_per_instruction"}).err,
              HasSubstr("needs PAPI_L1_DCM"));
  for (const char* metric : {"time +", "time time", "3", "(time"})
    EXPECT_EQ(vault.run({"top", "a", "--metric", metric}).status, 2) << metric;
  EXPECT_NE(vault.run({"top", "a", "--metric", "(select time from trial)"}).status, 0);
}

std::vector<std::map<std::string, std::string>> read_tsv(const std::string& name) {
  std::istringstream text(read_file(corpus_path("tau/" + name)));
  std::vector<std::map<std::string, std::string>> table;
  std::vector<std::string> keys;
  for (std::string line, cell; std::getline(text, line);) {
    std::vector<std::string> cells;
    for (std::istringstream fields(line); std::getline(fields, cell, '\t');) cells.push_back(cell);
    if (!keys.empty()) table.emplace_back();
    for (std::size_t at = 0; at < keys.size(); ++at) table.back()[keys[at]] = cells.at(at);
    if (keys.empty()) keys = cells;
  }
  return table;
}

void expect_table(const std::vector<Row>& found, const std::string& file) {
  const auto expected = read_tsv(file);
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t at = 0; at < found.size(); ++at) {
    for (const auto& [key, value] : expected[at]) {
      if (key == "file") {
        EXPECT_EQ(found[at].text("trial") + ".ppk", value);
      } else if (key == "metric" || key == "category") {
        EXPECT_EQ(found[at].text(key), value);
      } else {
        EXPECT_NEAR(found[at].number(key), std::stod(value), 1e-9) << file << " row " << at << " " << key;
      }
    }
  }
}

TEST(BalanceCorpus, GromacsAgreesWithPerfExplorerAndASeparateReader) {
  SKIP_WITHOUT_CORPUS();
  const Vault vault;
  std::vector<std::string> command{"import", "--app", "gromacs"};
  for (const auto& name : list_folder(corpus_path("tau/gromacs")))
    command.push_back(corpus_path("tau/gromacs/" + name));
  vault.output(command);
  expect_table(rows(vault, {"imbalance", "gromacs", "--category", "all"}), "expected-imbalance.tsv");
  expect_table(rows(vault, {"imbalance", "gromacs", "--category", "all", "--communication", "MPI_"}),
               "expected-imbalance-perfexplorer.tsv");
  expect_table(rows(vault, {"scaling", "gromacs"}), "expected-scaling.tsv");
}

TEST(BalanceCorpus, OpenMpWaitsAreNotWork) {
  SKIP_WITHOUT_CORPUS();
  const Vault vault;
  vault.output({"import", corpus_path("hpctoolkit/v4-issue-233")});
  EXPECT_NEAR(rows(vault, {"scaling", "@1"}).at(0).number("parallel_efficiency"), 0.64, 0.005);
  // Without the main threads' spinning in the runtime's join barrier, which has no placeholder.
  double not_waiting = 0, runtime = 0;
  for (const Row& thread : rows(vault, {"activity", "@1", "--idle", "^<omp"})) {
    not_waiting += thread.number("working") + thread.number("overhead");
    runtime = std::max(runtime, thread.number("total"));
  }
  EXPECT_NEAR(not_waiting / 81 / runtime, 0.67, 0.005);
  EXPECT_NEAR(rows(vault, {"scaling", "@1", "--idle", ""}).at(0).number("parallel_efficiency"), 0.95, 0.005);
}

TEST(BalanceCorpus, WorkerThreadsAndSamplesGiveFractions) {
  SKIP_WITHOUT_CORPUS();
  const Vault vault;
  vault.output({"import", corpus_path("tau/ppk/xgc.ppk")});
  const Row row = rows(vault, {"imbalance", "@1", "--category", "MPI"}).at(0);
  const Row plain =
      query(vault,
            "SELECT avg(f) AS mean, max(f) AS max FROM (SELECT sum(exclusive * (event GLOB 'MPI_*')) / "
            "sum(exclusive) AS f FROM measurement WHERE metric = 'TIME' GROUP BY thread_id)")
          .at(0);
  EXPECT_EQ(row.number("threads"), 96);
  EXPECT_NEAR(row.number("mean"), plain.number("mean"), 1e-12);
  EXPECT_NEAR(row.number("max"), plain.number("max"), 1e-12);
  EXPECT_GT(rows(vault, {"imbalance", "@1"}).at(0).number("load_balance"), 0.5);
}

}  // namespace
}  // namespace perfvault::testing
