#include "tests/benchmark/benchmark.hpp"

namespace perfvault::benchmark {
namespace {

void start_up(Bench& bench) {
  const Reference floor{"true", bench.time({.command = {"true"}}).wall_s};
  bench.report("--version", seconds(bench.perfvault({"--version"}).wall_s), floor, {.plus = 0.010});
  const std::string table = bench.vault().write("times.csv", "rank,region,time\n0,solve,1\n1,solve,2\n");
  bench.report("the smallest import, into a new store", seconds(bench.import({table}).wall_s), floor);
  bench.report("list", seconds(bench.perfvault({"list"}).wall_s), floor);
}

const Case start_up_case("start-up", start_up);

}  // namespace
}  // namespace perfvault::benchmark
