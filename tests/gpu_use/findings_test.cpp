#include <gmock/gmock.h>

#include <algorithm>

#include "tests/gpu_use/traces.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

using ::testing::HasSubstr;

/// The only finding must be `id`. Returns its message.
std::string only_gpu_finding(const std::vector<WorkedTrace>& ranks, const std::string& id, double seconds) {
  const Vault vault;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank)
    vault.write(fmt::format("job/rank{}.json", rank), ranks[rank].json());
  vault.output({"import", vault.path("job")});
  const auto findings = rows(vault, {"diagnose", "@1"});
  EXPECT_EQ(findings.size(), 1) << vault.output({"diagnose", "@1"});
  EXPECT_EQ(findings.at(0).text("finding"), id);
  EXPECT_NEAR(findings.at(0).number("seconds"), seconds, 1e-9);
  return findings.at(0).text("message");
}

TEST(GpuFindings, AStarvedGpuNamesTheHostsCode) {
  WorkedTrace trace;
  for (int at = 0; at < 100'000; at += 10'000) {
    trace.range("load_batch", {at, at + 5990});
    trace.kernel("gemm", {at + 6000, at + 10'000}, trace.call({at + 5990, at + 6000}));
  }
  EXPECT_THAT(only_gpu_finding({trace}, "idle-gpu", 0.06), HasSubstr("the host is in load_batch (100%)"));
}

TEST(GpuFindings, TheHostsWaitForACopyIsCountedOnce) {
  WorkedTrace trace;
  trace.copy({0, 90'000}, trace.call({0, 5}, "cudaMemcpyAsync"));
  trace.kernel("gemm", {90'000, 100'000}, trace.call({5, 10}));
  trace.call({10, 100'000}, "cudaDeviceSynchronize");
  EXPECT_THAT(only_gpu_finding({trace}, "exposed-copies", 0.09), HasSubstr("Memcpy HtoD"));
}

TEST(GpuFindings, WhatComputingHidesIsNoLoss) {
  WorkedTrace trace;
  trace.kernel("gemm", {10, 100'000}, trace.call({0, 5}));
  trace.copy({10, 90'000}, trace.call({5, 10}, "cudaMemcpyAsync"), 8);
  trace.kernel("ncclKernel_AllReduce", {20, 90'000}, trace.call({10, 15}), 9);
  const Vault vault;
  vault.output({"import", vault.write("hidden.json", trace.json())});
  EXPECT_THAT(vault.output({"diagnose", "@1"}), HasSubstr("No waste worth fixing"));
}

TEST(GpuFindings, AQueueFromBeforeTheTraceIsNoIdleTime) {
  WorkedTrace trace;
  trace.kernel("gemm", {50'000, 100'000}, trace.call({0, 5}));
  const Vault vault;
  vault.output({"import", vault.write("late.json", trace.json())});
  EXPECT_THAT(rows(vault, {"diagnose", "@1"}), ::testing::IsEmpty());
}

TEST(GpuFindings, ManyTinyKernels) {
  WorkedTrace trace;
  for (int at = 0; at < 20'000; at += 10) trace.kernel("add", {at + 7, at + 10}, trace.call({at, at + 6}));
  // All gaps but the one before the first kernel.
  only_gpu_finding({trace}, "small-kernels", 1999 * 7e-6);
}

/// Ten steps of 10 ms on four ranks, each with its own clock. A collective fills what computing leaves.
std::vector<WorkedTrace> ranks_that_compute(const std::vector<int>& compute_us) {
  std::vector<WorkedTrace> ranks;
  for (const int compute : compute_us) {
    const int rank = static_cast<int>(ranks.size());
    WorkedTrace& trace = ranks.emplace_back(rank, 4);
    for (int at = 777 * rank; at < 100'000; at += 10'000) {
      trace.kernel("gemm", {at, at + compute}, trace.call({at, at + 5}));
      trace.kernel("ncclKernel_AllReduce", {at + compute, at + 10'000}, trace.call({at + 5, at + 10}));
    }
  }
  return ranks;
}

TEST(GpuFindings, TheRankThatCommunicatesLeastHoldsUpTheOthers) {
  // Three of four ranks wait 4 ms in each of ten steps.
  EXPECT_THAT(
      only_gpu_finding(ranks_that_compute({5500, 5500, 9500, 5500}), "late-gpu-rank", 0.03),
      ::testing::AllOf(HasSubstr("Rank 2 GPU 0 is the last to reach 10 of 10"), HasSubstr("even out")));
}

TEST(GpuFindings, EvenRanksBlameNobodyForTheirCommunication) {
  only_gpu_finding(ranks_that_compute({6000, 6000, 6000, 6000}), "exposed-communication", 0.04);
}

/// From the ninth of sixteen nights on, the second of two lambdas takes 30 ms in place of 20.
void import_nights(const Vault& vault, bool host_waits) {
  for (int night = 1; night <= 16; ++night) {
    WorkedTrace trace;
    const int end = (night > 8 ? 60'000 : 50'000) + 20 * (night % 3) + night;
    trace.kernel("void run<solve(int)::{lambda(int)#1}>(int)", {10, 30'000}, trace.call({0, 5}));
    trace.kernel("void run<solve(int)::{lambda(int)#2}>(int)", {30'000, end}, trace.call({5, 10}));
    if (host_waits) {
      trace.call({10, end}, "cudaDeviceSynchronize");
    } else {
      trace.range("write_output", {10, 100'000 + 20 * (night % 3)});
    }
    vault.output({"import", vault.write(fmt::format("{}.json", night), trace.json()), "--app", "app",
                  "--date", fmt::format("2025-03-{:02}", night), "--tag", fmt::format("night={}", night)});
  }
}

TEST(GpuHistory, TheSlowerKernelIsNamedAndNotTheHostsWaitForIt) {
  const Vault vault;
  import_nights(vault, true);
  const auto causes = rows(vault, {"changes", "app", "--by", "event"});
  ASSERT_EQ(causes.size(), 1);
  EXPECT_THAT(causes[0].text("event"), HasSubstr("#2"));
  EXPECT_EQ(causes[0].number("trial_id"), 9);
  EXPECT_NEAR(rows(vault, {"history", "app", "--event", "run<solve::lambda#2>"}).at(8).number("value"),
              0.030009, 1e-9);
  EXPECT_NEAR(rows(vault, {"sweep", "app", "--over", "night", "--event", "run<solve::lambda#2>"})
                  .at(8)
                  .number("value"),
              0.030009, 1e-9);

  const auto regions = rows(vault, {"compare", "@3", "@9"});
  const auto kernel =
      std::ranges::find(regions, "GPU_TIME", [](const Row& row) { return row.text("metric"); });
  ASSERT_NE(kernel, regions.end());
  EXPECT_THAT(kernel->text("event"), HasSubstr("#2"));
  EXPECT_NEAR(kernel->number("difference"), 0.010006, 1e-9);
}

TEST(GpuHistory, ASlowerKernelThatTheHostHidesGetsANote) {
  const Vault vault;
  import_nights(vault, false);
  const Outcome outcome = vault.run({"changes", "app", "--format", "json"});
  EXPECT_THAT(parse_rows(outcome.out), ::testing::IsEmpty());
  EXPECT_THAT(outcome.err, HasSubstr("On the GPU, run<solve::lambda#2> went from 0.02 s to 0.03 s"));
}

}  // namespace
}  // namespace perfvault::testing
