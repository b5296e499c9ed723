#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "examples/simulate/noise.hpp"
#include "examples/simulate/simulation.hpp"
#include "importers/registry.hpp"
#include "importers/tau/tau.hpp"
#include "schema/base/dates.hpp"
#include "schema/store/query.hpp"
#include "schema/store/trial_writer.hpp"
#include "tests/benchmark/benchmark.hpp"

namespace perfvault::benchmark {
namespace {

constexpr int archived_trials = 10'000;
constexpr int trials_between_steps = 2'500;

/// As wide as the 8-rank GROMACS profile: about 600 regions, and one metric.
Trial model_run() {
  if (testing::has_corpus()) return read_source(recognise(testing::corpus_path("tau/gromacs/8.ppk")));
  return simulation::simulate({.small_routines = 600, .counters = false});
}

/// Hourly runs with noise, in which one region takes longer after each step.
void write_archive(const std::string& path, std::string_view region) {
  const Trial model = model_run();
  Store store({path}, Access::create);
  Query(store.read([](StoreReader& reader) { return reader.connection(); }), "PRAGMA synchronous = OFF")
      .run();
  for (int run = 0; run < archived_trials; ++run) {
    const auto seed = static_cast<std::uint64_t>(run);
    const int steps = run / trials_between_steps;
    Trial trial = simulation::tile(model, 8, 0.03, seed);
    for (auto& [event, column] : trial.metrics[0].cells) {
      const double factor = simulation::jitter(0.015, seed, 0, 0) *
                            (trial.events[event].short_name == region ? 1 + 0.3 * steps : 1);
      for (auto* values : {&column.exclusive, &column.inclusive}) {
        for (double& value : *values) value = std::round(value * factor);
      }
    }
    trial.content_hash = std::to_string(run);
    PackedTrial packed = pack(std::move(trial));
    packed.tags = {{"commit", fmt::format("{:07x}", simulation::mix(seed) >> 36)}};
    TrialInfo& info = packed.info;
    info.application = "archive";
    info.experiment = "hourly";
    info.name = info.content_hash;
    info.started_at = info.imported_at = iso_date(1'700'000'000'000'000 + std::int64_t{run} * 3'600'000'000);
    info.date_source = "given";
    add_trial(store, std::move(packed));
  }
}

void archive(Bench& bench) {
  const std::string kind = testing::has_corpus() ? "gromacs" : "simulated";
  const std::string region = testing::has_corpus() ? "do_nonbonded" : "apply_stencil";
  const std::string file =
      testing::has_corpus()
          ? testing::corpus_path("tau/gromacs/8.ppk")
          : bench.input("wide-8.ppk", [](const std::string& path) { tau::write_ppk(model_run(), path); });
  const std::string archive = bench.input(fmt::format("archive-{}.db", kind),
                                          [&](const std::string& path) { write_archive(path, region); });

  const Reference first{"into an empty store", bench.import({file}).wall_s};
  std::filesystem::copy_file(archive, bench.vault().store(),
                             std::filesystem::copy_options::overwrite_existing);
  // Each under a name of its own, or it would be skipped. The first is not timed: it also syncs the copy.
  int imports = 0;
  const auto rename_last = [&] {
    bench.vault().output({"rename", "extra/new", "--experiment", std::to_string(++imports)});
  };
  const std::vector<std::string> import{"import", file, "--app", "extra", "--experiment", "new"};
  bench.vault().output(import);
  const Reference one_more{"one more import", bench.time(bench.vault().launch(import), rename_last).wall_s};

  bench.report(fmt::format("import beside 10,000 {} trials", kind), seconds(one_more.value), first,
               {.times = 1.5});
  bench.report("list", seconds(bench.perfvault({"list"}).wall_s), one_more, {.times = 10});
  bench.report("history of one region",
               seconds(bench.perfvault({"history", "archive", "--event", region}).wall_s), one_more,
               {.times = 10});
  bench.report("changes", seconds(bench.perfvault({"changes", "archive"}).wall_s), one_more, {.times = 50});
  bench.report("their store", megabytes_of(bench.vault().store()));
}

const Case archive_case("archive", archive);

}  // namespace
}  // namespace perfvault::benchmark
