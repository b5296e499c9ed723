#include "tests/benchmark/benchmark.hpp"

namespace perfvault::benchmark {
namespace {

void large_run(Bench& bench) {
  const Reference import{"importing them", bench.import({large_ppk(bench)}).wall_s};
  const Timing groups = bench.perfvault({"groups", "@1"});
  bench.report("group 16,384 ranks", seconds(groups.wall_s), import, {.times = 2});
  bench.report("its peak memory", mebibytes(groups.peak_mib));
  bench.report("diagnose them", seconds(bench.perfvault({"diagnose", "@1"}).wall_s), import);
}

const Case large_case("diagnosis-large", large_run);

}  // namespace
}  // namespace perfvault::benchmark
