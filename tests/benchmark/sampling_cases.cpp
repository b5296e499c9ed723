#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "schema/base/error.hpp"
#include "tests/benchmark/benchmark.hpp"
#include "tests/recorder/kernel.hpp"
#include "tests/recorder/programs.hpp"

namespace perfvault::benchmark {
namespace {

using testing::Words;
using testing::operator+;

testing::Outcome run_to_the_end(const Bench& bench, Words command) {
  testing::Launch launch = bench.vault().launch({});
  launch.command = std::move(command);
  testing::Outcome outcome = testing::run(launch);
  if (outcome.status != 0) throw Error(fmt::format("{} failed: {}", launch.command.front(), outcome.err));
  return outcome;
}

Words profiling() { return {testing::build_path("perfvault"), "record", "--profile", "--"}; }

void sampling_overhead(Bench& bench) {
  if (!testing::kernel_counts()) return Bench::skip("the kernel forbids sampling");
  const Words program{testing::compile(bench.vault(), {"cc"}, "uneven.c"), "100"};
  std::vector<Words> ways{{}, profiling()};
  if (testing::is_installed("perf")) {
    ways.push_back({"perf", "record", "-q", "-N", "-B", "-e", "cpu-clock:u", "--user-callchains", "-F", "199",
                    "--call-graph", "dwarf", "--switch-events", "--"});
  }
  // They take turns, so that a machine's drift favours none.
  constexpr std::size_t rounds = 5;
  std::vector<std::vector<double>> own(ways.size()), all(ways.size());
  for (std::size_t turn = 0; turn < rounds * ways.size(); ++turn) {
    const std::size_t way = turn % ways.size();
    const testing::Outcome outcome = run_to_the_end(bench, ways[way] + program);
    own[way].push_back(testing::own_clocks(outcome.out).at(0));
    all[way].push_back(outcome.cpu_s);
  }
  const auto report = [&](std::string_view what, std::vector<std::vector<double>>& times, std::size_t way,
                          Target target) {
    for (std::vector<double>& runs : times) std::ranges::sort(runs);
    bench.report(what, seconds(times[way][rounds / 2]), {"the program alone", times[0][rounds / 2]}, target);
  };
  report("program's CPU time, sampled", own, 1, {.times = 1.03});
  report("with perfvault's own, and storing", all, 1, {});
  if (ways.size() < 3) return Bench::skip("perf is not installed");
  report("under perf record --call-graph dwarf", own, 2, {});
  report("with perf's own, before any unwinding", all, 2, {});
}

void sampling_accuracy(Bench& bench) {
  if (!testing::kernel_counts()) return Bench::skip("the kernel forbids sampling");
  const testing::Vault& vault = bench.vault();
  for (const testing::Mpi& mpi : {testing::Mpi{"openmpi"}, testing::Mpi{"mpich"}}) {
    if (!mpi.is_available()) {
      Bench::skip(mpi.name + " is not installed");
      continue;
    }
    std::filesystem::remove(vault.store());
    const Words program{testing::compile(vault, mpi.compiler(), "uneven.c"), "200"};
    const testing::Outcome outcome = run_to_the_end(bench, profiling() + mpi.sampling_launcher() + program);
    const double planted = testing::balance_of_two(testing::own_clocks(outcome.out));
    const double found = testing::rows(vault, {"scaling", "@1"}).at(0).number("load_balance");
    bench.report(mpi.name + ": load balance of 3 : 1", {found, ""}, {"the program's clocks", planted});
    bench.report(mpi.name + ": their difference", {std::abs(found - planted), ""}, {}, {.plus = 0.03});
    bench.report(mpi.name + ": waits that miss the MPI call",
                 {100 * (1 - testing::share_reaching_mpi_call(vault)), "%"}, {}, {.plus = 1});
    const auto names_it = [](const testing::Row& finding) {
      return !finding.is_null("event") && finding.text("event") == "relax";
    };
    if (std::ranges::none_of(testing::rows(vault, {"diagnose", "@1"}), names_it))
      throw Error("diagnose does not name the uneven function");
  }
}

void sampling_memory(Bench& bench) {
  if (!testing::kernel_counts()) return Bench::skip("the kernel forbids sampling");
  const std::string program = testing::compile(bench.vault(), {"cc"}, "uneven.c");
  const auto peak = [&](const char* steps) {
    return run_to_the_end(bench, {testing::build_path("perfvault"), "wrap", "--folder", "ranks",
                                  "--frequency", "4999", "--", program, steps})
        .peak_mib;
  };
  bench.report("wrapper's peak memory, at 4,999 Hz", mebibytes(peak("300")),
               {"a tenth of the run", peak("30")}, {.times = 1.05});
}

const Case sampling_overhead_case("sampling-overhead", sampling_overhead);
const Case sampling_accuracy_case("sampling-accuracy", sampling_accuracy);
const Case sampling_memory_case("sampling-memory", sampling_memory);

}  // namespace
}  // namespace perfvault::benchmark
