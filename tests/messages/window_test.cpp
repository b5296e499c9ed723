#include "tests/messages/traced.hpp"

namespace perfvault::testing {
namespace {

TEST(CriticalPath, RunsThroughTheRanksThatAreWaitedFor) {
  const TracedVault vault(chain_of_waits());
  EXPECT_EQ(vault.milliseconds({"critical-path", "@1", "--by", "thread"}, {"thread"}),
            (Milliseconds{{"rank 0", 610}, {"rank 1", 100}, {"rank 2", 200}}));
  EXPECT_EQ(
      vault.milliseconds({"critical-path", "@1"}, {"event"}),
      (Milliseconds{{"assemble", 600}, {"MPI_Recv", 40}, {"pack", 80}, {"solve", 180}, {"MPI_Barrier", 10}}));
  EXPECT_NEAR(rows(vault, {"critical-path", "@1"}).at(0).number("imbalance_s"), 0.4, 1e-9);
  EXPECT_EQ(vault.milliseconds({"critical-path", "@1", "--from", "0.55", "--to", "0.65"}, {"event"}),
            (Milliseconds{{"assemble", 50}, {"MPI_Recv", 20}, {"pack", 30}}));
}

TEST(IdealReplay, KeepsTheOrderOfWorkAndDropsTheTransfers) {
  const Row row = rows(TracedVault(chain_of_waits()), {"replay", "@1"}).at(0);
  EXPECT_NEAR(row.number("runtime_s"), 0.91, 1e-12);
  EXPECT_NEAR(row.number("ideal_runtime_s"), 0.86, 1e-12);
  EXPECT_NEAR(row.number("load_balance"), (690 + 180 + 380) / 3.0 / 690, 1e-12);
  EXPECT_NEAR(row.number("serialisation_efficiency"), 690 / 860.0, 1e-12);
  EXPECT_NEAR(row.number("transfer_efficiency"), 860 / 910.0, 1e-12);
}

/// From 1,000 to 1,100 ms, rank 0 sends and then works, while rank 1 works and then receives.
MessageTrace send_between_init_and_finalize(LinkKind kind) {
  MessageTrace trace(2);
  for (const ThreadIndex rank : {0U, 1U}) trace.run(rank, "MPI_Init", 0, 1000);
  trace.run(1, "solve", 1000, 1030);
  trace.message(trace.run(0, "MPI_Send", 1000, 1040), trace.run(1, "MPI_Recv", 1030, 1040), 8, kind);
  trace.run(0, "solve", 1040, 1100);
  trace.run(0, "MPI_Finalize", 1100, 2000);
  trace.run(1, "MPI_Finalize", 1040, 2000);
  return trace;
}

TEST(IdealReplay, OnlyASynchronousSendWaitsForItsReceive) {
  const auto ideal = [](LinkKind kind) {
    return rows(TracedVault(send_between_init_and_finalize(kind)), {"replay", "@1"})
        .at(0)
        .number("ideal_runtime_s");
  };
  EXPECT_NEAR(ideal(LinkKind::message), 0.06, 1e-12);
  EXPECT_NEAR(ideal(LinkKind::synchronous_message), 0.09, 1e-12);
}

TEST(PopFactors, TheWindowsAreKeptApartFromTheWholeRuns) {
  const TracedVault vault(send_between_init_and_finalize(LinkKind::synchronous_message));
  const Row row = rows(vault, {"scaling", "@1", "--pop"}).at(0);
  EXPECT_NEAR(row.number("communication_efficiency"), 60 / 2000.0, 1e-9);
  EXPECT_NEAR(row.number("window_communication_efficiency"), 0.6, 1e-9);
  EXPECT_NEAR(row.number("serialisation_efficiency"), 60 / 90.0, 1e-9);
  EXPECT_NEAR(row.number("transfer_efficiency"), 0.9, 1e-9);
  EXPECT_TRUE(row.is_null("openmp_parallel_efficiency"));
  EXPECT_TRUE(
      rows(vault, {"scaling", "@1", "--pop", "--within", "solve"}).at(0).is_null("transfer_efficiency"));
}

TEST(PopFactors, AHybridRunSplitsIntoMpiAndOpenmp) {
  Trial trial = flat_trial(
      {{"solve", {8, 4, 5, 3}}, {"MPI_Allreduce()", {1, 0, 4, 0}}, {"!$omp barrier @a.c:1", {1, 6, 1, 7}}});
  for (std::int64_t at = 0; at < 4; ++at) {
    Thread& thread = trial.threads[static_cast<std::size_t>(at)];
    thread.rank = at / 2;
    thread.thread = at % 2;
  }
  const Vault vault;
  store_trial(vault, std::move(trial), "app/hybrid/4");
  const Row row = rows(vault, {"scaling", "@1", "--pop"}).at(0);
  // Of 10 s, the ranks are outside MPI for 9 and 6; the threads work for 5 on average, and 8 at most.
  EXPECT_NEAR(row.number("mpi_parallel_efficiency"), 0.75, 1e-9);
  EXPECT_NEAR(row.number("mpi_load_balance"), 7.5 / 9, 1e-9);
  EXPECT_NEAR(row.number("mpi_communication_efficiency"), 0.9, 1e-9);
  EXPECT_NEAR(row.number("openmp_parallel_efficiency"), 5 / 7.5, 1e-9);
  EXPECT_NEAR(row.number("openmp_load_balance"), (5 / 8.0) / (7.5 / 9), 1e-9);
  EXPECT_NEAR(row.number("openmp_communication_efficiency"), 8 / 9.0, 1e-9);
}

}  // namespace
}  // namespace perfvault::testing
