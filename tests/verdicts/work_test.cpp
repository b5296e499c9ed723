// What counts as work, by each runtime's names.
#include "tests/verdicts/runs.hpp"

namespace perfvault::testing {
namespace {

std::string opari(const std::string& construct) {
  return construct + " [OpenMP location: file:heat.c <31, 44>]";
}

TEST(Work, OpariBarriersAreWaits) {
  std::vector<TimedThread> team;
  for (const double work : {2, 10, 2, 2}) {
    const double wait = (10 - work) / 2;
    team.push_back({0, static_cast<int>(team.size()),
                    in_ten_seconds({{opari("for (loop body)"), work},
                                    {opari("for (barrier enter/exit)"), wait},
                                    {opari("parallel (barrier enter/exit)"), wait}})});
  }
  const TimedRun run(team);
  EXPECT_NEAR(run.efficiency(), 0.4, 1e-9);
  EXPECT_NEAR(run.scaling("load_balance"), 0.4, 1e-9);
  EXPECT_THAT(findings_in(run), ElementsAre("imbalanced-threads 6 in for"));
}

TEST(Work, AWorkerIdlesInItsRootWhileTheMainThreadReads) {
  const TauTimer loop{opari("for (loop body)"), 2}, ompt_loop{"OpenMP_Work_Loop relax [{heat.c} {33, 0}]", 2};
  const std::vector<std::pair<Timers, Timers>> main_and_worker{
      {{{"read_mesh", 8}, {opari("parallel (parallel fork/join)"), 0, 2}, loop}, {loop}},
      {{{"read_mesh", 8}, ompt_loop}, {{"OpenMP_Thread_Type_ompt_thread_worker", 8, 10}, ompt_loop}}};
  for (const auto& [main, worker] : main_and_worker) {
    std::vector<TimedThread> team{{0, 0, in_ten_seconds(main)}};
    for (const int thread : {1, 2, 3}) team.push_back({0, thread, in_ten_seconds(worker)});
    const TimedRun run(team);
    EXPECT_NEAR(run.efficiency(), (10 + 3 * 2) / 40., 1e-9);
    EXPECT_THAT(findings_in(run), ElementsAre("serial-work 6 in read_mesh"));
  }
}

TEST(Work, AMainThreadWorksInItsRoot) {
  const TimedRun run({{0, 0, in_ten_seconds({})}, {1, 0, in_ten_seconds({{"MPI_Barrier()", 5}})}});
  EXPECT_NEAR(run.efficiency(), 0.75, 1e-9);
}

TEST(Work, WithoutTheMainThreadAllAreWorkers) {
  std::vector<TimedThread> team;
  for (const int thread : {1, 2, 3})
    team.push_back({0, thread, in_ten_seconds({{opari("for (loop body)"), 4}})});
  const TimedRun run(team);
  EXPECT_NEAR(run.efficiency(), 0.4, 1e-9);
  EXPECT_THAT(run.run({"diagnose", "@1"}).out, Not(HasSubstr("serial-work")));
  EXPECT_THAT(run.run({"scaling", "@1"}).err, HasSubstr("main thread"));
}

TEST(Work, TausBarrierBeforeACollectiveIsCommunication) {
  std::vector<TimedThread> ranks;
  for (const double work : {10, 4, 3, 3})
    ranks.push_back({static_cast<int>(ranks.size()), 0,
                     in_ten_seconds({{"relax", work}, {"MPI Collective Sync", 10 - work}})});
  const TimedRun run(ranks);
  EXPECT_NEAR(run.scaling("load_balance"), 0.5, 1e-9);
  EXPECT_THAT(findings_in(run), ElementsAre("imbalanced-region 5 in relax"));
}

TEST(Work, ForkingAndJoiningIsOverhead) {
  const TauTimer loop{opari("for (loop body)"), 6};
  std::vector<TimedThread> team{
      {0, 0, in_ten_seconds({{opari("parallel (parallel fork/join)"), 4, 10}, loop})}};
  for (const int thread : {1, 2, 3}) team.push_back({0, thread, in_ten_seconds({loop})});
  const TimedRun run(team);
  EXPECT_NEAR(run.efficiency(), 0.6, 1e-9);
  EXPECT_THAT(findings_in(run), ElementsAre("runtime-overhead 4 in parallel"));
}

TEST(Work, EachRuntimesNamesHaveTheirActivity) {
  const std::map<std::string, std::vector<std::string>> names{
      {"working",
       {"OpenMP_Work_Loop compute_energy_barrier [{heat.c} {22, 0}]",
        "OpenMP_Work_Loop waiting_times [{heat.c} {32, 0}]",
        "void compute_energy_barrier(void) C [{heat.c} {40,1}-{49,1}]", "synchronize_phases", "update_block",
        "mpi_setup_grid", "idle_fraction", opari("critical (critical begin/end)")}},
      {"idle",
       {"OpenMP_Sync_Region_Barrier_Implicit compute_energy_barrier [{heat.c} {22, 0}]",
        "cudaError_t cudaDeviceSynchronize(void) C",
        "cudaStreamSynchronize",
        "cuCtxSynchronize",
        "hipDeviceSynchronize",
        "hipEventSynchronize",
        "zeCommandQueueSynchronize",
        "GOMP_barrier",
        "GOMP_loop_end",
        "GOMP_sections_end",
        "GOMP_critical_start",
        "GOMP_critical_name_start",
        "GOMP_atomic_start",
        "GOMP_ordered_start",
        "GOMP_taskwait",
        "GOMP_taskgroup_end",
        "__kmpc_barrier",
        "pthread_mutex_lock",
        "pthread_spin_lock",
        "pthread_rwlock_wrlock",
        "pthread_cond_timedwait",
        "omp_set_lock [OpenMP]",
        "omp_set_nest_lock [OpenMP]",
        opari("critical (critical enter/exit)")}},
      {"communication",
       {"ncclAllReduce", "ncclGroupEnd", "shmem_barrier_all",
        "void shmem_double_put(double *, size_t, int) C", "shmem_quiet", "MPIX_Comm_agree()",
        "PMPIX_Allreduce_init", "gasnet_AMPoll", "gasnete_barrier_wait", "upc_memget", "mpi_allreduce_"}}};
  Timers timers;
  for (const auto& entry : names) {
    for (const std::string& name : entry.second) timers.push_back({name, 0.125});
  }
  const TimedRun run({{0, 0, in_ten_seconds(timers)}});
  std::map<std::string, Row> by_name;
  for (const Row& row : rows(run, {"activity", "@1", "--by", "event"})) by_name[row.text("event")] = row;
  for (const auto& [activity, listed] : names) {
    for (const std::string& name : listed) EXPECT_EQ(by_name.at(name).number(activity), 0.125) << name;
  }
  const auto share = [&](const char* activity) {
    return 0.0125 * static_cast<double>(names.at(activity).size());
  };
  EXPECT_NEAR(run.efficiency(), 1 - share("idle") - share("communication"), 1e-9);
  EXPECT_NEAR(rows(run, {"imbalance", "@1", "--category", "MPI"}).at(0).number("mean"),
              share("communication"), 1e-9);
}

TEST(Work, WhatCannotShowWasteIsNotCalledPerfect) {
  const TimedRun run({{0, 0, {{"relax", 10}}}, {1, 0, {{"relax", 10}}}});
  for (const char* command : {"scaling", "imbalance", "diagnose"}) {
    const Outcome outcome = run.run({command, "@1"});
    EXPECT_THAT(outcome.out, AllOf(Not(HasSubstr("No waste")), Not(::testing::ContainsRegex("100.0%\n"))))
        << command;
    EXPECT_THAT(outcome.err, HasSubstr("no communication between ranks was timed")) << command;
  }
}

TEST(Work, RanksThatEndEarlyAreToldOf) {
  const TimedRun run({{0, 0, {{"relax", 10}}},
                      {1, 0, {{"relax", 0.2}}},
                      {2, 0, {{"relax", 0.2}}},
                      {3, 0, {{"relax", 0.2}}}});
  EXPECT_THAT(run.run({"imbalance", "@1"}).err, HasSubstr("26.5%"));
  EXPECT_EQ(rows(run, {"imbalance", "@1"}).at(0).number("load_balance"), 1);
}

TEST(Rules, AUsersRuleHoldsForItsApplicationUntilItIsRemoved) {
  const TimedRun run(
      {{0, 0, in_ten_seconds({{"halo_swap", 1}})}, {1, 0, in_ten_seconds({{"halo_swap", 5}})}});
  run.output({"rules", "--app", "other", "--add", "idle", "halo"});
  EXPECT_EQ(run.efficiency(), 1);

  const Outcome added = run.run({"rules", "--add", "communication", "^halo_"});
  EXPECT_EQ(added.out, "Added rule 2 for a\n");
  EXPECT_THAT(added.err, HasSubstr("halo_swap"));
  EXPECT_NEAR(run.efficiency(), 0.7, 1e-9);
  EXPECT_NEAR(query(run, "select sum(communication) as x from activity('a')").at(0).number("x"), 6, 1e-9);
  EXPECT_EQ(run.scaling("parallel_efficiency", {"--communication", "^MPI_"}), 1) << "a flag replaces it";

  const auto listed = rows(run, {"rules", "--app", "a"});
  EXPECT_EQ(listed.at(0).text("pattern") + " " + listed[0].text("activity") + " " + listed[0].text("source"),
            "^halo_ communication user");
  EXPECT_EQ(listed.at(1).text("source"), "MPI");

  run.output({"rules", "--remove", "2"});
  EXPECT_EQ(run.efficiency(), 1);
}

TEST(Rules, AMistakeStoresNothing) {
  const TimedRun run({{0, 0, in_ten_seconds({})}});
  const std::size_t built_in = rows(run, {"rules"}).size();
  EXPECT_EQ(run.run({"rules", "--add", "idle", "(unclosed"}).status, 2);
  EXPECT_EQ(run.run({"rules", "--add", "resting", "x"}).status, 2);
  EXPECT_EQ(run.run({"rules", "--add", "idle", ""}).status, 2);
  EXPECT_EQ(run.run({"rules", "--app", "", "--add", "idle", "x"}).status, 2);
  EXPECT_EQ(run.run({"rules", "--remove", "1"}).status, 1);
  EXPECT_EQ(rows(run, {"rules"}).size(), built_in);
  EXPECT_EQ(rows(Vault(), {"rules"}).size(), built_in) << "it needs no store";
}

}  // namespace
}  // namespace perfvault::testing
