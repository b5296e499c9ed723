#include <fmt/core.h>

#include "tests/benchmark/benchmark.hpp"
#include "tests/support/hpctoolkit_run.hpp"

namespace perfvault::benchmark {
namespace {

using testing::Files;
using testing::HpcRun;

struct Generation {
  std::string_view name;
  Files (*files)(const HpcRun&);
};

constexpr Generation generations[] = {
    {"v4", [](const HpcRun& run) { return testing::v4_files(run); }},
    {"legacy", [](const HpcRun& run) { return testing::legacy_files(run); }}};

void report_store(Bench& bench, const std::string& source) {
  bench.report("its store", megabytes_of(bench.vault().store()), {"the database", megabytes_of(source).value},
               {.times = 0.5});
}

void real_databases(Bench& bench) {
  if (!testing::has_corpus()) return Bench::skip("set PERFVAULT_CORPUS");
  const std::string v4 = testing::corpus_path("hpctoolkit/v4-issue-233");
  const Timing import = bench.import({v4});
  bench.report("import v4-issue-233", seconds(import.wall_s), stated("Pipit", 3.1), {.times = 1. / 20});
  bench.report("its peak memory", mebibytes(import.peak_mib), stated("Pipit", 331), {.plus = 150});
  report_store(bench, v4);
  bench.report("tree", seconds(bench.perfvault({"tree", "@1"}).wall_s));
  bench.report("threads", seconds(bench.perfvault({"threads", "@1", "main"}).wall_s));

  const std::string legacy = testing::corpus_path("hpctoolkit/legacy-smg2000-32");
  bench.report("import legacy-smg2000-32", seconds(bench.import({legacy}).wall_s),
               {"cat", bench.cat({legacy}).wall_s});
  report_store(bench, legacy);
}

void large_trace(Bench& bench) {
  constexpr testing::RunShape shape{.threads = 1024, .functions = 200, .records = 97'657};
  const std::string folder = bench.input(
      "hpctoolkit-100m", [&](const std::string& path) { testing::write_v4_database(path, shape); });
  const Timing import = bench.import({folder});
  bench.report("import 100 million records", seconds(import.wall_s), {"cat", bench.cat({folder}).wall_s},
               {.plus = 5});
  bench.report("its peak memory", mebibytes(import.peak_mib), {}, {.plus = 500});
  report_store(bench, folder);
}

/// Imports a run and one of ten times its size, which stays in the store.
void report_growth(Bench& bench, const Generation& generation, std::string_view what,
                   HpcRun (*run)(std::size_t times)) {
  const auto import = [&](std::size_t times) {
    return bench.import({bench.input(
        fmt::format("hpctoolkit-{}-{}-{}x", generation.name, what, times),
        [&](const std::string& path) { testing::write_files(path, generation.files(run(times))); })});
  };
  const Timing usual = import(1);
  const Timing large = import(10);
  bench.report(fmt::format("{}: ten times the {}", generation.name, what), seconds(large.wall_s),
               {"a tenth", usual.wall_s}, {.times = 12});
  bench.report("its peak memory", mebibytes(large.peak_mib), {"a tenth", usual.peak_mib}, {.times = 10});
}

void growth(Bench& bench) {
  for (const Generation& generation : generations) {
    report_growth(bench, generation, "threads", [](std::size_t times) {
      return testing::random_run({.threads = 64 * times, .functions = 2000, .records = 1000});
    });
    report_growth(bench, generation, "contexts", [](std::size_t times) {
      return testing::random_run({.threads = 64, .functions = 2000 * times, .records = 1000});
    });
    report_growth(bench, generation, "depth",
                  [](std::size_t times) { return testing::deep_run(10'000 * times, 1000); });
    bench.report("tree of 100,000 levels",
                 seconds(bench.perfvault({"tree", "@1", "--format", "csv"}).wall_s));
  }
}

const Case real_case("hpctoolkit-real", real_databases);
const Case trace_case("hpctoolkit-trace-import", large_trace);
const Case growth_case("hpctoolkit-growth", growth);

}  // namespace
}  // namespace perfvault::benchmark
