#include <gtest/gtest.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "tests/importers/tau/reading.hpp"

namespace perfvault::tau::testing {
namespace {

Trial read_corpus(const std::string& name) { return read(corpus_path("tau/" + name)); }
nlohmann::json expected_inputs() {
  return nlohmann::json::parse(read_file(corpus_path("tau/expected.json")))["inputs"];
}

void expect_metric(const Trial& trial, const MetricValues& values, const nlohmann::json& expected) {
  std::size_t cells = 0;
  double total = 0;
  std::pair<double, std::string> top;
  std::vector<double> sums(trial.threads.size());
  std::vector<double> roots(trial.threads.size());
  for (const auto& [index, column] : values.cells) {
    const Event& event = trial.events[index];
    if (event.kind == EventKind::path || event.name.find("=>") != std::string::npos) continue;
    const double sum = std::accumulate(column.exclusive.begin(), column.exclusive.end(), 0.0);
    cells += column.size();
    total += sum;
    top = std::max(top, {sum, event.name});
    for (std::size_t i = 0; event.kind == EventKind::region && i < column.size(); ++i) {
      sums[column.threads[i]] += column.exclusive[i];
      roots[column.threads[i]] = std::max(roots[column.threads[i]], column.inclusive[i]);
    }
  }
  EXPECT_EQ(cells, expected["flat_cells"].get<std::size_t>());
  EXPECT_DOUBLE_EQ(total, expected["flat_exclusive_sum"].get<double>());
  EXPECT_EQ(top.second, expected["top_event"].get<std::string>());
  EXPECT_DOUBLE_EQ(top.first, expected["top_exclusive_sum"].get<double>());
  for (std::size_t thread = 0; thread < sums.size(); ++thread)
    EXPECT_NEAR(sums[thread], roots[thread], 1e-9 * roots[thread]);
}

TEST(TauCorpus, AgreesWithTausOwnReaders) {
  SKIP_WITHOUT_CORPUS();
  const nlohmann::json inputs = expected_inputs();
  for (const auto& input : inputs.items()) {
    SCOPED_TRACE(input.key());
    const Trial trial = read_corpus(input.key());
    const nlohmann::json& expected = input.value();
    EXPECT_EQ(trial.threads.size(), expected["threads"].get<std::size_t>());
    EXPECT_EQ(trial.counters.size(), expected["counters"].get<std::size_t>());
    EXPECT_EQ(trial.metrics.size(), expected["metrics"].size());
    for (const MetricValues& values : trial.metrics)
      expect_metric(trial, values, expected["metrics"].at(values.metric.name));
    for (const Note& note : trial.notes)
      EXPECT_TRUE(note.severity == Severity::info || note.message.starts_with("TAU throttled"))
          << note.message;
    EXPECT_TRUE(trial.started_us);
    EXPECT_TRUE(
        std::ranges::none_of(trial.threads, [](const Thread& thread) { return thread.host.empty(); }));
  }
}

TEST(TauCorpus, TextEqualsThePpkItCameFrom) {
  SKIP_WITHOUT_CORPUS();
  EXPECT_EQ(values_of(read_corpus("text/xgc-multi")), values_of(read_corpus("ppk/xgc-nosamples.ppk")));
}

TEST(TauCorpus, TellsChainsFromPhases) {
  SKIP_WITHOUT_CORPUS();
  EXPECT_EQ(read_corpus("ppk/phases.ppk").call_tree, CallTree::phases);
  EXPECT_EQ(read_corpus("ppk/wrf-callpath.ppk").call_tree, CallTree::chains);
  EXPECT_EQ(read_corpus("ppk/matmult.ppk").call_tree, CallTree::none);
}

TEST(TauCorpus, SurvivesBeingWrittenAsPpk) {
  SKIP_WITHOUT_CORPUS();
  for (const char* name :
       {"gromacs/4.ppk", "ppk/matmult.ppk", "ppk/phases.ppk", "text/xmain", "xml/mpas-tauprofile.xml"}) {
    const Trial trial = read_corpus(name);
    const Trial back = read_bytes(tau_ppk(trial));
    EXPECT_EQ(values_of(back), values_of(trial)) << name;
    EXPECT_EQ(metadata_of(back), metadata_of(trial)) << name;
    EXPECT_EQ(back.call_tree, trial.call_tree) << name;
  }
}

}  // namespace
}  // namespace perfvault::tau::testing
