// Which threads are processors.
#include "tests/verdicts/runs.hpp"

namespace perfvault::testing {
namespace {

TEST(Processors, TausThreadsForGpuRecordsAreNone) {
  for (const char* key :
       {"CUDA Context", "CUDA Stream", "L0_GPU_ID", "ROCM_GPU_ID", "ROCM_THREAD_ID", "NCCL_RANK_ID"}) {
    const TimedRun run(
        {{0, 0, in_ten_seconds({})}, {0, 1, in_ten_seconds({{"axpy(float*)", 1}}), {{key, "0"}}}});
    EXPECT_EQ(run.scaling("processors"), 1) << key;
    EXPECT_THAT(findings_in(run), ElementsAre("idle-gpu 9")) << key;
  }
}

std::vector<TimedThread> ranks_with_sleepers() {
  std::vector<TimedThread> threads;
  for (const int rank : {0, 1}) {
    threads.push_back({rank, 0, in_ten_seconds({{"MPI_Barrier()", 5. * rank}})});
    threads.push_back({rank, 1, in_ten_seconds({{"epoll_wait", 10}})});
    threads.push_back({rank, 2, in_ten_seconds({{"poll", 10}})});
  }
  return threads;
}

TEST(Processors, SleepersAreLeftOutAndShowSaysWhy) {
  const TimedRun run(ranks_with_sleepers());
  EXPECT_EQ(run.scaling("processors"), 2);
  EXPECT_NEAR(run.efficiency(), 0.75, 1e-9);
  auto facts = rows(run, {"show", "@1"});
  std::erase_if(facts, [](const Row& fact) { return fact.text("section") != "left out"; });
  ASSERT_EQ(facts.size(), 1);
  EXPECT_THAT(facts[0].text("key"), HasSubstr("asleep"));
  EXPECT_EQ(facts[0].number("value"), 4);
  EXPECT_THAT(facts[0].text("detail"), HasSubstr("rank 1 thread 2"));
}

TEST(Processors, AFlagChoosesOthers) {
  const TimedRun run(ranks_with_sleepers());
  const std::vector<std::string> chosen{"--processor-threads", "thread [01]$"};
  EXPECT_EQ(run.scaling("processors", chosen), 4);
  EXPECT_NEAR(run.scaling("parallel_efficiency", chosen), 15. / 40, 1e-9);
}

TEST(Processors, OneLightThreadIsAHelperButSeveralAreATeam) {
  const TimedThread main{0, 0, in_ten_seconds({{"relax", 10}})};
  const Timers light = in_ten_seconds({{"compress", 2}, {"pthread_cond_wait", 8}});
  EXPECT_EQ(TimedRun({main, {0, 1, light}}).scaling("processors"), 1);
  EXPECT_NEAR(TimedRun({main, {0, 1, light}, {0, 2, light}}).efficiency(), 14. / 30, 1e-9);
}

TEST(Processors, AFindingsEvidenceLeavesOutHelpersToo) {
  const Timers asleep{{"pthread_cond_wait", 10}};
  const TimedRun run({{0, 0, in_ten_seconds({{"relax", 9}, {"MPI_Barrier()", 1}})},
                      {0, 1, in_ten_seconds(asleep)},
                      {1, 0, in_ten_seconds({{"relax", 3}, {"MPI_Barrier()", 7}})},
                      {1, 1, in_ten_seconds(asleep)}});
  EXPECT_THAT(run.run({"diagnose", "@1"}).out, ::testing::HasSubstr("relax --sorted --processors"));
}

TEST(Processors, AStarvedOpenMpWorkerIsOne) {
  const std::string loop = "OpenMP_Work_Loop relax [{heat.c} {33, 0}]";
  const TimedRun run(
      {{0, 0, in_ten_seconds({{loop, 10}})},
       {0, 1, in_ten_seconds({{loop, 0.02}, {"OpenMP_Sync_Region_Barrier_Implicit relax", 9.98}})}});
  EXPECT_EQ(run.scaling("processors"), 2);
  EXPECT_NEAR(run.efficiency(), 0.501, 1e-9);
}

TEST(Processors, EmptyThreadsAreInNoMean) {
  const TimedRun run(
      {{0, 0, {{"relax", 10}}}, {0, 1, {{"relax", 6}}}, {0, 2, {{"relax", 0}}}, {0, 3, {{"relax", 0}}}});
  EXPECT_EQ(rows(run, {"imbalance", "@1", "--by", "event"}).at(0).number("mean"), 8);
  EXPECT_THAT(run.output({"top", "@1"}), HasSubstr("8.00 s"));
}

TEST(Processors, OfLammpsAreItsOpenMpThreads) {
  SKIP_WITHOUT_CORPUS();
  const Imports vault;
  vault.import(corpus_path("hpctoolkit/v4-lammps-openmp"));
  const Row study = rows(vault, {"scaling", "@1"}).at(0);
  EXPECT_EQ(study.number("processors"), 16);
  EXPECT_NEAR(study.number("parallel_efficiency"), 978 / (16 * 68.4), 0.002);
}

TEST(Processors, AKernelsTimeIsTheGpus) {
  SKIP_WITHOUT_CORPUS();
  const Imports vault;
  vault.import(corpus_path("hpctoolkit/v4-loops-hip-amd-t"));
  double gpu = 0, cpu = 0;
  for (const Row& row : rows(vault, {"top", "@1", "--by", "device", "--metric", "GKER (sec)"})) {
    gpu += row.is_null("gpu_sum") ? 0 : row.number("gpu_sum");
    cpu += row.is_null("cpu_sum") ? 0 : row.number("cpu_sum");
  }
  EXPECT_NEAR(gpu, 1.527, 1e-3);
  EXPECT_EQ(cpu, 0);
}

}  // namespace
}  // namespace perfvault::testing
