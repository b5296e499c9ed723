#include <fmt/core.h>

#include <filesystem>

#include "tests/benchmark/benchmark.hpp"
#include "tests/support/sample_stores.hpp"

namespace perfvault::benchmark {
namespace {

/// Reads 10,000 copies of one trial of a released store in place, upgrades them, and reads them again.
void read_and_upgrade(Bench& bench, const std::string& released, int trial, const std::string& region) {
  const std::string old = bench.input(released + "-10000.db", [&](const std::string& path) {
    testing::write_file(path, testing::released_store(released));
    testing::copy_format_1_trial(path, trial, 10'000);
  });
  const auto restore = [&] {
    std::filesystem::copy_file(old, bench.vault().store(), std::filesystem::copy_options::overwrite_existing);
  };
  const std::vector<std::vector<std::string>> commands{
      {"top", "@1000"}, {"list"}, {"history", "copies", "--event", region}};
  restore();
  std::vector<double> in_place;
  for (const auto& command : commands) in_place.push_back(bench.perfvault(command).wall_s);

  const Timing upgrade = bench.time(bench.vault().launch({"upgrade"}), restore);
  bench.report("upgrade of 10,000 trials", seconds(upgrade.wall_s),
               {"check", bench.perfvault({"check"}).wall_s});
  bench.report("upgrade: peak memory", mebibytes(upgrade.peak_mib));
  bench.report("upgraded store", megabytes_of(bench.vault().store()), {"format 1", megabytes_of(old).value});
  for (std::size_t at = 0; at < commands.size(); ++at) {
    bench.report(fmt::format("{} in format 1", commands[at][0]), seconds(in_place[at]),
                 {"upgraded", bench.perfvault(commands[at]).wall_s});
  }
}

const Case upgrade_mpi_case("upgrade-mpi",
                            [](Bench& bench) { read_and_upgrade(bench, "format-1", 2, "MPI_Init"); });
/// With several threads in a rank, the rules for processors must read each trial's values.
const Case upgrade_hybrid_case("upgrade-hybrid",
                               [](Bench& bench) { read_and_upgrade(bench, "format-1-rules", 1, "tiny"); });

}  // namespace
}  // namespace perfvault::benchmark
