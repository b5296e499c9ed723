#include <fmt/core.h>

#include "tests/benchmark/benchmark.hpp"
#include "tests/support/paje_samples.hpp"

namespace perfvault::benchmark {
namespace {

std::string simulated_trace(const Bench& bench, int tasks) {
  return bench.input(fmt::format("starpu-{}.trace", tasks), [&](const std::string& path) {
    testing::write_file(path, testing::simulated_starpu_trace(8, tasks / 8));
  });
}

/// PajeNG wants a file in time order: what has no time, and the creation of containers, stay in front.
void measure_pj_dump(Bench& bench, const std::string& trace, const Timing& import) {
  if (testing::run({.command = {"pj_dump", "--version"}}).status == 127)
    return Bench::skip("pj_dump is not installed");
  const std::string sorted = bench.input("starpu14-cholesky-90-sorted.trace", [&](const std::string& path) {
    testing::run(
        {.command = {"sh", "-c",
                     "untimed='^(%|[1-7][[:space:]]|[[:space:]]*$)'; gzip -dc \"$0\" | grep -E \"$untimed\"; "
                     "gzip -dc \"$0\" | grep -Ev \"$untimed\" | LC_ALL=C sort -s -n -k2,2",
                     trace},
         .output_file = path});
  });
  const Timing peer = bench.time({.command = {"pj_dump", "-q", sorted}});
  bench.report("import, beside PajeNG", seconds(import.wall_s), {"pj_dump -q, sorted first", peer.wall_s});
  bench.report("its peak memory", mebibytes(import.peak_mib), {"pj_dump -q", peer.peak_mib});
}

void cholesky(Bench& bench) {
  if (!testing::has_corpus()) return Bench::skip("set PERFVAULT_CORPUS");
  const std::string trace = testing::corpus_path("paje/starpu14-cholesky-90.trace.gz");
  const Timing import = bench.import({trace});
  bench.report("import 125,580 tasks", seconds(import.wall_s), {"gzip -dc", bench.gunzip(trace).wall_s},
               {.times = 1});
  bench.report("its peak memory", mebibytes(import.peak_mib), {}, {.plus = 200});
  bench.report("its store", megabytes_of(bench.vault().store()),
               {"the gzipped trace", megabytes_of(trace).value});
  measure_pj_dump(bench, trace, import);
}

void paje_growth(Bench& bench) {
  const auto nested = [&](int depth) {
    return bench.input(fmt::format("nested-{}.trace", depth), [&](const std::string& path) {
      testing::write_file(path, testing::nested_paje_trace(depth));
    });
  };
  bench.report_growth("1,280,000 simulated tasks", simulated_trace(bench, 128'000),
                      simulated_trace(bench, 1'280'000));
  bench.report_growth("a stack 100,000 deep", nested(10'000), nested(100'000));
}

const Case cholesky_case("paje-import", cholesky);
const Case paje_growth_case("paje-growth", paje_growth);

}  // namespace
}  // namespace perfvault::benchmark
