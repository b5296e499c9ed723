#include "tests/benchmark/benchmark.hpp"

namespace perfvault::benchmark {
namespace {

void import_kripke(Bench& bench) {
  if (!testing::has_corpus()) return Bench::skip("it needs PERFVAULT_CORPUS");
  const Timing import = bench.import({testing::corpus_path("scorep/kripke-128ranks-papi.cubex")});
  bench.report("import of 128 ranks with counters", seconds(import.wall_s), stated("pycubexr", 0.18),
               {.times = 1.0 / 3});
  bench.report("its CPU time", seconds(import.cpu_s), stated("pycubexr", 0.18));
}

const Case cube_case("cube", import_kripke);

}  // namespace
}  // namespace perfvault::benchmark
