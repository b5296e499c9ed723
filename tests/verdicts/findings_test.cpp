// Findings that name what a user can change.
#include "tests/support/flat_trials.hpp"
#include "tests/support/hpctoolkit_run.hpp"
#include "tests/support/paje_samples.hpp"
#include "tests/verdicts/runs.hpp"

namespace perfvault::testing {
namespace {

TEST(Findings, NameTheCallerOfAnAllocator) {
  HpcRun run{
      .metrics = {"REALTIME (sec)"},
      .contexts = {{-1, PathRole::frame, "main", "m.c", 1},
                   {0, PathRole::frame, "refine_mesh", "m.c", 10},
                   {1, PathRole::frame, "malloc [libc.so.6]", "malloc.c", 1},
                   {2, PathRole::frame, "_int_malloc [libc.so.6]", "malloc.c", 9},
                   {3, PathRole::line, "", "malloc.c", 10},
                   {0, PathRole::frame, "PMPI_Barrier [libmpi.so.40]", "b.c", 1},
                   {5, PathRole::line, "", "b.c", 2}},
      .threads = {{.rank = 0, .own = {{0, 0, 0, 0, 9, 0, 1}}}, {.rank = 1, .own = {{0, 0, 0, 0, 3, 0, 7}}}}};
  const Imports vault;
  write_files(vault.path("run"), v4_files(run));
  vault.import("run");
  EXPECT_THAT(findings_in(vault), ElementsAre("imbalanced-region 3 in refine_mesh"));
  EXPECT_THAT(rows(vault, {"diagnose", "@1"}).at(0).text("message"),
              HasSubstr("malloc (called from refine_mesh)"));
}

TEST(Findings, ATraceWithoutProfilesIsJudgedByItsOwnTime) {
  HpcRun run{.metrics = {"REALTIME (sec)"},
             .contexts = {{-1, PathRole::frame, "relax", "m.c", 1}, {0, PathRole::line, "", "m.c", 2}}};
  for (const std::int64_t seconds : {10, 2}) {
    HpcThread& thread =
        run.threads.emplace_back(HpcThread{0, seconds == 10 ? 0U : 1U, {{0, static_cast<double>(seconds)}}});
    for (std::int64_t tenth = 0; tenth <= 10 * seconds; ++tenth)
      thread.trace.push_back({1'700'000'000'000'000'000 + 100'000'000 * tenth, 1});
  }
  const Imports vault;
  write_files(vault.path("run"), legacy_files(run, {.metric_db = false}));
  vault.import("run");
  EXPECT_THAT(findings_in(vault), ElementsAre("imbalanced-threads 4 in relax"));
}

/// Two workers over 10 s, each busy in the given milliseconds and else asleep.
std::vector<std::string> findings_of_workers(const std::vector<std::vector<std::pair<int, int>>>& busy) {
  std::string text = starpu_preamble();
  for (int worker = 0; worker < 2; ++worker) {
    text += starpu_worker(worker, fmt::format("CPU{}", worker)) + fmt::format("10 0 w{} WS Sl\n", worker);
    for (const auto& [from, to] : busy[static_cast<std::size_t>(worker)])
      text += fmt::format("10 {0} w{2} WS gemm\n10 {1} w{2} WS Sl\n", from, to, worker);
    text += fmt::format("8 10000 t{} T\n", worker);
  }
  const Imports vault;
  vault.import(vault.write("tasks.trace", text));
  return findings_in(vault);
}

TEST(Findings, OnlyIdlingBetweenTasksBlamesTheTaskGraph) {
  EXPECT_THAT(findings_of_workers({{{4000, 10000}}, {{4000, 10000}}}),
              ElementsAre("startup-cost 4 in Sleeping"));
  EXPECT_THAT(findings_of_workers({{{0, 10000}}, {{0, 1000}, {9000, 10000}}}),
              ElementsAre("starved-workers 4 in Sleeping"));
}

TEST(Findings, TasksTooSmallForTheirRuntime) {
  const auto with_tasks = [](double count) {
    Trial trial = flat_trial({{"gemm", {5, 5}}, {"Overhead", {5, 5}}});
    for (Thread& thread : trial.threads) thread = {.thread = thread.rank, .kind = ThreadKind::worker};
    trial.events[1].activity = Activity::overhead;
    trial.calls[0].exclusive = trial.calls[1].exclusive = {count, count};
    const Vault vault;
    store_trial(vault, std::move(trial), "a/e/run");
    return findings_in(vault);
  };
  EXPECT_THAT(with_tasks(500'000), ElementsAre("small-tasks 5 in gemm"));
  EXPECT_THAT(with_tasks(5), ElementsAre("runtime-overhead 5 in Overhead"));
}

TEST(Findings, MoreThreadsThanCores) {
  const auto on_cpus = [](const std::string& list) {
    std::vector<TimedThread> team;
    for (const int thread : {0, 1, 2, 3})
      team.push_back(
          {0, thread, in_ten_seconds({{"OpenMP_Work_Loop relax", 10}}), {{"CPUs Allowed List", list}}});
    return findings_in(TimedRun(team));
  };
  EXPECT_THAT(on_cpus("3"), ElementsAre("oversubscription 7.5"));
  EXPECT_THAT(on_cpus("0-1,8-9"), IsEmpty());
}

TEST(Findings, ASlowdownThatAGainHides) {
  const Vault vault;
  for (int day = 1; day <= 20; ++day) {
    const double moved = day > 10 ? 2 : 0, noise = 0.01 * (day % 3);
    store_trial(vault, flat_trial({{"relax", {6 + moved + noise}}, {"write", {4 - moved + noise}}}),
                fmt::format("a/nightly/{}", day), {}, fmt::format("2025-03-{:02}", day));
  }
  EXPECT_THAT(findings_in(vault, {"a/nightly"}), ElementsAre("hidden-slowdown 2 in relax"));
}

TEST(Findings, TheVerdictPrefersACauseToASumOfSmallOnes) {
  SKIP_WITHOUT_CORPUS();
  const Imports vault;
  vault.import(corpus_path("hpctoolkit/v4-issue-233"));
  EXPECT_THAT(vault.output({"diagnose", "@1"}), ::testing::StartsWith("The largest single loss"));
}

}  // namespace
}  // namespace perfvault::testing
