// Messages, collectives and the repair of clocks.
#include <rapidcheck/gtest.h>

#include <array>
#include <random>
#include <tuple>

#include "importers/otf2/tape.hpp"
#include "tests/otf2/traces.hpp"

namespace perfvault::testing {
namespace {

constexpr OTF2_CommRef world = Otf2Writer::world;

void irecv(Otf2Writer::Line& line, std::uint64_t time, std::uint64_t request) {
  line.call(time, time + 1, "MPI_Irecv",
            [&](auto* events) { OTF2_EvtWriter_MpiIrecvRequest(events, nullptr, time, request); });
}

TEST(Otf2Messages, MatchInOrderOfPostingWithinAChannel) {
  const TraceImports vault;
  const StoredTimedRows stored = vault.import_archive(2, [](Otf2Writer& archive) {
    archive.rank(0).send(0, 1, 1, 30, world, 9).send(2, 3, 1, 10).send(4, 5, 1, 20);
    irecv(archive.rank(1), 0, 1);
    irecv(archive.rank(1), 2, 2);
    archive.rank(1).enter(6, "MPI_Waitall").call(6, 8, "MPI_Wait", [](auto* events) {
      OTF2_EvtWriter_MpiIrecv(events, nullptr, 7, 0, world, 0, 20, 2);
      OTF2_EvtWriter_MpiIrecv(events, nullptr, 7, 0, world, 0, 10, 1);
    });
    archive.rank(1).leave(9, "MPI_Waitall").receive(10, 11, 0, 30, world, 9);
  });
  EXPECT_THAT(stored.messages(), ElementsAre("0 MPI_Send@2..MPI_Send@3 > 1 MPI_Irecv@0..MPI_Waitall@9, 10 B",
                                             "0 MPI_Send@4..MPI_Send@5 > 1 MPI_Irecv@2..MPI_Waitall@9, 20 B",
                                             "0 MPI_Send@0..MPI_Send@1 > 1 MPI_Recv@10..MPI_Recv@11, 30 B"));
  EXPECT_EQ(vault.notes(), "");
}

TEST(Otf2Messages, APeerIsARankOfItsCommunicator) {
  const TraceImports vault;
  const StoredTimedRows stored = vault.import_archive(3, [](Otf2Writer& archive) {
    const auto reversed = archive.communicator("reversed", archive.group({2, 0}));
    const auto self = archive.communicator("self", archive.group({}, OTF2_GROUP_TYPE_COMM_SELF));
    const auto global = archive.communicator(
        "global", archive.group({2, 1}, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_GROUP_FLAG_GLOBAL_MEMBERS));
    constexpr OTF2_CommRef between = 99;
    OTF2_GlobalDefWriter_WriteInterComm(archive.definitions(), between, archive.string("between"),
                                        archive.group({0}), archive.group({1, 2}), world,
                                        OTF2_COMM_FLAG_NONE);
    archive.rank(0).send(0, 1, 0, 1, reversed).send(1, 2, 1, 4, between);
    archive.rank(0).collective(8, 9, "MPI_Reduce", OTF2_COLLECTIVE_OP_REDUCE, 0, reversed);
    archive.rank(1).send(0, 1, 0, 2, self).receive(1, 2, 0, 2, self).send(2, 3, 2, 3, global);
    archive.rank(2).receive(0, 4, 1, 1, reversed).receive(4, 5, 1, 3, global).receive(5, 6, 0, 4, between);
    archive.rank(2).collective(7, 9, "MPI_Reduce", OTF2_COLLECTIVE_OP_REDUCE, 0, reversed);
  });
  std::vector<std::string> routes;
  for (const Link& link : stored.links)
    routes.push_back(fmt::format("{}>{} {}", link.from.thread, link.to.thread,
                                 stored.communicators[link.communicator].name));
  EXPECT_THAT(routes, ElementsAre("1>1 self", "0>2 reversed", "1>2 global", "0>2 between"));
  const Collective& part = stored.collectives.at(0);
  EXPECT_EQ(std::tuple(part.kind, part.root, part.bytes_sent, part.bytes_received),
            std::tuple(CollectiveKind::reduce, 2U, 8, 16));
  EXPECT_THAT(stored.communicators.at(part.communicator).members, ElementsAre(2, 0));
  EXPECT_EQ(vault.notes(), "");
}

TEST(Otf2Messages, WhatHasNoMatchIsKeptAndNamed) {
  const TraceImports vault;
  const StoredTimedRows stored = vault.import_archive(2, [](Otf2Writer& archive) {
    archive.rank(0).call(0, 1, "MPI_Issend", [](auto* events) {
      OTF2_EvtWriter_MpiIsend(events, nullptr, 0, 1, world, 1, 10, 1);
    });
    archive.rank(0).call(2, 3, "MPI_Isend", [](auto* events) {
      OTF2_EvtWriter_MpiIsend(events, nullptr, 2, 1, world, 2, 99, 2);
      OTF2_EvtWriter_MpiRequestCancelled(events, nullptr, 3, 2);
    });
    archive.rank(0).send(4, 5, UINT32_MAX - 1, 0).collective(6, 7, "MPI_Barrier", OTF2_COLLECTIVE_OP_BARRIER);
    irecv(archive.rank(1), 0, 1);
    irecv(archive.rank(1), 1, 1);
    archive.rank(1).receive(2, 3, 0, 20, world, 2);
  });
  EXPECT_THAT(stored.messages(),
              ElementsAre("0 ?..? > 1 MPI_Recv@2..MPI_Recv@3, 20 B", "0 MPI_Issend@0..? > 1 ?..?, 10 B"));
  EXPECT_EQ(stored.links.at(1).kind, LinkKind::synchronous_message);
  EXPECT_THAT(vault.warnings(),
              AllOf(HasSubstr("No receive matches 1 send"), HasSubstr("No send matches 1 receive"),
                    HasSubstr("never completes 2 receive requests"),
                    HasSubstr("In 1 collective operation, a member is missing")));
  EXPECT_THAT(vault.notes(), AllOf(HasSubstr("1 cancelled request"), HasSubstr("MPI_PROC_NULL")));
}

TEST(Otf2Messages, ThreadsOfARankTakeTurns) {
  const TraceImports vault;
  const StoredTimedRows stored = vault.import_archive(2, [](Otf2Writer& archive) {
    archive.rank(0).send(4, 5, 1, 2).collective(5, 7, "MPI_Scan", OTF2_COLLECTIVE_OP_SCAN);
    archive.thread(0, 1, OTF2_LOCATION_TYPE_CPU_THREAD, "worker")
        .send(0, 1, 1, 1)
        .collective(1, 3, "MPI_Barrier", OTF2_COLLECTIVE_OP_BARRIER);
    archive.rank(1).receive(0, 1, 0, 1).collective(2, 3, "MPI_Barrier", OTF2_COLLECTIVE_OP_BARRIER);
    archive.rank(1).receive(4, 5, 0, 2).collective(6, 7, "MPI_Scan", OTF2_COLLECTIVE_OP_SCAN);
  });
  EXPECT_THAT(stored.messages(), ElementsAre("1 MPI_Send@0..MPI_Send@1 > 2 MPI_Recv@0..MPI_Recv@1, 1 B",
                                             "0 MPI_Send@4..MPI_Send@5 > 2 MPI_Recv@4..MPI_Recv@5, 2 B"));
  for (const Collective& part : stored.collectives)
    EXPECT_EQ(part.number, part.kind == CollectiveKind::scan ? 1 : 0);
  EXPECT_EQ(vault.warnings(), "");
}

/// Rank 1 receives 30 too early. Rank 2 then leaves rank 1's broadcast 15 + 30 too early.
void write_skewed(Otf2Writer& archive) {
  archive.rank(0).send(50, 51, 1, 8).collective(60, 200, "MPI_Bcast", OTF2_COLLECTIVE_OP_BCAST, 1);
  archive.rank(1).receive(10, 20, 0, 8).collective(25, 26, "MPI_Bcast", OTF2_COLLECTIVE_OP_BCAST, 1);
  archive.rank(2).collective(0, 10, "MPI_Bcast", OTF2_COLLECTIVE_OP_BCAST, 1);
}

TEST(Otf2Clocks, AreShiftedByTheLeastThatWorks) {
  const TraceImports vault;
  const StoredTimedRows stored = vault.import_archive(3, write_skewed, {.ticks_per_second = 1});
  EXPECT_THAT(vault.shifts_s(), ElementsAre(0, 30, 45));
  EXPECT_THAT(stored.messages(1'000'000'000),
              ElementsAre("0 MPI_Send@50..MPI_Send@51 > 1 MPI_Recv@40..MPI_Recv@50, 8 B"));
  EXPECT_EQ(stored.describe(stored.collectives.at(2).member, 1'000'000'000), "2 MPI_Bcast@45..MPI_Bcast@55");
  EXPECT_THAT(vault.notes(), AllOf(HasSubstr("1 message received before"), HasSubstr("1 case of"),
                                   HasSubstr("45 s (rank 2)")));
}

TEST(Otf2Clocks, StayAsTheTracerHasCorrectedThem) {
  const TraceImports vault;
  vault.import_archive(3, write_skewed, {.ticks_per_second = 1, .has_clock_offsets = true});
  EXPECT_THAT(vault.shifts_s(), ElementsAre());
  EXPECT_THAT(vault.warnings(), HasSubstr("nothing is shifted, and a wait may be off by 30 s"));
}

TEST(Otf2Clocks, StayWhereNoConstantsFit) {
  const TraceImports vault;
  vault.import_archive(2, [](Otf2Writer& archive) {
    archive.rank(0).send(10, 11, 1, 8).receive(12, 13, 1, 8);
    archive.rank(1).receive(0, 5, 0, 8).send(20, 21, 0, 8);
  });
  EXPECT_THAT(vault.shifts_s(), ElementsAre());
  EXPECT_THAT(vault.warnings(), HasSubstr("No constant for each rank repairs this"));
}

/// Rounds of a message or a collective on skewed clocks, against a plain iteration over all pairs.
TEST(Otf2Clocks, AgreeWithThePairwiseDefinition) {
  constexpr std::uint32_t ranks = 6;
  constexpr std::array<OTF2_CollectiveOp, 4> operations{
      OTF2_COLLECTIVE_OP_BARRIER, OTF2_COLLECTIVE_OP_SCATTER, OTF2_COLLECTIVE_OP_GATHERV,
      OTF2_COLLECTIVE_OP_EXSCAN};
  for (unsigned seed = 0; seed < 8; ++seed) {
    std::mt19937 random(seed);
    std::vector<std::tuple<std::uint32_t, std::uint32_t, double>> conditions;  // p before q, by how much late
    const TraceImports vault;
    const auto write = [&](Otf2Writer& archive) {
      std::array<std::uint64_t, ranks> start{}, begin{}, end{};
      for (auto& time : start) time = random() % 300;
      const auto need = [&](std::uint32_t p, std::uint32_t q) {
        conditions.emplace_back(p, q, static_cast<double>(begin.at(p)) - static_cast<double>(end.at(q)));
      };
      for (int round = 0; round < 6; ++round) {
        const std::size_t kind = random() % 7;
        const auto root = static_cast<std::uint32_t>(random() % ranks);
        for (std::uint32_t rank = 0; rank < ranks; ++rank) {
          begin.at(rank) = (start.at(rank) += 100) + random() % 40;
          end.at(rank) = start.at(rank) + 40 + random() % 40;
          if (kind < 4)
            archive.rank(rank).collective(begin.at(rank), end.at(rank), "MPI_Gather", operations.at(kind),
                                          root);
        }
        if (kind >= 4) {
          const std::uint32_t to = (root + 2) % ranks;
          archive.rank(root).send(begin.at(root), end.at(root), to, 1);
          archive.rank(to).receive(begin.at(to), end.at(to), root, 1);
          need(root, to);
        }
        for (std::uint32_t pair = 0; pair < ranks * ranks; ++pair) {
          const std::uint32_t p = pair / ranks, q = pair % ranks;
          if (kind == 0 || (kind == 1 && p == root) || (kind == 2 && q == root) || (kind == 3 && p < q))
            need(p, q);
        }
      }
    };
    vault.import_archive(ranks, write, {.ticks_per_second = 1});
    std::vector<double> expected(ranks);
    for (std::uint32_t round = 0; round < ranks; ++round) {
      for (const auto& [p, q, late] : conditions) expected[q] = std::max(expected[q], expected[p] + late);
    }
    std::vector<double> shifts = vault.shifts_s();
    shifts.resize(ranks);
    EXPECT_EQ(shifts, expected) << "seed " << seed;
  }
}

RC_GTEST_PROP(Otf2Tape, GivesBackItsRecordsFromMemoryAndFromItsFile,
              (const std::vector<std::int64_t>& times)) {
  otf2::TapeStore store(*rc::gen::inRange<std::size_t>(0, 400));
  otf2::Tape tape(store);
  std::int64_t last = 0;
  for (const std::int64_t time : times) {
    tape.add(otf2::step_from(last, time), time);
    if (time % 5 == 0) tape.shrink();
  }
  std::vector<std::int64_t> found;
  last = 0;
  tape.for_each_record([&](otf2::NumberReader& numbers) {
    found.push_back(numbers.get_after(last));
    RC_ASSERT(numbers.get<std::int64_t>() == last);
  });
  RC_ASSERT(found == times);
}

}  // namespace
}  // namespace perfvault::testing
