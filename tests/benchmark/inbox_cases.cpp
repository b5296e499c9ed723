#include <filesystem>

#include "examples/simulate/simulation.hpp"
#include "tests/benchmark/benchmark.hpp"
#include "tests/support/tau_files.hpp"

namespace perfvault::benchmark {
namespace {

/// 1,000 simulated jobs of 16 ranks, a file each.
void merge_an_inbox(Bench& bench) {
  namespace fs = std::filesystem;
  constexpr std::uint64_t jobs = 1000;
  const std::string runs = bench.input("inbox-runs-1000", [](const std::string& folder) {
    fs::create_directory(folder);
    for (std::uint64_t job = 1; job <= jobs; ++job) {
      testing::write_file(folder + "/" + std::to_string(job) + ".ppk",
                          testing::tau_ppk(simulation::simulate({.ranks = 16, .seed = job})));
    }
  });
  const testing::Vault& vault = bench.vault();
  const std::string filled = vault.path("filled"), inbox = vault.path("inbox");
  for (const auto& run : fs::directory_iterator(runs))
    vault.output({"import", run.path(), "--inbox", filled});

  const std::string one_run = runs + "/1.ppk";
  bench.report("a job's import into an inbox",
               seconds(bench.perfvault({"import", one_run, "--inbox", inbox}).wall_s),
               {"into a store", bench.import({one_run}).wall_s});
  const Timing merge = bench.time(vault.launch({"merge", inbox}), [&] {
    fs::remove(vault.store());
    fs::remove_all(inbox);
    fs::copy(filled, inbox, fs::copy_options::recursive | fs::copy_options::create_hard_links);
  });
  bench.report("merge of an inbox of 1,000 files", seconds(merge.wall_s),
               {"one import of their sources", bench.import({runs}).wall_s});
  bench.report("merge: peak memory", mebibytes(merge.peak_mib));
}

const Case inbox_case("inbox", merge_an_inbox);

}  // namespace
}  // namespace perfvault::benchmark
