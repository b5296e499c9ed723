#include <fmt/core.h>

#include <filesystem>

#include "examples/simulate/simulation.hpp"
#include "schema/base/dates.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/store/trial_writer.hpp"
#include "tests/benchmark/benchmark.hpp"

namespace perfvault::benchmark {
namespace {

testing::Launch in_python_environment(std::vector<std::string> command) {
  // In the build folder, Python would take the extension for the package.
  command.insert(command.begin(),
                 {"env", "PYTHONSAFEPATH=1", "PERFVAULT_PROGRAM=" + testing::build_path("perfvault"),
                  "PERFVAULT_EXTENSION=" + testing::build_path("perfvault.so"),
                  testing::source_path("scripts/python-env")});
  return {.command = std::move(command)};
}

testing::Launch lake_command(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"python", "-m", "perfvault.lake"});
  return in_python_environment(std::move(arguments));
}

bool can_run_the_lake() {
  if (testing::run(in_python_environment({"true"})).status == 0) return true;
  Bench::skip("scripts/python-env could not make the Python environment");
  return false;
}

std::string lake_output(std::vector<std::string> arguments) {
  const testing::Outcome outcome = testing::run(lake_command(std::move(arguments)));
  if (outcome.status != 0) throw Error(outcome.err);
  return outcome.out;
}

/// A store of runs that start 5 minutes apart from 2025 on, and that take turns among the applications.
std::string centre_store(const Bench& bench, std::string_view kind, int runs, int applications,
                         const std::function<Trial(std::uint64_t seed)>& make) {
  return bench.input(fmt::format("centre-{}-{}.db", kind, runs), [&](const std::string& path) {
    Store store({path}, Access::create);
    std::vector<PackedTrial> waiting;
    for (int run = 0; run < runs; ++run) {
      Trial trial = make(static_cast<std::uint64_t>(run));
      trial.content_hash = std::to_string(run);
      TrialInfo& info = waiting.emplace_back(pack(std::move(trial))).info;
      info.application = fmt::format("app{}", run % applications);
      info.experiment = "jobs";
      info.name = info.content_hash;
      info.started_at = info.imported_at = iso_date(1'735'689'600'000'000 + std::int64_t{run} * 300'000'000);
      info.date_source = "given";
      if (waiting.size() < 500 && run + 1 < runs) continue;
      add_trials(store, waiting);
      waiting.clear();
    }
  });
}

Timing publish_anew(const Bench& bench, const std::string& store, const std::string& lake) {
  return bench.time(lake_command({"publish", store, lake}), [&] { std::filesystem::remove_all(lake); });
}

double measurement_rows(const std::string& lake) {
  const std::string csv =
      lake_output({"query", lake, "SELECT count(*) AS n FROM measurement", "--format", "csv"});
  return std::stod(csv.substr(csv.find('\n') + 1));
}

void lake_publishing(Bench& bench) {
  if (!can_run_the_lake()) return;
  const auto store_of = [&](int runs) {
    std::optional<Trial> model;  // read in the input's own process
    return centre_store(bench, testing::has_corpus() ? "gromacs" : "wide", runs, 1, [&](std::uint64_t seed) {
      if (!model) model = model_run();
      return simulation::tile(*model, 8, 0.03, seed);
    });
  };
  const std::string lake = bench.vault().path("lake"), store = store_of(5000);
  const Timing tenth = publish_anew(bench, store_of(500), lake);
  const Timing all = publish_anew(bench, store, lake);
  const double rows = measurement_rows(lake);
  bench.report(fmt::format("publish 5,000 runs, {:.1f} million rows", rows / 1e6), seconds(all.wall_s),
               {"500,000 rows a second", rows / 500'000}, {.times = 1});
  bench.report("its peak memory", mebibytes(all.peak_mib), {"a tenth of them", tenth.peak_mib},
               {.times = 1.25});
  bench.report("the lake", megabytes_of(lake), {"their store", megabytes_of(store).value}, {.times = 1});
  bench.report("publish again, with nothing new",
               seconds(bench.time(lake_command({"publish", store, lake})).wall_s));
  for (const char* question : {"imbalance", "hottest", "changes"})
    bench.report(question, seconds(bench.time(lake_command({question, lake, "--format", "csv"})).wall_s));
}

/// Empties all other files, so that reading any of them fails. Gives how many are left.
int keep_only(const std::string& lake, const std::string& partition) {
  int kept = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(lake)) {
    if (entry.path().extension() != ".parquet") continue;
    if (entry.path().parent_path().string().ends_with(partition)) {
      ++kept;
    } else {
      std::filesystem::resize_file(entry.path(), 0);
    }
  }
  return kept;
}

void lake_of_many_runs(Bench& bench) {
  if (!can_run_the_lake()) return;
  const auto store_of = [&](int runs) {
    return centre_store(bench, "small", runs, 10, [](std::uint64_t seed) {
      return simulation::simulate({.seed = seed, .counters = false});
    });
  };
  const std::string small = bench.vault().path("small"), lake = bench.vault().path("lake");
  const std::string store = store_of(100'000);
  const Timing tenth = publish_anew(bench, store_of(10'000), small);
  const Timing all = publish_anew(bench, store, lake);
  constexpr Target linear{.times = 12};
  bench.report(fmt::format("publish 100,000 runs, {:.1f} million rows", measurement_rows(lake) / 1e6),
               seconds(all.wall_s), {"10,000 runs", tenth.wall_s}, linear);
  bench.report("its peak memory", mebibytes(all.peak_mib), {"10,000 runs", tenth.peak_mib}, {.times = 1.25});
  bench.report("the lake", megabytes_of(lake), {"their store", megabytes_of(store).value}, {.times = 1});

  const auto imbalance_of = [&](const std::string& path) {
    return bench.time(lake_command({"imbalance", path, "--format", "csv"}));
  };
  const Timing few = imbalance_of(small), many = imbalance_of(lake);
  bench.report("imbalance of all", seconds(many.wall_s), {"10,000 runs", few.wall_s}, linear);
  bench.report("its peak memory", mebibytes(many.peak_mib), {"10,000 runs", few.peak_mib});

  const std::vector<std::string> month{"imbalance",  lake,      "--app",      "app3",     "--since",
                                       "2025-06-01", "--until", "2025-06-30", "--format", "csv"};
  bench.report("imbalance of one application's month", seconds(bench.time(lake_command(month)).wall_s));
  const std::string expected = lake_output(month);
  const int kept = keep_only(lake, "application=app3/month=2025-06");
  if (lake_output(month) != expected) throw Error("a month's answer depends on the files of others");
  fmt::print("  met: its answer is the same with all but its own {} files emptied\n", kept);
}

const Case lake_publishing_case("lake-publish", lake_publishing);
const Case lake_of_many_runs_case("lake-many-runs", lake_of_many_runs);

}  // namespace
}  // namespace perfvault::benchmark
