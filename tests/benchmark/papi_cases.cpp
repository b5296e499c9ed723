#include <fmt/core.h>

#include <filesystem>

#include "tests/benchmark/benchmark.hpp"
#include "tests/support/papi_samples.hpp"

namespace perfvault::benchmark {
namespace {

std::string simulated_output(const Bench& bench, const std::string& name, int ranks,
                             testing::PapiThread (*calls)(int), int size) {
  return bench.input(fmt::format("papi-{}-{}x{}", name, ranks, size), [&](const std::string& folder) {
    std::filesystem::create_directories(folder);
    const std::string text = testing::papi7_output({calls(size)});
    for (int rank = 0; rank < ranks; ++rank)
      testing::write_file(fmt::format("{}/rank_{:06}.json", folder, rank), text);
  });
}

void record_overhead(Bench& bench) {
  const Reference alone{"true", bench.time({.command = {"true"}}).wall_s};
  bench.report("record -- true", seconds(bench.perfvault({"record", "--", "true"}).wall_s), alone,
               {.times = 1, .plus = 0.05});
}

void papi_growth(Bench& bench) {
  const auto ranks = [&](int count) {
    return simulated_output(bench, "steps", count, testing::papi_steps, 200);
  };
  const auto nested = [&](int depth) {
    return simulated_output(bench, "nested", 1, testing::papi_recursion, depth);
  };
  bench.report_growth("2,560 simulated ranks of 401 calls", ranks(256), ranks(2560));
  bench.report_growth("regions 100,000 deep", nested(10'000), nested(100'000));
}

const Case record_case("record", record_overhead);
const Case papi_growth_case("papi-growth", papi_growth);

}  // namespace
}  // namespace perfvault::benchmark
