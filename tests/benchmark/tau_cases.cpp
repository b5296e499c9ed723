#include <fmt/core.h>

#include "examples/simulate/simulation.hpp"
#include "importers/tau/tau.hpp"
#include "tests/benchmark/benchmark.hpp"
#include "tests/support/tau_files.hpp"

namespace perfvault::benchmark {
namespace {

constexpr int large_ranks = 16384;
constexpr int many_files = 4096;

/// GROMACS on 256 ranks where the corpus is at hand; otherwise a simulated run with as many cells.
Trial tiled(int ranks) {
  const Trial source = testing::has_corpus()
                           ? tau::ppk_importer.read({.path = testing::corpus_path("tau/gromacs/256.ppk")}, {})
                           : simulation::simulate({.ranks = 256, .small_routines = 271, .counters = false});
  return simulation::tile(source, ranks);
}

struct Format {
  std::string_view suffix;
  void (*write)(const Trial&, const std::string& path);
};

constexpr Format ppk{".ppk",
                     [](const Trial& trial, const std::string& path) { tau::write_ppk(trial, path); }};
constexpr Format text{"-profiles", testing::write_tau_text};
constexpr Format xml{".xml", [](const Trial& trial, const std::string& path) {
                       testing::write_file(path, testing::tau_xml(trial));
                     }};

std::string tiled_input(const Bench& bench, const Format& format, int ranks) {
  return bench.input(
      fmt::format("{}-{}{}", testing::has_corpus() ? "gromacs" : "simulated", ranks, format.suffix),
      [&](const std::string& path) { format.write(tiled(ranks), path); });
}

void gromacs_study(Bench& bench) {
  if (!testing::has_corpus()) return Bench::skip("set PERFVAULT_CORPUS");
  std::vector<std::string> arguments{"--app", "gromacs", "--experiment", "strong"};
  std::vector<std::string> gunzip{"gzip", "-dc"};
  for (int ranks = 2; ranks <= 256; ranks *= 2) {
    arguments.push_back(testing::corpus_path(fmt::format("tau/gromacs/{}.ppk", ranks)));
    gunzip.push_back(arguments.back());
  }
  const Reference floor{"gzip -dc", bench.time({.command = gunzip}).wall_s};
  const Timing import = bench.import(arguments);
  bench.report("import 8 GROMACS files", seconds(import.wall_s), floor, {.times = 1.2});
  bench.report("the same", seconds(import.wall_s), stated("TAUdb", 20), {.times = 1. / 400});
  bench.report("its CPU time", seconds(import.cpu_s), floor);
  bench.report("their store", megabytes_of(bench.vault().store()), stated("TAUdb", 40), {.times = 1. / 20});
  bench.report("imbalance", seconds(bench.perfvault({"imbalance", "gromacs/strong"}).wall_s),
               stated("PerfExplorer", 1.9), {.times = 1. / 120});
}

void large_profile(Bench& bench) {
  const std::string file = large_ppk(bench);
  const Reference floor{"gzip -dc", bench.gunzip(file).wall_s};
  const Timing import = bench.import({file});
  bench.report("import 16,384 ranks", seconds(import.wall_s), floor, {.times = 0.45});
  bench.report("its peak memory", mebibytes(import.peak_mib), {}, {.plus = 150});
  bench.report("its store", megabytes_of(bench.vault().store()), {"the PPK file", megabytes_of(file).value},
               {.times = 0.5});
  const Timing imbalance = bench.perfvault({"imbalance", "@1"});
  bench.report("imbalance", seconds(imbalance.wall_s), floor, {.times = 0.1});
  bench.report("its peak memory", mebibytes(imbalance.peak_mib), stated("PerfExplorer", 8.7 * 1024));
}

void text_files(Bench& bench) {
  const std::string folder = tiled_input(bench, text, many_files);
  bench.report("import 4,096 text files", seconds(bench.import({folder}).wall_s),
               {"cat", bench.cat({folder}).wall_s}, {.times = 3, .plus = 0.2});
}

void tau_growth(Bench& bench) {
  bench.report_growth("PPK, 40,960 ranks", tiled_input(bench, ppk, 4096), tiled_input(bench, ppk, 40960));
  bench.report_growth("text, 10,240 ranks", tiled_input(bench, text, 1024), tiled_input(bench, text, 10240));
  bench.report_growth("XML, 10,240 ranks", tiled_input(bench, xml, 1024), tiled_input(bench, xml, 10240));
}

/// A PPK name holds 65,535 bytes, which is a chain of 13,000 one-letter names.
void deep_chains(Bench& bench) {
  const auto chain = [&](const Format& format, std::size_t depth) {
    return bench.input(fmt::format("chain-{}{}", depth, format.suffix),
                       [&](const std::string& path) { format.write(testing::tau_recursion(depth), path); });
  };
  bench.report_growth("PPK, a chain 13,000 deep", chain(ppk, 1300), chain(ppk, 13000));
  bench.report_growth("text, a chain 100,000 deep", chain(text, 10000), chain(text, 100000));
  bench.report_growth("XML, a chain 100,000 deep", chain(xml, 10000), chain(xml, 100000));
}

const Case gromacs_case("tau-gromacs", gromacs_study);
const Case tau_large_case("tau-large", large_profile);
const Case text_case("tau-text", text_files);
const Case tau_growth_case("tau-growth", tau_growth);
const Case deep_case("tau-deep", deep_chains);

}  // namespace

std::string large_ppk(const Bench& bench) { return tiled_input(bench, ppk, large_ranks); }

}  // namespace perfvault::benchmark
