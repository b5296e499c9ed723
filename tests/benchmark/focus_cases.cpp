#include "tests/benchmark/benchmark.hpp"
#include "tests/support/paje_samples.hpp"

namespace perfvault::benchmark {
namespace {

/// A focus reads the profile's blocks, as an analysis by region does, where a whole run needs its statistics.
void within_a_region(Bench& bench) {
  bench.vault().output({"import", large_ppk(bench)});
  const Reference by_event{"imbalance --by event",
                           bench.perfvault({"imbalance", "@1", "--by", "event"}).wall_s};
  const Timing within = bench.perfvault({"scaling", "@1", "--within", "main"});
  bench.report("scaling --within, 16,384 ranks", seconds(within.wall_s), by_event);
  bench.report("its peak memory", mebibytes(within.peak_mib));
}

void within_a_window(Bench& bench) {
  for (const int tasks : {20'000, 200'000}) {
    bench.vault().output(
        {"import", bench.input("starpu-8-" + std::to_string(tasks) + ".trace", [&](const std::string& path) {
           testing::write_file(path, testing::simulated_starpu_trace(8, tasks));
         })});
  }
  const Reference tenth{"a tenth of the records",
                        bench.perfvault({"top", "@1", "--from", "8", "--to", "15"}).wall_s};
  bench.report("top of a third of a trace",
               seconds(bench.perfvault({"top", "@2", "--from", "80", "--to", "150"}).wall_s), tenth,
               {.times = 2});
}

const Case within_case("focus-within", within_a_region);
const Case window_case("focus-window", within_a_window);

}  // namespace
}  // namespace perfvault::benchmark
