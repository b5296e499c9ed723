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
#include "tests/benchmark/archive.hpp"
#include "tests/benchmark/benchmark.hpp"

namespace perfvault::benchmark {

Trial model_run() {
  if (testing::has_corpus()) return read_source(recognise(testing::corpus_path("tau/gromacs/8.ppk")));
  return simulation::simulate({.small_routines = 600, .counters = false});
}

namespace {

constexpr int archived_trials = 10'000;
constexpr int trials_between_steps = 2'500;

std::int64_t start_of_run(int run) { return 1'700'000'000'000'000 + std::int64_t{run} * 3'600'000'000; }

/// Hourly runs with noise, in which one region takes longer after each step. The tags `size` and `side` take
/// turns, and do not matter.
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
    packed.tags = {{"commit", fmt::format("{:07x}", simulation::mix(seed) >> 36)},
                   {"size", std::to_string(10 + run % 10 * 10)},
                   {"side", run / 10 % 2 == 0 ? "a" : "b"}};
    TrialInfo& info = packed.info;
    info.application = "archive";
    info.experiment = "hourly";
    info.name = info.content_hash;
    info.started_at = info.imported_at = iso_date(start_of_run(run));
    info.date_source = "given";
    add_trial(store, std::move(packed));
  }
}

std::string archive_kind() { return testing::has_corpus() ? "gromacs" : "simulated"; }
std::string stepping_region() { return testing::has_corpus() ? "do_nonbonded" : "apply_stencil"; }

}  // namespace

void copy_archive(const Bench& bench) {
  const std::string archive =
      bench.input(fmt::format("tagged-archive-{}.db", archive_kind()),
                  [](const std::string& path) { write_archive(path, stepping_region()); });
  std::filesystem::copy_file(archive, bench.vault().store(),
                             std::filesystem::copy_options::overwrite_existing);
}

namespace {

void archive(Bench& bench) {
  const std::string file =
      testing::has_corpus()
          ? testing::corpus_path("tau/gromacs/8.ppk")
          : bench.input("wide-8.ppk", [](const std::string& path) { tau::write_ppk(model_run(), path); });
  const Reference first{"into an empty store", bench.import({file}).wall_s};
  copy_archive(bench);
  // Each under a name of its own, or it would be skipped. The first is not timed: it also syncs the copy.
  int imports = 0;
  const auto rename_last = [&] {
    bench.vault().output({"rename", "extra/new", "--experiment", std::to_string(++imports)});
  };
  const std::vector<std::string> import{"import", file, "--app", "extra", "--experiment", "new"};
  bench.vault().output(import);
  const Reference one_more{"one more import", bench.time(bench.vault().launch(import), rename_last).wall_s};

  bench.report(fmt::format("import beside 10,000 {} trials", archive_kind()), seconds(one_more.value), first,
               {.times = 1.5});
  bench.report("list", seconds(bench.perfvault({"list"}).wall_s), one_more, {.times = 10});
  bench.report("history of one region",
               seconds(bench.perfvault({"history", "archive", "--event", stepping_region()}).wall_s),
               one_more, {.times = 10});
  bench.report("changes", seconds(bench.perfvault({"changes", "archive"}).wall_s), one_more, {.times = 50});
  bench.report("their store", megabytes_of(bench.vault().store()));
}

void experiments(Bench& bench) {
  copy_archive(bench);
  const auto with = [&](std::vector<std::string> command, const std::vector<std::string>& more = {}) {
    command.insert(command.end(), more.begin(), more.end());
    return bench.perfvault(std::move(command));
  };
  const std::vector<std::string> compare{"compare", "archive", "archive", "--a-tag",
                                         "side=a",  "--b-tag", "side=b"};
  const std::vector<std::string> model{"model", "archive", "--over", "size"};
  const std::vector<std::string> first_tenth{"--until", iso_date(start_of_run(archived_trials / 10 - 1))};

  const Reference history{"history", with({"history", "archive"}).wall_s};
  bench.report("sweep of 10,000 trials", seconds(with({"sweep", "archive", "--over", "size"}).wall_s),
               history, {.times = 2});
  bench.report("compare --pair-by", seconds(with(compare, {"--pair-by", "size"}).wall_s), history,
               {.times = 2});
  const Timing compared = with(compare);
  bench.report("compare, by region", seconds(compared.wall_s));
  bench.report("compare: peak memory", mebibytes(compared.peak_mib),
               {"1,000 trials", with(compare, first_tenth).peak_mib}, {.times = 1.25});
  bench.report("model of the run and its regions", seconds(with(model).wall_s),
               {"1,000 trials", with(model, first_tenth).wall_s}, {.times = 12});
}

const Case archive_case("archive", archive);
const Case experiments_case("experiments", experiments);

}  // namespace
}  // namespace perfvault::benchmark
