#include <fmt/core.h>
#include <gmock/gmock.h>

#include <functional>
#include <utility>

#include "tests/support/flat_trials.hpp"
#include "tests/support/gromacs.hpp"
#include "tests/support/paje_samples.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using Values = std::vector<double>;

/// Adds the call in which every rank waits for the busiest.
Trial synchronised(RegionValues regions, const std::string& call = "MPI_Allreduce") {
  Values waits(regions[0].second.size());
  for (const auto& region : regions)
    std::transform(waits.begin(), waits.end(), region.second.begin(), waits.begin(), std::plus());
  const double busiest = *std::max_element(waits.begin(), waits.end());
  for (double& wait : waits) wait = busiest - wait + 0.1;
  regions.emplace_back(call, waits);
  return flat_trial(regions);
}

Trial as_threads(Trial trial, ThreadKind kind = ThreadKind::cpu) {
  for (Thread& thread : trial.threads) {
    thread.thread = std::exchange(thread.rank, 0);
    thread.kind = kind;
  }
  return trial;
}

/// Also runs each finding's command as a user would, and checks that no second is claimed twice.
std::vector<Row> findings_of(const Vault& vault, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "diagnose");
  arguments.insert(arguments.end(), {"--db", vault.store()});
  auto findings = rows(vault, arguments);
  double claimed = 0;
  for (const Row& finding : findings) {
    const Outcome outcome =
        run({.command = {"/bin/sh", "-c", "PATH=\"$0\"; " + finding.text("command"), build_path("")}});
    EXPECT_EQ(outcome.status, 0) << finding.text("command") << "\n" << outcome.err;
    EXPECT_NE(outcome.out, "");
    if (finding.text("scope") == "run") claimed += finding.number("share");
  }
  EXPECT_LE(claimed, 1 + 1e-9);
  return findings;
}

std::vector<Row> findings_of(Trial trial) {
  const Vault vault;
  store_trial(vault, std::move(trial), "a/e/run");
  return findings_of(vault, {"@1"});
}

std::vector<std::string> ids(const std::vector<Row>& findings) {
  std::vector<std::string> result;
  for (const Row& finding : findings) result.push_back(finding.text("finding"));
  return result;
}

/// The message of the one finding, which must be this one.
std::string only(const std::vector<Row>& findings, const std::string& id, const std::string& event,
                 double seconds) {
  EXPECT_THAT(ids(findings), ElementsAre(id));
  if (findings.empty()) return {};
  EXPECT_EQ(findings[0].is_null("event") ? "" : findings[0].text("event"), event);
  EXPECT_NEAR(findings[0].number("seconds"), seconds, 1e-6);
  return findings[0].text("message");
}

TEST(Diagnose, AHealthyRunHasNoFindings) {
  EXPECT_THAT(
      findings_of(synchronised(
          {{"solve", {10, 10.2, 9.9, 10.1}}, {"output", {0.1, 0, 0, 0}}, {"MPI_Wait", Values(4, 0.8)}})),
      IsEmpty());
  EXPECT_THAT(findings_of(flat_trial({{"solve", {10}}})), IsEmpty());
  // Regions that make up for each other cost nothing.
  EXPECT_THAT(findings_of(synchronised({{"near", {4, 5, 6, 7}}, {"far", {7, 6, 5, 4}}})), IsEmpty());

  const Vault vault;
  store_trial(vault, synchronised({{"solve", {10, 10}}}), "a/e/run");
  EXPECT_EQ(vault.output({"diagnose", "@1"}),
            "No waste worth fixing shows in the measurements of a/e/run.\n");
}

TEST(Diagnose, NineSamplesAThreadAreNotJudged) {
  SKIP_WITHOUT_CORPUS();
  const Vault vault;
  vault.output({"import", corpus_path("hpctoolkit/v4-loops-perf")});
  const Outcome coarse = vault.run({"diagnose", "@1"});
  EXPECT_THAT(coarse.out, HasSubstr("Too little was measured"));
  EXPECT_THAT(coarse.err, HasSubstr("samples about 100 ms apart"));
  EXPECT_THAT(vault.run({"diagnose", "@1", "--metric", "perf::cpu-clock"}).out, HasSubstr("No waste"));
}

TEST(Diagnose, ATinyRunIsNotJudged) {
  const Vault vault;
  store_trial(vault, flat_trial({{"solve", {0.001, 0.004}}}), "a/e/run");
  const Outcome outcome = vault.run({"diagnose", "@1"});
  EXPECT_THAT(outcome.out, HasSubstr("Too little was measured"));
  EXPECT_THAT(outcome.err, HasSubstr("too short"));
  EXPECT_EQ(vault.run({"diagnose", "@1", "--metric", "tme"}).status, 1);
}

TEST(Diagnose, AnImbalancedRegionAndItsWaitAreOneFinding) {
  EXPECT_THAT(only(findings_of(synchronised({{"solve", Values(4, 5)}, {"ice", {1, 2, 3, 6}}})),
                   "imbalanced-region", "ice", 3),
              AllOf(HasSubstr("6.00 s on rank 3"), HasSubstr("wait in MPI_Allreduce")));
}

TEST(Diagnose, PhasesWithOppositeImbalanceBothCount) {
  const auto findings = findings_of(flat_trial({{"near", {4, 5, 6, 7}},
                                                {"MPI_Barrier", {3, 2, 1, 0}},
                                                {"far", {7, 6, 5, 4}},
                                                {"MPI_Allreduce", {0, 1, 2, 3}}}));
  ASSERT_THAT(ids(findings), ElementsAre("imbalanced-region", "imbalanced-region"));
  EXPECT_NEAR(findings[0].number("seconds") + findings[1].number("seconds"), 3, 1e-9);
}

TEST(Diagnose, WaitingForDiffuseImbalance) {
  RegionValues regions;
  for (int region = 0; region < 8; ++region)
    regions.emplace_back(fmt::format("step{}", region), Values{1, 1.2, 1.4, 1.6, 1.8, 2});
  only(findings_of(synchronised(regions)), "wait-is-imbalance", "MPI_Allreduce", 4);
  only(findings_of(flat_trial(regions)), "imbalanced-ranks", "step0", 4);
}

TEST(Diagnose, SerialWorkOfOneRank) {
  only(findings_of(synchronised({{"solve", Values(4, 10)}, {"read", {4, 0, 0, 0}}}, "MPI_Bcast")),
       "serial-work", "read", 3);
  only(findings_of(synchronised({{"solve", Values(4, 10)}, {"read", {4.3, 0.3, 0.3, 0.3}}})), "serial-work",
       "read", 3);
}

TEST(Diagnose, ASlowRankOrHost) {
  const auto slowed = [](const Values& factors) {
    RegionValues regions{{"solve", factors}, {"mix", factors}};
    for (double& value : regions[0].second) value *= 4;
    return findings_of(synchronised(regions));
  };
  EXPECT_THAT(only(slowed({1, 1, 1, 1, 1, 1.5, 1, 1}), "slow-rank", "solve", 2.5),
              HasSubstr("Rank 5 on node2"));
  EXPECT_THAT(only(slowed({1, 1, 1.4, 1.4, 1, 1, 1, 1}), "slow-host", "solve", 2), HasSubstr("node1"));
}

TEST(Diagnose, GroupsAreComparedWithinThemselves) {
  EXPECT_THAT(only(findings_of(synchronised({{"ocean", {9, 9, 9, 9, 0, 0}}, {"ice", {0, 0, 0, 0, 3, 3}}})),
                   "rank-groups", "ocean", 2),
              AllOf(HasSubstr("4 run ocean"), HasSubstr("2 run ice")));
}

TEST(Diagnose, StartupAndCommunication) {
  only(findings_of(flat_trial({{"solve", {8, 8}}, {"MPI_Init", {1.5, 1.5}}, {"MPI_Finalize", {0.5, 0.5}}})),
       "startup-cost", "MPI_Init", 2);
  only(findings_of(flat_trial({{"solve", {6, 6}}, {"MPI_Alltoall", {4, 4}}})), "communication-cost",
       "MPI_Alltoall", 4);
  // To wait in MPI_Finalize for a busier rank is no cost of shutting down.
  only(findings_of(synchronised({{"solve", {4, 8}}}, "MPI_Finalize")), "imbalanced-region", "solve", 2);
}

TEST(Diagnose, TheVerdictNamesACallOnlyIfItIsNearlyAllOfTheCost) {
  const Vault vault;
  store_trial(vault, flat_trial({{"solve", {6, 6}}, {"MPI_Alltoall", {4, 4}}}), "a/e/one");
  store_trial(vault, flat_trial({{"solve", {6, 6}}, {"MPI_Alltoall", {2.5, 2.5}}, {"MPI_Bcast", {1.5, 1.5}}}),
              "a/e/two");
  EXPECT_THAT(vault.output({"diagnose", "@1"}), HasSubstr("is communication in MPI_Alltoall, with 4.00 s"));
  EXPECT_THAT(vault.output({"diagnose", "@2"}), HasSubstr("is communication, with 4.00 s"));
}

TEST(Diagnose, AMainThreadsSerialTimeIsNoImbalance) {
  const RegionValues regions{
      {"loop", Values(4, 6)}, {"setup", {4, 0, 0, 0}}, {"gomp_barrier_wait", {0, 4, 4, 4}}};
  only(findings_of(as_threads(flat_trial(regions))), "serial-work", "setup", 3);
  only(findings_of(as_threads(synchronised({{"loop", {2, 4, 6, 8}}}, "gomp_barrier_wait"))),
       "imbalanced-threads", "loop", 3);
  only(findings_of(as_threads(flat_trial({{"loop", {5, 5}}, {"gomp_mutex_lock_slow", {5, 5}}}))),
       "waiting-cost", "gomp_mutex_lock_slow", 5);
}

TEST(Diagnose, SerialWorkAndAnUnevenLoopBothCount) {
  const auto findings = findings_of(as_threads(
      flat_trial({{"loop", {2, 4, 6, 8}}, {"setup", {8, 0, 0, 0}}, {"gomp_barrier_wait", {6, 12, 10, 8}}})));
  ASSERT_THAT(ids(findings), ElementsAre("serial-work", "imbalanced-threads"));
  EXPECT_NEAR(findings[0].number("seconds"), 6, 1e-9);
  EXPECT_NEAR(findings[1].number("seconds"), 3, 1e-9);
}

TEST(Diagnose, HelperThreadsDoNotCount) {
  EXPECT_THAT(findings_of(as_threads(flat_trial(
                  {{"loop", {10, 10, 0, 0}}, {"__GI___poll", {0, 0, 10, 0}}, {"log", {0, 0, 0, 0.1}}}))),
              IsEmpty());
  EXPECT_THAT(findings_of(as_threads(flat_trial({{"pthread_join", {10, 0, 0}}, {"loop", {0, 10, 10}}}))),
              IsEmpty());
}

TEST(Diagnose, SamplingNoiseIsNoImbalance) {
  const auto sampled = [](double scale) {
    Values costs{0.9, 1.0, 1.15, 0.95, 1.0, 1.0, 0.85, 1.15};
    for (double& cost : costs) cost *= scale;
    Trial trial = synchronised({{"solve", costs}});
    trial.calls.clear();
    return ids(findings_of(std::move(trial)));
  };
  EXPECT_THAT(sampled(1), IsEmpty());
  EXPECT_THAT(sampled(100), ElementsAre("imbalanced-region"));
}

TEST(Diagnose, StarvedWorkers) {
  const Vault vault;
  vault.output({"import", vault.write("tasks.trace", simulated_starpu_trace(4, 1000))});
  const auto findings = findings_of(vault, {"@1"});
  ASSERT_THAT(findings, Not(IsEmpty()));
  EXPECT_EQ(findings[0].text("finding"), "starved-workers");
  EXPECT_NEAR(findings[0].number("seconds"), 0.3, 0.005);
}

TEST(Diagnose, AnIdleWorkerCountsByItsSpeed) {
  const auto with_devices = [](const Values& gemm, const Values& calls, const Values& idle) {
    Trial trial = as_threads(flat_trial({{"gemm", gemm}, {"Idle", idle}}), ThreadKind::worker);
    trial.events[1].activity = Activity::idle;
    trial.calls[0].exclusive = calls;
    trial.threads[0].device = "CUDA";
    trial.threads[1].device = "CPU";
    return findings_of(std::move(trial));
  };
  // The GPU is 19 times as fast, so it is 95% of the machine.
  EXPECT_THAT(with_devices({10, 1}, {190, 1}, {0, 9}), IsEmpty());
  only(with_devices({4, 10}, {76, 10}, {6, 0}), "idle-gpu", "Idle", 5.7);
}

TEST(Diagnose, AnIdleGpuStream) {
  Trial trial = as_threads(flat_trial({{"host", {10, 0}}, {"kernel", {0, 1}}}));
  trial.threads[1].kind = ThreadKind::gpu;
  only(findings_of(std::move(trial)), "idle-gpu", "", 9);
}

void store_study(const Vault& vault, const std::function<RegionValues(std::size_t, double)>& regions) {
  for (const std::size_t ranks : {1U, 2U, 4U, 8U}) {
    store_trial(vault, flat_trial(regions(ranks, static_cast<double>(ranks))),
                fmt::format("a/it's a study/{}", ranks));
  }
}

TEST(Diagnose, AStudyThatScalesHasNoFindings) {
  const Vault strong, weak;
  store_study(strong, [](std::size_t ranks, double p) {
    return RegionValues{{"solve", Values(ranks, 80 / p)}};
  });
  EXPECT_THAT(findings_of(strong, {"a"}), IsEmpty());
  store_study(weak, [](std::size_t ranks, double) { return RegionValues{{"solve", Values(ranks, 80)}}; });
  EXPECT_THAT(findings_of(weak, {"a"}), IsEmpty());
  EXPECT_THAT(weak.run({"diagnose", "a"}).err, HasSubstr("--strong"));
  EXPECT_THAT(ids(findings_of(weak, {"a", "--strong"})), ElementsAre("scaling-loss", "serial-work"));
}

TEST(Diagnose, AStudyThatSlowsDown) {
  const Vault vault;
  store_study(vault, [](std::size_t ranks, double p) {
    return RegionValues{{"solve", Values(ranks, 80 / p)},
                        {"setup", Values(ranks, 10)},
                        {"MPI_Alltoall", Values(ranks, 4 * (p - 1))}};
  });
  const auto findings = findings_of(vault, {"a", "--idle", "^it's$"});
  ASSERT_THAT(ids(findings),
              ElementsAre("scaling-loss", "communication-cost", "serial-work", "slower-at-scale"));
  EXPECT_NEAR(findings[0].number("seconds"), 48 - 90. / 8, 1e-9);
  EXPECT_NEAR(findings[2].number("seconds"), 10 - 10. / 8, 1e-9);
  EXPECT_NEAR(findings[3].number("seconds"), 48 - 42, 1e-9);
  EXPECT_EQ(findings[3].text("event"), "MPI_Alltoall");
}

TEST(Diagnose, ASlowdownCountsWhileItLasts) {
  const auto history = [](int first_slow, int last_slow) {
    const Vault vault;
    for (int day = 1; day <= 24; ++day) {
      const double solve = (day >= first_slow && day <= last_slow ? 13 : 10) + 0.01 * (day % 2);
      store_trial(vault, flat_trial({{"solve", {solve}}, {"setup", {2}}}), fmt::format("a/nightly/{}", day),
                  {}, fmt::format("2025-03-{:02}", day));
    }
    return findings_of(vault, {"a/nightly"});
  };
  const auto lasting = history(13, 24);
  EXPECT_THAT(only(lasting, "slowdown", "solve", 3), HasSubstr("2025-03-13"));
  EXPECT_THAT(ids(history(24, 24)), ElementsAre("slowdown"));
  EXPECT_THAT(history(9, 16), IsEmpty());
  EXPECT_THAT(history(0, 0), IsEmpty());
}

TEST(Diagnose, CommandsRunWhateverARegionIsCalled) {
  for (const std::string name : {"it's $(exit 3) \"x\" `y` *", "--db", "a => b", "17", "two\nlines"}) {
    only(findings_of(synchronised({{name, {2, 8}}})), "imbalanced-region", name, 3);
  }
}

TEST(Diagnose, FindsWhatIsKnownOfGromacs) {
  SKIP_WITHOUT_CORPUS();
  const Vault vault;
  import_gromacs(vault);
  const auto message = [&](const std::string& trials, const std::string& id) {
    for (const Row& finding : rows(vault, {"diagnose", trials})) {
      if (finding.text("finding") == id) return finding.text("message");
    }
    return std::string();
  };
  EXPECT_THAT(message("gromacs", "slower-at-scale"),
              HasSubstr("256 processors take longer than 128: 49.5 s against 45.3 s"));
  EXPECT_THAT(
      message("gromacs", "scaling-loss"),
      HasSubstr(
          "86.3%: MPI_Sendrecv 21.1, MPI_Bcast 17.3, MPI_Recv 16.7, MPI_Finalize 10.5 and MPI_Init 6.9"));
  EXPECT_THAT(message("gromacs", "rank-groups"),
              AllOf(HasSubstr("162 run"), HasSubstr("94 run"), HasSubstr("10 + 6 at 16")));
  for (const auto& [ranks, mesh] : {std::pair(16, 6), {32, 12}, {64, 19}, {128, 53}, {256, 94}}) {
    EXPECT_THAT(message(fmt::format("gromacs/strong/{}", ranks), "rank-groups"),
                AllOf(HasSubstr(fmt::format(" {} run do_nonbonded", ranks - mesh)),
                      HasSubstr(fmt::format(" {} run", mesh)), HasSubstr("solve_pme")));
  }
  EXPECT_EQ(message("gromacs/strong/8", "rank-groups"), "");
  EXPECT_THAT(findings_of(vault, {"gromacs"}), Not(IsEmpty()));
  EXPECT_THAT(findings_of(vault, {"gromacs/strong/2"}), IsEmpty());
}

TEST(Diagnose, ReadsRealRunsAsTheirOwnersWould) {
  SKIP_WITHOUT_CORPUS();
  const auto ids_of = [](const std::string& input) {
    const Vault vault;
    vault.output({"import", corpus_path(input)});
    return ids(findings_of(vault, {"@1"}));
  };
  EXPECT_THAT(ids_of("hpctoolkit/legacy-kripke-64"), IsEmpty());
  EXPECT_THAT(ids_of("hpctoolkit/v4-loops-cputime-t"), IsEmpty());
  EXPECT_THAT(ids_of("hpctoolkit/v4-cpi"), IsEmpty());
  EXPECT_THAT(ids_of("hpctoolkit/v4-issue-233"), ElementsAre("scattered-losses", "serial-work"));
  EXPECT_THAT(ids_of("hpctoolkit/v4-vectoradd-gpu"), ElementsAre("idle-gpu"));
  EXPECT_THAT(ids_of("paje/starpu-2015-cholesky-4cpu.trace"), IsEmpty());
  EXPECT_THAT(ids_of("paje/starpu14-mpi-cholesky-2ranks.trace"),
              ElementsAre("startup-cost", "starved-workers", "runtime-overhead"));
}

}  // namespace
}  // namespace perfvault::testing
