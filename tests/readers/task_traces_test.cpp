// SimGrid's and StarPU's ways of writing Paje.
#include "tests/readers/inputs.hpp"
#include "tests/support/paje_samples.hpp"

namespace perfvault::testing {
namespace {

std::string two_hosts() { return paje_definitions() + "1 H 0 HOST\n7 0 h1 H 0 alpha\n7 0 h2 H 0 beta\n"; }
constexpr const char* actor_types = "1 A H ACTOR\n3 AS A ACTOR_STATE\n";
constexpr const char* two_ranks = "1 M 0 MPI\n3 MS M MPI_STATE\n7 0 r0 M 0 rank-0\n7 0 r1 M 0 rank-1\n";

TEST(SimGrid, ARankAndItsActorAreOneProcessor) {
  const Imports vault;
  vault.import(vault.write("run.trace", two_hosts() + actor_types + two_ranks +
                                            "7 0 a0 A h1 0-1\n7 0 a1 A h2 1-2\n7 0 a2 A h2 monitor-3\n"
                                            "11 0 r0 MS computing\n11 0 a0 AS execute\n11 0 r1 MS computing\n"
                                            "11 0 a1 AS execute\n11 0 a2 AS sleep\n12 2 r1 MS\n12 2 a1 AS\n"
                                            "11 2 r1 MS PMPI_Barrier\n12 10 r0 MS\n"));
  EXPECT_THAT(vault.regions(), ElementsAre("PMPI_Barrier 8", "computing 12", "sleep 10"));
  EXPECT_EQ(vault.number("threads", "trial"), 3);
}

TEST(SimGrid, AnActorThatMovesStaysOneProcessor) {
  const std::string before = two_hosts() + actor_types + "7 0 a A h1 walker-1\n11 0 a AS execute\n";
  const std::string same_type = "8 4 a A\n7 4 b A h2 walker-1\n";
  for (const std::string& rest :
       {"12 4 a AS\n" + same_type + "11 4 b AS execute\n12 10 b AS\n", same_type + "12 10 b AS\n",
        std::string("1 B H ACTOR\n3 BS B ACTOR_STATE\n6 s BS sleep \"0 0 0\"\n8 4 a A\n7 4 b B h2 walker-1\n"
                    "11 4 b BS execute\n12 10 b BS\n")}) {
    const Imports vault;
    vault.import(vault.write("run.trace", before + rest));
    EXPECT_THAT(vault.regions(), ElementsAre("execute 10"));
    EXPECT_EQ(vault.number("threads", "trial"), 1);
    EXPECT_EQ(vault.warnings(), "");
  }
}

TEST(SimGrid, ATraceOfVariablesGivesItsGauges) {
  const Imports vault;
  vault.import(vault.write(
      "run.trace",
      two_hosts() + "4 u H speed_used\n13 0 h1 u 1000\n13 0 h2 u 1000\n15 4 h2 u 1000\n8 10 h1 H\n"));
  EXPECT_EQ(vault.number("sum(value * duration_ns) / 1e9", "gauge"), 14000);
  EXPECT_THAT(vault.warnings(), HasSubstr("tracing/actor"));
}

TEST(SimGrid, EveryStateOfAReplayButComputingIsAnMpiCall) {
  const Imports vault;
  vault.import(
      vault.write("run.trace", paje_definitions() + two_ranks +
                                   "10 0 r0 MS computing\n10 0 r1 MS computing\n10 2 r1 MS action_bcast\n"
                                   "10 4 r1 MS kernel\n10 7 r1 MS gather\n10 9 r1 MS sleeping\n8 10 r1 M\n"));
  const Row rank = rows(vault, {"timeline", "@1"}).at(1);
  EXPECT_NEAR(rank.number("working_s"), 2, 1e-9);
  EXPECT_NEAR(rank.number("communication_s"), 7, 1e-9);
  EXPECT_NEAR(rank.number("idle_s"), 1, 1e-9);
}

TEST(StarPu, SubmittingIsOverheadInTheSpellingOfVersion12) {
  const Imports vault;
  vault.import(vault.write("run.trace", starpu_preamble() + starpu_worker(0, "CPU0") +
                                            "6 Su WS \"Submiting task\" \"0 0 0\"\n10 0 w0 WS gemm\n"
                                            "11 3000 w0 WS Su\n12 7000 w0 WS\n8 10000 t0 T\n"));
  EXPECT_NEAR(rows(vault, {"timeline", "@1"}).at(0).number("overhead_s"), 4, 1e-9);
}

}  // namespace
}  // namespace perfvault::testing
