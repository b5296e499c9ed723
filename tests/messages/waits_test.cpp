#include <fmt/core.h>
#include <rapidcheck.h>

#include <random>

#include "engine/messages/wait_forest.hpp"
#include "tests/messages/traced.hpp"

namespace perfvault::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

TEST(Waits, AreSummedByKindPathAndThread) {
  const TracedVault vault(chain_of_waits());
  EXPECT_EQ(vault.milliseconds({"waits", "@1"}, {"kind"}),
            (Milliseconds{{"late_sender", 1000}, {"wait_at_barrier", 390}}));
  EXPECT_EQ(vault.milliseconds({"waits", "@1", "--by", "event"}, {"path"}),
            (Milliseconds{{"main => MPI_Recv", 1000}, {"main => MPI_Barrier", 390}}));
  EXPECT_EQ(vault.milliseconds({"waits", "@1", "--by", "thread"}, {"thread"}),
            (Milliseconds{{"rank 0", 200}, {"rank 1", 690}, {"rank 2", 500}}));
}

TEST(Waits, ACauseAnswersForTheWholeChain) {
  const TracedVault vault(chain_of_waits());
  // Rank 2 waits for rank 0 through rank 1 until 600, and then for rank 1 itself.
  EXPECT_EQ(vault.causes(), (Milliseconds{{"rank 0 assemble", 900},
                                          {"rank 1 MPI_Recv", 20},
                                          {"rank 1 pack", 80},
                                          {"rank 2 MPI_Recv", 30},
                                          {"rank 2 solve", 360}}));
  EXPECT_NEAR(rows(vault, {"waits", "@1", "--by", "cause"}).at(0).number("direct_s"), 0.5, 1e-12);
  EXPECT_THAT(vault.output({"waits", "@1", "--by", "cause"}), HasSubstr("rank 0 in assemble"));
}

TEST(Waits, ACausesKindCountsTheWaitsThatArePassedOn) {
  MessageTrace trace(5);
  trace.run(0, "assemble", 0, 100);
  // Rank 1 waits to send to rank 0, and the other three wait for rank 1's messages.
  trace.message(trace.run(1, "MPI_Ssend", 0, 101), trace.run(0, "MPI_Recv", 100, 101));
  for (const ThreadIndex rank : {2U, 3U, 4U})
    trace.message(trace.run(1, "MPI_Send", 99 + rank, 100 + rank), trace.run(rank, "MPI_Recv", 0, 105));
  const Row cause = rows(TracedVault(trace), {"waits", "@1", "--by", "cause"}).at(0);
  EXPECT_NEAR(cause.number("seconds"), 0.4, 1e-12);
  EXPECT_NEAR(cause.number("direct_s"), 0.1, 1e-12);
  EXPECT_EQ(cause.text("kind"), "late_sender");
}

TEST(Waits, AFocusCutsWaitsAndTheirCausesAlike) {
  const TracedVault vault(chain_of_waits());
  EXPECT_EQ(vault.milliseconds({"waits", "@1", "--from", "0.5", "--to", "0.65"}, {"kind"}),
            (Milliseconds{{"late_sender", 250}}));
  EXPECT_EQ(vault.milliseconds({"waits", "@1", "--by", "cause", "--from", "0.5", "--to", "0.65"}, {"event"}),
            (Milliseconds{{"assemble", 200}, {"MPI_Recv", 20}, {"pack", 30}}));
  EXPECT_EQ(vault.milliseconds({"waits", "@1", "--by", "cause", "--within", "MPI_Barrier"}, {"event"}),
            (Milliseconds{{"MPI_Recv", 30}, {"solve", 360}}));
}

TEST(Waits, ACallWaitsOnceAndForALateSenderFirst) {
  MessageTrace trace(4);
  const auto first = trace.run(0, "MPI_Irecv", 0, 0), second = trace.run(0, "MPI_Irecv", 0, 0),
             out = trace.run(0, "MPI_Isend", 0, 1);
  const auto all = trace.run(0, "MPI_Waitall", 10, 100);
  trace.message(trace.run(1, "MPI_Send", 30, 31), {{first, all}});
  trace.message(trace.run(2, "MPI_Send", 50, 51), {{second, all}});
  trace.message({out, all}, trace.run(3, "MPI_Recv", 90, 100));
  // This send is over before its receive is posted, and the next one is not.
  trace.message(trace.run(1, "MPI_Send", 100, 101), trace.run(2, "MPI_Recv", 110, 111));
  trace.message(trace.run(1, "MPI_Send", 120, 130), trace.run(2, "MPI_Recv", 127, 130));
  EXPECT_EQ(TracedVault(trace).milliseconds({"waits", "@1", "--by", "thread"}, {"thread", "kind"}),
            (Milliseconds{{"rank 0 late_sender", 40}, {"rank 1 late_receiver", 7}}));
}

TEST(Waits, EachCollectiveWaitsForThoseItNeeds) {
  MessageTrace trace(3);
  std::int64_t start = 0;
  // The communicator's ranks are the world's 2, 0 and 1, which arrive after 0, 30 and 10 ms.
  const auto add = [&](CollectiveKind kind, const std::string& name, ThreadIndex root) {
    trace.collective(kind,
                     {trace.run(2, name, start, start + 50), trace.run(0, name, start + 30, start + 50),
                      trace.run(1, name, start + 10, start + 50)},
                     root);
    start += 50;
  };
  add(CollectiveKind::all_reduce, "MPI_Allreduce", whole_trial);
  add(CollectiveKind::broadcast, "MPI_Bcast", 1);
  add(CollectiveKind::reduce, "MPI_Reduce", 2);
  add(CollectiveKind::scan, "MPI_Scan", whole_trial);
  const TracedVault vault(trace);
  EXPECT_EQ(vault.milliseconds({"waits", "@1", "--by", "thread"}, {"thread", "kind"}),
            (Milliseconds{{"rank 2 wait_at_nxn", 30},
                          {"rank 1 wait_at_nxn", 20},
                          {"rank 2 late_broadcast", 10},
                          {"rank 2 early_reduce", 30},
                          {"rank 1 early_scan", 20}}));
  EXPECT_NEAR(rows(vault, {"waits", "@1"}).at(5).number("until_first_sender_s"), 0.01, 1e-12);
  // Ranks 0, 1 and 2 enter the four at 30, 10, 0; 60, 40, 30; 90, 50, 40; and 120, 60, 90.
  EXPECT_NEAR(rows(vault, {"replay", "@1"}).at(0).number("ideal_runtime_s"), 0.12, 1e-12);
}

TEST(Waits, WhatATraceCannotShowIsNotAvailable) {
  MessageTrace trace = chain_of_waits();
  for (const ThreadIndex rank : {0U, 1U, 2U}) trace.run(rank, "MPI_Allreduce", 910, 920);
  const TracedVault vault(trace);
  EXPECT_TRUE(rows(vault, {"waits", "@1"}).at(3).is_null("seconds"));
  EXPECT_THAT(vault.run({"waits", "@1"}).err, HasSubstr("no partners for MPI_Allreduce"));

  MessageTrace silent(2), unmatched = chain_of_waits();
  for (const ThreadIndex rank : {0U, 1U}) silent.run(rank, "solve", 0, 10);
  unmatched.message(unmatched.run(0, "MPI_Send", 910, 920), std::nullopt);
  store_trial(vault, silent.trial(), "app/traced/silent");
  store_trial(vault, flat_trial({{"MPI_Recv", {1, 2}}}), "app/traced/profile");
  store_trial(vault, unmatched.trial(), "app/traced/unmatched");
  const auto expect_refusal = [&](const char* command, const char* trial, const char* reason) {
    const Outcome outcome = vault.run({command, trial});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("not available"), HasSubstr(reason))) << command;
  };
  for (const char* command : {"messages", "waits", "critical-path", "replay"}) {
    expect_refusal(command, "@2", "no messages");
    expect_refusal(command, "@3", "no trace");
  }
  for (const char* command : {"critical-path", "replay"}) {
    expect_refusal(command, "@1", "all-to-all");
    expect_refusal(command, "@4", "1 unmatched message");
  }
}

TEST(Waits, ClocksThatCloseACircleLoseNoTime) {
  MessageTrace trace(2);
  const auto first = trace.run(0, "MPI_Recv", 0, 10), second = trace.run(1, "MPI_Recv", 0, 10);
  trace.message(trace.run(1, "MPI_Send", 20, 21), first);
  trace.message(trace.run(0, "MPI_Send", 20, 21), second);
  const TracedVault vault(trace);
  EXPECT_EQ(vault.milliseconds({"waits", "@1", "--by", "cause"}, {"event"}),
            (Milliseconds{{"MPI_Recv", 20}}));
  EXPECT_THAT(vault.run({"replay", "@1"}).err, HasSubstr("would wait for ever"));
  EXPECT_EQ(vault.run({"critical-path", "@1"}).status, 0);
}

TEST(Waits, ARandomProgramAgreesWithFollowingEachMillisecond) {
  constexpr ThreadIndex ranks = 9;
  struct Moment {
    std::string region;
    ThreadIndex waits_for = whole_trial;
  };
  std::mt19937 random(7);  // NOLINT(cert-msc51-cpp)
  MessageTrace trace(ranks);
  std::vector<std::vector<Moment>> moments(ranks);
  std::vector<std::int64_t> ideal(ranks);
  const auto run = [&](ThreadIndex rank, const std::string& region, std::size_t end) {
    const auto call = trace.run(rank, region, std::ssize(moments[rank]), static_cast<std::int64_t>(end));
    moments[rank].resize(end, {region});
    return call;
  };
  for (int step = 0; step < 600; ++step) {
    const auto sender = static_cast<ThreadIndex>(random() % ranks);
    const auto receiver = static_cast<ThreadIndex>((sender + 1 + random() % (ranks - 1)) % ranks);
    const std::size_t work = 1 + random() % 20;
    run(sender, fmt::format("phase{}", step % 3), moments[sender].size() + work);
    ideal[sender] += static_cast<std::int64_t>(work);
    ideal[receiver] = std::max(ideal[receiver], ideal[sender]);
    const std::size_t sent = moments[sender].size(), posted = moments[receiver].size();
    trace.message(run(sender, "MPI_Send", sent + 1), run(receiver, "MPI_Recv", std::max(sent, posted) + 2));
    for (std::size_t time = posted; time < sent; ++time) moments[receiver][time].waits_for = sender;
  }
  Milliseconds expected;
  for (ThreadIndex rank = 0; rank < ranks; ++rank) {
    for (std::size_t time = 0; time < moments[rank].size(); ++time) {
      ThreadIndex head = rank;
      while (moments[head][time].waits_for != whole_trial) head = moments[head][time].waits_for;
      if (head != rank) ++expected[fmt::format("rank {} {}", head, moments[head][time].region)];
    }
  }
  const TracedVault vault(trace);
  EXPECT_EQ(vault.causes(), expected);
  EXPECT_EQ(std::llround(rows(vault, {"replay", "@1"}).at(0).number("ideal_runtime_s") * 1000),
            std::ranges::max(ideal));
}

TEST(WaitForest, AgreesWithAListOfParents) {
  EXPECT_TRUE(rc::check([](const std::vector<std::pair<std::uint8_t, std::uint8_t>>& steps) {
    constexpr ThreadIndex threads = 12;
    WaitForest forest(threads);
    std::vector<ThreadIndex> parents(threads, whole_trial);
    const auto head = [&](ThreadIndex thread) {
      while (parents[thread] != whole_trial) thread = parents[thread];
      return thread;
    };
    for (const auto& [first, second] : steps) {
      const ThreadIndex thread = first % threads, cause = second % threads;
      RC_ASSERT(forest.head(cause) == head(cause));
      if (parents[thread] != whole_trial) {
        parents[thread] = whole_trial;
        WaitCounts beneath{};
        for (ThreadIndex other = 0; other < threads; ++other)
          beneath[other % beneath.size()] += other != thread && head(other) == thread ? 1 : 0;
        RC_ASSERT(forest.cut(thread) == beneath);
      } else if (head(cause) != thread) {
        parents[thread] = cause;
        WaitCounts own{};
        own[thread % own.size()] = 1;
        forest.link(thread, cause, own);
      }
    }
  }));
}

TEST(Waits, ADiagnosisAddsTheLateRankToWhatTheProfileShows) {
  const std::vector<Row> findings = rows(TracedVault(chain_of_waits()), {"diagnose", "@1"});
  const auto names_it = [](const Row& row) {
    return row.text("message").find("rank 0 is late out of assemble") != std::string::npos;
  };
  ASSERT_EQ(std::ranges::count_if(findings, names_it), 1);
  EXPECT_THAT(std::ranges::find_if(findings, names_it)->text("command"), HasSubstr("waits @1 --by cause"));
  double seconds = 0;
  for (const Row& row : findings) seconds += row.number("seconds");
  EXPECT_LE(seconds, 0.91 - (0.69 + 0.18 + 0.38) / 3 + 1e-9);
}

TEST(Waits, ADiagnosisFindsRanksThatAreLateInTurnThoughTheirTotalsAreEven) {
  MessageTrace trace(2);
  for (const ThreadIndex late : {0U, 1U}) {
    const std::int64_t start = std::int64_t{late} * 1000;
    trace.run(late, "refine", start, start + 1000);
    trace.run(1 - late, "refine", start, start + 200);
    trace.collective(CollectiveKind::all_reduce,
                     {trace.run(late, "MPI_Allreduce", start + 1000, start + 1000),
                      trace.run(1 - late, "MPI_Allreduce", start + 200, start + 1000)});
  }
  const std::vector<Row> findings = rows(TracedVault(trace), {"diagnose", "@1"});
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].text("finding"), "late-rank");
  EXPECT_EQ(findings[0].text("event"), "refine");
  EXPECT_NEAR(findings[0].number("seconds"), 0.8, 1e-9);
  EXPECT_THAT(findings[0].text("message"), HasSubstr("in turn"));
}

}  // namespace
}  // namespace perfvault::testing
