#include "tests/benchmark/benchmark.hpp"

namespace perfvault::benchmark {
namespace {

void gpu_use_of_merged_trace(Bench& bench) {
  if (!testing::has_corpus()) return Bench::skip("it needs PERFVAULT_CORPUS");
  const std::string trace = testing::corpus_path("gpu/kineto-4ranks-merged.json.gz");
  // The peer took 9.2 s on a machine where `gzip -dc` took 0.40 s.
  const Reference peer = stated("Holistic Trace Analysis", 9.2 / 0.40 * bench.gunzip(trace).wall_s);
  const double import_s = bench.import({trace}).wall_s;
  const double gpu_s = bench.perfvault({"gpu", "@1"}).wall_s;
  bench.report("import a Kineto trace, and gpu", seconds(import_s + gpu_s), peer, {.times = 0.1});
  bench.report("gpu alone", seconds(gpu_s));
  bench.report("gpu --by idle", seconds(bench.perfvault({"gpu", "@1", "--by", "idle"}).wall_s));
}

const Case gpu_use_case("gpu-use", gpu_use_of_merged_trace);

}  // namespace
}  // namespace perfvault::benchmark
