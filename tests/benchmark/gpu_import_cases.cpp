#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "schema/base/text.hpp"
#include "tests/benchmark/benchmark.hpp"
#include "tests/support/gpu_traces.hpp"

namespace perfvault::benchmark {
namespace {

void merged_kineto_trace(Bench& bench) {
  if (!testing::has_corpus()) return Bench::skip("set PERFVAULT_CORPUS");
  const std::string trace = testing::corpus_path("gpu/kineto-4ranks-merged.json.gz");
  const Timing import = bench.import({trace}), floor = bench.gunzip(trace);
  bench.report("import 161,676 events", seconds(import.wall_s), {"gzip -dc", floor.wall_s}, {.times = 1.5});
  bench.report("its CPU time", seconds(import.cpu_s), {"gzip -dc", floor.cpu_s});
  bench.report("its peak memory", mebibytes(import.peak_mib));
}

void large_json_trace(Bench& bench) {
  const char* setting = std::getenv("PERFVAULT_BENCHMARK_JSON_MB");
  const auto megabytes = static_cast<std::uint64_t>(std::clamp<std::int64_t>(
      parse_integer(setting != nullptr ? setting : "").value_or(5000), 1, 1'000'000));
  const std::string trace = bench.input(
      fmt::format("kineto-{}mb.json", megabytes),
      [&](const std::string& path) { testing::write_large_kineto_trace(path, megabytes * 1'000'000); });
  // Once is enough to see the memory.
  const testing::Outcome import = bench.vault().run({"import", trace});
  if (import.status != 0) throw std::runtime_error(import.err);
  bench.report(fmt::format("import {} MB of simulated JSON, once", megabytes), seconds(import.wall_s));
  bench.report("its peak memory", mebibytes(import.peak_mib), {}, {.plus = 1024});
}

const Case merged_kineto_case("kineto-import", merged_kineto_trace);
const Case large_json_case("kineto-large", large_json_trace);

}  // namespace
}  // namespace perfvault::benchmark
