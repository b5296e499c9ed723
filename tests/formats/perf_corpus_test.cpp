#include <nlohmann/json.hpp>

#include "tests/formats/reading.hpp"

namespace perfvault::testing {
namespace {

constexpr double corpus_period_ns = 2'004'008;

nlohmann::json perf_expectations(const std::string& file) {
  return nlohmann::json::parse(read_file(corpus_path("perf/expected.json"))).at("files").at(file);
}

Trial perf_corpus_trial(const std::string& name) {
  return read_source(recognise(corpus_path("perf/" + name)));
}

ThreadIndex thread_with_tid(const Trial& trial, const std::string& tid) {
  for (const Metadata& item : trial.metadata) {
    if (item.key == "tid" && item.value == tid) return item.thread;
  }
  throw Error("no thread " + tid);
}

/// The last metric is the sampled clock. Returns its costs on the report's threads.
std::map<std::string, Cost> expect_as_perf_reports(const Trial& trial, const nlohmann::json& report) {
  std::map<std::string, Cost> costs;
  for (const auto& thread : report.at("samples_by_thread").items()) {
    const auto own = costs_of(trial, trial.metrics.size() - 1,
                              thread_with_tid(trial, thread.key().substr(0, thread.key().find(':'))));
    EXPECT_EQ(total_of(own), thread.value().get<double>() * corpus_period_ns) << thread.key();
    for (const auto& [name, cost] : own)
      costs[name] = {costs[name].exclusive + cost.exclusive, costs[name].inclusive + cost.inclusive};
  }
  EXPECT_EQ(total_of(costs), report.at("period_sum_ns").get<double>());
  for (const auto& row : report.at("top5_self")) {
    const auto symbol = row[0].get<std::string>();
    EXPECT_EQ(costs[symbol.substr(0, symbol.find('@'))].exclusive, row[1].get<double>() * corpus_period_ns)
        << symbol;
  }
  return costs;
}

void expect_inclusive_samples(std::map<std::string, Cost> costs, const nlohmann::json& own,
                              double per_sample) {
  for (const auto& region : own.at("inclusive_samples").items())
    EXPECT_EQ(costs[region.key()].inclusive, region.value().get<double>() * per_sample) << region.key();
}

TEST(PerfCorpus, TwoRanksAgreeWithPerfReportAndTheirSwitchRecords) {
  SKIP_WITHOUT_CORPUS();
  const Trial trial = perf_corpus_trial("mpi-2ranks-dwarf");
  for (const int rank : {0, 1}) {
    const auto expected = perf_expectations("mpi-2ranks-dwarf/rank-" + std::to_string(rank) + ".perf.txt.gz");
    expect_inclusive_samples(expect_as_perf_reports(trial, expected.at("perf_report")), expected.at("own"),
                             corpus_period_ns);
    for (const auto& thread : expected.at("own").at("threads").items()) {
      const ThreadIndex index = thread_with_tid(trial, thread.key());
      auto costs = costs_of(trial, 0, index);
      EXPECT_EQ(trial.threads[index].rank, rank);
      EXPECT_NEAR(costs["<blocked>"].exclusive / 1e9, thread.value().value("blocked_s", 0.0), 1e-6);
      EXPECT_NEAR(costs["<preempted>"].exclusive / 1e9, thread.value().value("preempted_s", 0.0), 1e-6);
      if (trial.threads[index].thread != 0) continue;
      for (const char* wait : {"<blocked>", "<preempted>", "<not running>"}) costs.erase(wait);
      EXPECT_NEAR(total_of(costs) / 1e9, expected.at("program").at("main_thread_cpu_s").get<double>(), 0.01);
    }
  }
}

TEST(PerfCorpus, WholeJobsAgreeWithPerfReport) {
  SKIP_WITHOUT_CORPUS();
  for (const std::string name : {"whole-job-fp-kernel.perf.txt", "whole-job-flat.perf.txt"}) {
    const Trial trial = perf_corpus_trial(name);
    const auto expected = perf_expectations(name);
    const auto costs = expect_as_perf_reports(trial, expected.at("perf_report"));
    if (expected.contains("own")) expect_inclusive_samples(costs, expected.at("own"), corpus_period_ns);
    EXPECT_EQ(trial.call_tree, expected.contains("own") ? CallTree::complete : CallTree::none);
    EXPECT_THAT(notes_of(trial), HasSubstr("whole job without process ids"));
  }
}

TEST(PerfCorpus, OtherPrintoutsOfOneRecordingAgree) {
  SKIP_WITHOUT_CORPUS();
  const auto own = perf_expectations("mpi-2ranks-dwarf/rank-0.perf.txt.gz").at("own");
  auto folded = costs_of(perf_corpus_trial("rank-0.folded"));
  EXPECT_EQ(total_of(folded), own.at("samples").get<double>());
  EXPECT_EQ(folded["<unknown>"].exclusive, own.at("unknown_leaves").get<double>());
  expect_inclusive_samples(folded, own, 1);

  auto inlined = costs_of(perf_corpus_trial("rank-0-dwarf-inline.perf.txt.gz"));
  EXPECT_EQ(total_of(inlined), total_of(folded) * corpus_period_ns);
  for (const char* region : {"main", "descend", "smooth", "exchange"})
    EXPECT_EQ(inlined[region].inclusive, folded[region].inclusive * corpus_period_ns) << region;
}

}  // namespace
}  // namespace perfvault::testing
