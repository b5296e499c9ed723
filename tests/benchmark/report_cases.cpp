#include <fmt/core.h>

#include "tests/benchmark/benchmark.hpp"

namespace perfvault::benchmark {
namespace {

void gromacs_report(Bench& bench) {
  if (!testing::has_corpus()) return Bench::skip("set PERFVAULT_CORPUS for the GROMACS study");
  std::vector<std::string> import{"import", "--app", "gromacs", "--experiment", "strong"};
  for (int ranks = 2; ranks <= 256; ranks *= 2)
    import.push_back(testing::corpus_path(fmt::format("tau/gromacs/{}.ppk", ranks)));
  bench.vault().output(import);
  const Timing report = bench.perfvault({"report", "gromacs/strong", "-o", bench.vault().path("report.pdf")});
  bench.report("report of the GROMACS study", seconds(report.wall_s), stated("PerfExplorer's table", 1.9),
               {.times = 1});
}

const Case report_case("report", gromacs_report);

}  // namespace
}  // namespace perfvault::benchmark
