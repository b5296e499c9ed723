// Real files, against values that Caliper's own reader, Hatchet, Thicket and separate arithmetic gave.
#include <nlohmann/json.hpp>
#include <set>

#include "schema/rules/activity.hpp"
#include "tests/formats/reading.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

using Expected = nlohmann::json;
constexpr double within_s = 1e-4;

Expected expected_inputs() {
  return Expected::parse(read_file(corpus_path("caliper/expected.json")))["inputs"];
}

class CaliperSample {
 public:
  explicit CaliperSample(const std::string& name)
      : trial(read_source(recognise(corpus_path("caliper/" + name)), {})) {}

  double seconds(double stored, std::size_t metric = 0) const {
    return stored / trial.metrics.at(metric).metric.stored_per_unit;
  }

  double mpi_seconds() const {
    double sum = 0;
    for (const auto& [name, cost] : regions) sum += name.starts_with("MPI_") ? cost.exclusive : 0;
    return seconds(sum);
  }

  std::string metadata(const std::string& key) const {
    const auto found = std::ranges::find(trial.metadata, key, &Metadata::key);
    return found == trial.metadata.end() ? "(absent)" : found->value;
  }

  const RankSpread& spread(const std::string& path) const {
    for (const auto& [event, found] : trial.metrics[0].spreads) {
      if (trial.events[event].kind == EventKind::path && path_name(trial.events, event) == path) return found;
    }
    throw Error("no spread of " + path);
  }

  void expect_largest(const Expected& largest, std::size_t metric = 0) const {
    std::multimap<double, std::string, std::greater<>> ranked;
    for (const auto& [name, cost] : costs_of(trial, metric)) {
      if (name != outside) ranked.emplace(cost.exclusive, name);
    }
    auto found = ranked.begin();
    for (const Expected& one : largest) {
      EXPECT_EQ(found->second, one[0].get<std::string>());
      EXPECT_NEAR(seconds(found++->first, metric), one[1].get<double>(), within_s);
    }
  }

  void expect_totals(const Expected& totals, std::size_t metric) const {
    for (ThreadIndex rank = 0; rank < totals.size(); ++rank)
      EXPECT_NEAR(seconds(total_of(costs_of(trial, metric, rank)), metric), totals[rank].get<double>(),
                  within_s);
  }

  void expect_own(const Expected& own) const {
    const std::size_t has_outside = regions.count(outside);
    EXPECT_EQ(paths.size() - has_outside, own["paths"].get<std::size_t>());
    EXPECT_EQ(regions.size() - has_outside, own["regions"].get<std::size_t>());
    EXPECT_NEAR(seconds(total_of(regions)), own["total_s"].get<double>(), within_s);
    EXPECT_NEAR(has_outside > 0 ? seconds(regions.at(outside).exclusive) : 0,
                own["outside_regions_s"].get<double>(), within_s);
    EXPECT_NEAR(mpi_seconds(), own.value("mpi_s", mpi_seconds()), within_s);
    expect_largest(own["top5_exclusive"]);
    const auto ranks = own["ranks"].get<std::int64_t>();
    if (own["per_rank"].get<bool>()) {
      EXPECT_EQ(std::ssize(trial.threads), ranks);
      expect_totals(own["rank_totals_s"], 0);
      return expect_extras(own);
    }
    EXPECT_TRUE(trial.threads.empty());
    EXPECT_EQ(trial.ranks, ranks);
    int on_fewer = 0;
    for (const auto& [name, cost] : paths) {
      EXPECT_GE(cost.exclusive, 0);
      on_fewer += 10 * spread(name).ranks.value_or(0) < 9 * ranks ? 1 : 0;
    }
    EXPECT_EQ(on_fewer, own["paths_on_fewer_ranks"].get<int>());
    const auto left_out = own["records_left_out"].get<int>();
    EXPECT_EQ(
        notes_of(trial).find(std::to_string(left_out) + " records of a time series") != std::string::npos,
        left_out > 0);
  }

  void expect_extras(const Expected& own) const {
    double calls = 0, under_mpi = 0;
    for (const auto& [event, column] : trial.calls)
      calls += trial.events[event].kind == EventKind::region ? column.exclusive[0] : 0;
    EXPECT_EQ(calls, own.value("calls", 0.0));
    if (own.contains("top5_kernels")) {
      expect_totals(own["gpu_rank_totals_s"], 1);
      expect_largest(own["top5_kernels"], 1);
    }
    if (!own.contains("samples")) return;
    EXPECT_EQ(total_of(costs_of(trial, 1)), own["samples"].get<double>());
    const auto classes = classify_events(trial.events, {});
    for (const auto& [event, column] : trial.metrics[0].cells) {
      if (trial.events[event].kind != EventKind::path || classes[event].activity != Activity::communication)
        continue;
      for (const double value : column.exclusive) under_mpi += seconds(value);
    }
    EXPECT_NEAR(under_mpi, own["under_mpi_call_s"].get<double>(), within_s);
  }

  void expect_read(const Expected& reader) const {
    EXPECT_EQ(metadata("cali.caliper.version"), reader["caliper_version"].get<std::string>());
    EXPECT_EQ(trial.metadata.size(), reader["globals"].get<std::size_t>());
    for (const auto& item : reader["metadata"].items())
      EXPECT_EQ(metadata(item.key()), item.value().get<std::string>());
    if (!reader.contains("largest_root")) return;
    const Expected& root = reader["largest_root"];
    const auto name = root["name"].get<std::string>();
    EXPECT_NEAR(spread(name).inclusive.min, root["min_s"].get<double>(), within_s);
    EXPECT_NEAR(spread(name).inclusive.mean, root["avg_s"].get<double>(), within_s);
    EXPECT_NEAR(spread(name).inclusive.max, root["max_s"].get<double>(), within_s);
    EXPECT_NEAR(paths.at(name).inclusive, root["sum_s"].get<double>(), within_s);
  }

  /// Of other kinds of file, Hatchet keeps only a part.
  void expect_hatchet(const Expected& hatchet) const {
    if (hatchet["column"] != "Total time") return;
    double sum = 0;
    for (const auto& [name, cost] : paths) sum += name == outside ? 0 : cost.inclusive;
    EXPECT_NEAR(sum, hatchet["sum_s"].get<double>(), within_s);
    for (const Expected& one : hatchet["top5_by_name"])
      EXPECT_NEAR(regions.at(one[0].get<std::string>()).inclusive, one[1].get<double>(), within_s);
  }

  void expect_all(const Expected& file) const {
    expect_own(file["own"]);
    expect_hatchet(file["hatchet"]);
    if (file.contains("caliper_reader")) return expect_read(file["caliper_reader"]);
    EXPECT_EQ(trial.metadata.size(), file["own"]["globals"].get<std::size_t>());
  }

  void expect_of_sweep(const Expected& file) const {
    EXPECT_EQ(trial.ranks, file["ranks"].get<std::int64_t>());
    for (const char* key : {"problem_size", "threads"}) EXPECT_EQ(metadata(key), file[key].dump());
    EXPECT_EQ(trial.started_us, file["launchdate"].get<std::int64_t>() * 1'000'000);
    EXPECT_NEAR(spread("main").inclusive.mean, file["main_avg_s"].get<double>(), within_s);
    EXPECT_NEAR(trial.metrics[0].total_max, file["main_max_s"].get<double>(), within_s);
    EXPECT_NEAR(total_of(regions), file["total_s"].get<double>(), within_s);
    EXPECT_NEAR(mpi_seconds(), file["mpi_s"].get<double>(), within_s);
    expect_largest(Expected::array({file["top_exclusive"]}));
  }

  static constexpr const char* outside = "<outside regions>";
  const Trial trial;
  const std::map<std::string, Cost> regions = costs_of(trial);
  const std::map<std::string, Cost> paths = costs_of(trial, 0, {}, EventKind::path);
};

TEST(CaliperCorpus, SingleFiles) {
  SKIP_WITHOUT_CORPUS();
  const Expected inputs = expected_inputs();
  for (const auto& input : inputs.items()) {
    SCOPED_TRACE(input.key());
    if (!input.key().ends_with('/')) CaliperSample(input.key()).expect_all(input.value());
  }
}

TEST(CaliperCorpus, Studies) {
  SKIP_WITHOUT_CORPUS();
  const Expected inputs = expected_inputs();
  for (const std::string folder : {"lulesh-weak-spot/", "lulesh-sweep-spot/"}) {
    const Expected &files = inputs[folder]["files"], &thicket = inputs[folder]["thicket"];
    std::set<std::string> merged;
    double main_means = 0;
    for (const auto& file : files.items()) {
      SCOPED_TRACE(file.key());
      const CaliperSample sample(folder + file.key());
      file.value().contains("own") ? sample.expect_all(file.value()) : sample.expect_of_sweep(file.value());
      for (const auto& path : sample.paths) merged.insert(path.first);
      main_means += sample.spread("main").inclusive.mean;
    }
    merged.erase(CaliperSample::outside);
    EXPECT_EQ(files.size(), thicket["profiles"].get<std::size_t>());
    EXPECT_EQ(merged.size(), thicket["nodes"].get<std::size_t>());
    EXPECT_NEAR(main_means, thicket["sum_of_main_avg_s"].get<double>(), within_s);
  }
}

TEST(CaliperCorpus, TheSweepIsThreeWeakStudies) {
  SKIP_WITHOUT_CORPUS();
  const Vault vault;
  vault.output(
      {"import", "--app", "lulesh", "--experiment", "sweep", corpus_path("caliper/lulesh-sweep-spot")});
  const Expected files = expected_inputs()["lulesh-sweep-spot/"]["files"];
  const auto points = rows(vault, {"scaling", "lulesh/sweep", "--weak", "--group-by", "problem_size"});
  ASSERT_EQ(points.size(), 18U);
  for (const Row& point : points) {
    const Expected& file = files.at(point.text("trial") + ".cali");
    const double work =
        (file["total_s"].get<double>() - file["mpi_s"].get<double>()) / file["ranks"].get<double>();
    EXPECT_EQ(point.number("runs"), 5);
    EXPECT_NEAR(point.number("parallel_efficiency"), work / file["main_max_s"].get<double>(), 1e-3);
  }
  std::set<std::string> groups;
  for (const Row& finding : rows(vault, {"diagnose", "lulesh/sweep"})) {
    groups.insert(finding.text("group"));
    EXPECT_NE(finding.text("finding"), "slower-at-scale");
  }
  EXPECT_THAT(groups, ::testing::ElementsAre("problem_size=10", "problem_size=30", "problem_size=50"));
}

TEST(CaliperCorpus, RegionsWithoutMpiTimersAreNotCalledHealthy) {
  SKIP_WITHOUT_CORPUS();
  const Vault vault;
  vault.output({"import", corpus_path("caliper/lulesh-8ranks.json")});
  vault.output({"export", "@1", "--kind", "path", "-o", vault.path("copy.csv")});
  vault.output({"export", "@1", "-o", vault.path("copy.ppk")});
  vault.output({"import", vault.path("copy.csv"), vault.path("copy.ppk")});
  for (const char* trial : {"@1", "@2", "@3"}) {
    const Outcome diagnosis = vault.run({"diagnose", trial});
    EXPECT_THAT(diagnosis.out, ::testing::Not(::testing::HasSubstr("No waste"))) << trial;
    EXPECT_THAT(diagnosis.err, ::testing::HasSubstr("no communication between ranks was timed")) << trial;
  }
}

}  // namespace
}  // namespace perfvault::testing
