// HPCToolkit's clocks and gaps, PAPI 6's wall time, and what a PPK file keeps of them.
#include <algorithm>

#include "importers/registry.hpp"
#include "importers/tau/tau.hpp"
#include "tests/importers/tau/reading.hpp"
#include "tests/readers/inputs.hpp"
#include "tests/support/hpctoolkit_run.hpp"

namespace perfvault::testing {
namespace {

/// `main` calls `solve`, and an MPI call whose samples land in `poll`. Costs lie on the contexts 2 and 5.
HpcRun solve_and_wait(const std::string& metric, double solve, double wait) {
  return {.metrics = {metric},
          .contexts = {{-1, PathRole::frame, "main", "m.c", 1},
                       {0, PathRole::frame, "solve(int)", "m.c", 10},
                       {1, PathRole::line, "", "m.c", 11},
                       {0, PathRole::frame, "PMPI_Wait [libmpi.so.40]", "w.c", 1},
                       {3, PathRole::frame, "poll", "p.c", 1},
                       {4, PathRole::line, "", "p.c", 2}},
          .threads = {{.own = {{0, 0, solve, 0, 0, wait}}}}};
}

TEST(SampledRuns, PerfsClocksAreNanosecondsOfCpuTime) {
  for (const char* clock : {"perf::task-clock", "perf::cpu-clock"}) {
    const Imports vault;
    write_files(vault.path("run"), v4_files(solve_and_wait(clock, 6e9, 4e9)));
    vault.import("run");
    EXPECT_EQ(vault.number("runtime_s", "trial"), 10) << clock;
  }
}

TEST(SampledRuns, ALongGapInACpuClocksTraceIsIdle) {
  for (const std::string clock : {"CPUTIME (sec)", "REALTIME (sec)"}) {
    HpcRun run = solve_and_wait(clock, 2, 0);
    for (std::int64_t tenth = 0; tenth <= 100; ++tenth) {
      if (tenth % 50 < 10)
        run.threads[0].trace.push_back({1'700'000'000'000'000'000 + 100'000'000 * tenth, 2});
    }
    const Imports vault;
    write_files(vault.path("run"), legacy_files(run, {.metric_db = false}));
    vault.import("run");
    const double working = clock.starts_with("CPU") ? 2 : 10;
    EXPECT_NEAR(
        vault.number("exclusive_sum", "profile", "and metric = 'trace time' and event = 'solve(int)'"),
        working, 1e-9);
    EXPECT_NEAR(rows(vault, {"timeline", "@1"}).at(0).number("idle_s"), 10 - working, 1e-9);
  }
}

TEST(SampledRuns, RegionsKnowTheirModule) {
  SKIP_WITHOUT_CORPUS();
  for (const char* name : {"hpctoolkit/legacy-cpi-4", "hpctoolkit/v4-cpi"}) {
    const Trial trial = read_source(recognise(corpus_path(name)));
    const auto main = std::ranges::find(trial.events, std::string_view("main"), &Event::short_name);
    ASSERT_NE(main, trial.events.end());
    EXPECT_EQ(main->module, "cpi") << name;
  }
}

std::vector<std::string> tree_outline(const Vault& vault, const std::string& trial) {
  std::vector<std::string> lines;
  for (const Row& row : rows(vault, {"tree", trial, "--threshold", "0"})) {
    lines.push_back(fmt::format("{:g} {} {} {:.6g} {:.6g}", row.number("depth"), row.text("label"),
                                row.text("activity"), row.number("inclusive"), row.number("exclusive")));
  }
  return lines;
}

TEST(PpkCopies, KeepTheTreeAndSoTheTimeUnderMpiCalls) {
  const Imports vault;
  write_files(vault.path("run"), v4_files(solve_and_wait("CPUTIME (sec)", 3, 7)));
  vault.import("run");
  vault.output({"export", "@1", "-o", vault.path("copy.ppk")});
  vault.import("copy.ppk");
  EXPECT_NEAR(rows(vault, {"imbalance", "@2", "--category", "Computation"}).at(0).number("mean"), 0.3, 1e-12);
  EXPECT_EQ(tree_outline(vault, "@2"), tree_outline(vault, "@1"));
}

/// Each frame's own cost, with its loops and lines, by its path.
std::map<std::string, double> frame_costs(const Trial& trial) {
  std::map<std::string, double> costs;
  std::vector<std::string> names(trial.events.size());
  for (std::size_t at = 0; at < names.size(); ++at) {
    const Event& event = trial.events[at];
    if (event.parent != no_event) names[at] = names[event.parent];
    if (event.is_frame()) names[at] += "/" + trial.events[event.region].short_name;
  }
  for (const auto& [event, column] : trial.metrics.front().cells) {
    for (std::size_t cell = 0; cell < column.size() && !names[event].empty(); ++cell) {
      if (column.exclusive[cell] != 0)
        costs[names[event] + std::to_string(column.threads[cell])] +=
            column.exclusive[cell] / trial.metrics.front().metric.stored_per_unit;
    }
  }
  return costs;
}

TEST(PpkCopies, OfRandomTreesHaveEveryFramesCost) {
  for (std::uint32_t seed = 1; seed <= 10; ++seed) {
    const Scratch scratch;
    write_files(scratch.folder(), legacy_files(random_run({.threads = 2, .seed = seed})));
    const Trial trial = tau::testing::read(scratch.folder());
    const Trial copy = tau::testing::read_bytes(tau_ppk(trial));
    ASSERT_EQ(copy.call_tree, CallTree::complete);
    std::map<std::string, double> costs = frame_costs(copy);
    EXPECT_EQ(costs.size(), frame_costs(trial).size());
    for (const auto& [path, cost] : frame_costs(trial)) EXPECT_NEAR(costs[path], cost, 1e-9) << path;
  }
}

TEST(PpkCopies, KeepModulesAndWhatTimeStandsFor) {
  const Scratch scratch;
  HpcRun run = solve_and_wait("perf::task-clock", 1e9, 1e9);
  run.metrics.emplace_back("CPUTIME (sec)");
  run.threads[0].own.push_back({0, 0, 3, 0, 0, 4});
  write_files(scratch.path("run"), v4_files(run));
  Trial trial = tau::testing::read(scratch.path("run"));
  std::ranges::find(trial.events, std::string_view("poll"), &Event::name)->module = "my program";
  const Imports vault;
  vault.write("copy.ppk", tau_ppk(trial));
  vault.import("copy.ppk");
  EXPECT_NEAR(vault.number("runtime_s", "trial"), 7, 1e-12);
  const Trial copy = tau::testing::read(vault.path("copy.ppk"));
  const Event& poll = *std::ranges::find(copy.events, std::string_view("poll"), &Event::name);
  EXPECT_EQ(poll.module + " " + poll.file, "my program p.c");
}

TEST(PpkCopies, OfRelease1GetTheirTreeBackUnlessChainsWereLeftOut) {
  for (const bool whole : {true, false}) {
    std::vector<TauTimer> timers{{"main", 1, 10}, {"a", 2, 9}, {"b", 7}, {"main => a", 2, 9}};
    if (whole) timers.push_back({"main => a => b", 7});
    const Trial copy = tau::testing::read_bytes(tau_file(timers, {{"perfvault thread name", "rank 0"}}));
    EXPECT_EQ(copy.call_tree, whole ? CallTree::complete : CallTree::chains);
  }
}

TEST(Papi6, AWallTimeBelowTheCpuTimeIsStretched) {
  // 5e9 cycles of a 2.5 GHz counter are 2 s, but 1.25 s at the stated 4 GHz.
  const auto output = [](int mhz, std::string_view event) {
    return fmt::format(R"({{"cpu in mhz":"{}","threads":[{{"id":"1","regions":[
      {{"solve":{{"region_count":"1","cycles":"5000000000","{}":"2000000000"}}}}]}}]}})",
                       mhz, event);
  };
  const Imports vault;
  const auto wall_s = [&](const std::string& name, const std::string& text) {
    vault.import(vault.write(name + "/rank_0000", text));
    return vault.number("inclusive_sum", "profile", "and metric = 'real_time_nsec'");
  };
  EXPECT_NEAR(wall_s("turbo", output(4000, "perf::TASK-CLOCK")), 2, 1e-9);
  EXPECT_THAT(vault.warnings(), HasSubstr("multiplied by 1.600"));
  EXPECT_NEAR(wall_s("steady", output(2500, "perf::TASK-CLOCK")), 2, 1e-9);
  EXPECT_EQ(vault.warnings(), "");
  EXPECT_NEAR(wall_s("unchecked", output(4000, "PAPI_TOT_INS")), 1.25, 1e-9);
  EXPECT_THAT(vault.warnings(), HasSubstr("turbo"));
}

}  // namespace
}  // namespace perfvault::testing
