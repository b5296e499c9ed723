#include <fmt/core.h>

#include <filesystem>

#include "tests/benchmark/benchmark.hpp"
#include "tests/support/caliper_files.hpp"

namespace perfvault::benchmark {
namespace {

/// As many files as the LULESH sweep has, and somewhat more paths and bytes.
void write_spot_sweep(const std::string& folder) {
  std::filesystem::create_directories(folder);
  for (int file = 0; file < 90; ++file) {
    testing::CaliperRun run = testing::uneven_run(8 << file % 6, 2 + file, 1);
    for (int routine = 0; routine < 110; ++routine)
      run.push_back({{"main", "solve", fmt::format("routine_{}", routine)}, run[0].seconds});
    testing::CaliperGlobals globals;
    for (int key = 0; key < 26; ++key) globals[fmt::format("setting_{}", key)] = std::to_string(file);
    testing::write_file(fmt::format("{}/{}.cali", folder, file), testing::spot_file(run, globals));
  }
}

void import_spot_sweep(Bench& bench) {
  const Reference thicket = stated("Thicket", 7.9);
  const std::string simulated = bench.input("spot-sweep-90", write_spot_sweep);
  bench.report("import of 90 simulated Spot files", seconds(bench.import({simulated}).wall_s),
               {"cat", bench.cat({simulated}).wall_s});
  if (!testing::has_corpus()) return Bench::skip("the LULESH sweep needs PERFVAULT_CORPUS");
  const Timing import = bench.import({testing::corpus_path("caliper/lulesh-sweep-spot")});
  bench.report("import of the 90-file LULESH sweep", seconds(import.wall_s), thicket, {.times = 1.0 / 20});
}

const Case spot_sweep_case("caliper", import_spot_sweep);

}  // namespace
}  // namespace perfvault::benchmark
