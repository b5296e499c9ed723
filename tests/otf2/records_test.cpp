// Regions, threads, metrics and files of OTF2 archives.
#include "tests/otf2/traces.hpp"
#include "tests/support/cube_files.hpp"

namespace perfvault::testing {
namespace {

Otf2Settings in_seconds() { return {.ticks_per_second = 1}; }

TEST(Otf2, KeepsThreadsStreamsCountersAndGauges) {
  const TraceImports vault;
  write_simulated_hybrid(vault.path("run"));
  vault.import("run");
  const StoredTimedRows stored(vault);
  std::vector<std::string> threads;
  for (const Thread& thread : stored.threads)
    threads.push_back(fmt::format("{}|{}|{}|{}", thread.name, word(thread.kind), thread.device, thread.host));
  EXPECT_THAT(threads, ElementsAre("rank 0 thread 0|cpu||n0", "rank 0 thread 1|cpu||n0",
                                   "rank 0 CUDA[1:7]|gpu|1|n0", "rank 1 thread 0|cpu||n0"));
  EXPECT_EQ(vault.number("exclusive_sum", "profile", "and metric = 'PAPI_TOT_CYC' and event = 'loop'"), 50);
  EXPECT_EQ(vault.number("exclusive_sum", "profile", "and metric = 'PAPI_TOT_CYC' and event like '!%'"), 10);
  EXPECT_EQ(vault.number("inclusive_sum", "profile", "and metric = 'PAPI_TOT_CYC' and event like '!%'"), 60);
  EXPECT_EQ(vault.text("group_concat(name || ' ' || value)", "gauge"), "power 90.0,power 140.0");
  EXPECT_EQ(vault.text("value", "metadata", "and key = 'command'"), "./solve -n");

  std::vector<std::string> work;
  for (const DeviceInterval& row : stored.device_work) {
    work.push_back(fmt::format("{} {} {}..{} {} B{}", row.stream, stored.events[row.event].name, row.start_ns,
                               row.end_ns, row.bytes, row.kind == DeviceWork::copy ? " copy" : ""));
  }
  EXPECT_THAT(work, ElementsAre("2 copy to the device 10..15 4096 B copy", "2 axpy 20..45 -1 B"));
  EXPECT_THAT(stored.messages(), ElementsAre("0 MPI_Isend@1..MPI_Wait@6 > 3 MPI_Recv@2..MPI_Recv@4, 64 B"));
  EXPECT_EQ(stored.links.at(0).tag, 5);
  EXPECT_EQ(stored.collectives.at(0).root, 3U);
  EXPECT_EQ(vault.notes(), "");
  vault.output({"check"});
}

TEST(Otf2, ATraceWithoutMpiCallsIsNotCalledHealthy) {
  const TraceImports vault;
  vault.import_archive(
      2,
      [](Otf2Writer& archive) {
        for (const std::uint32_t rank : {0U, 1U}) archive.rank(rank).call(0, 10, "solve");
      },
      in_seconds());
  const Outcome diagnosis = vault.run({"diagnose", "@1"});
  EXPECT_THAT(diagnosis.out, ::testing::HasSubstr("cannot show whether time is wasted"));
  EXPECT_THAT(diagnosis.err, ::testing::HasSubstr("no communication between ranks was timed"));
}

TEST(Otf2, ConvertsLargeTicksToTheNanosecond) {
  const TraceImports vault;
  constexpr std::uint64_t first = 69'081'993'529'138'347, per_second = 2'500'000'000,
                          month = 2'592'000 * per_second;
  const StoredTimedRows stored = vault.import_archive(
      1,
      [&](Otf2Writer& archive) {
        archive.rank(0).send(first, first + 5, 0, 1).receive(first + month, first + month + 5, 0, 1);
      },
      {.ticks_per_second = per_second, .started_ns = 1'700'000'000'000'000'000});
  EXPECT_THAT(
      stored.messages(),
      ElementsAre("0 MPI_Send@0..MPI_Send@2 > 0 MPI_Recv@2592000000000000..MPI_Recv@2592000000000002, 1 B"));
  EXPECT_EQ(vault.text("started_at", "trial"), "2023-11-14T22:13:20Z");
}

TEST(Otf2, MendsLeavesThatDoNotPairUp) {
  const TraceImports vault;
  vault.import_archive(
      1,
      [](Otf2Writer& archive) {
        archive.rank(0).leave(0, "early").enter(1, "a").enter(2, "b").leave(5, "a").enter(6, "c");
        OTF2_EvtWriter_ThreadJoin(archive.rank(0).events(), nullptr, 10, OTF2_PARADIGM_OPENMP);
      },
      in_seconds());
  EXPECT_THAT(vault.regions(), ElementsAre("a 2", "b 3", "c 4"));
  EXPECT_THAT(vault.warnings(), AllOf(HasSubstr("In 1 case"), HasSubstr(R"("a" while in "b")"),
                                      HasSubstr("Skipped 1 leave"), HasSubstr("Closed 2 regions")));
}

TEST(Otf2, FollowsSampledStacks) {
  const TraceImports vault;
  vault.import_archive(
      1,
      [](Otf2Writer& archive) {
        const auto define = [&](OTF2_CallingContextRef id, const char* name, OTF2_CallingContextRef parent) {
          OTF2_GlobalDefWriter_WriteCallingContext(archive.definitions(), id, archive.region(name),
                                                   OTF2_UNDEFINED_SOURCE_CODE_LOCATION, parent);
        };
        define(0, "main", OTF2_UNDEFINED_CALLING_CONTEXT);
        define(1, "solve", 0);
        define(2, "MPI_Barrier", 0);
        OTF2_EvtWriter* events = archive.rank(0).events();
        OTF2_EvtWriter_CallingContextSample(events, nullptr, 0, 1, 3, 0);
        OTF2_EvtWriter_CallingContextSample(events, nullptr, 2, 1, 1, 0);
        OTF2_EvtWriter_CallingContextEnter(events, nullptr, 4, 2, 2);
        OTF2_EvtWriter_CallingContextLeave(events, nullptr, 7, 2);
        OTF2_EvtWriter_ProgramEnd(events, nullptr, 8, 0);
      },
      in_seconds());
  EXPECT_THAT(vault.regions(), ElementsAre("MPI_Barrier 3", "main 1", "solve 4"));
  EXPECT_THAT(vault.notes(), HasSubstr("2 samples"));
  EXPECT_EQ(vault.warnings(), "");
}

TEST(Otf2, NamesWhatItKeepsNoRowsOf) {
  const TraceImports vault;
  vault.import_archive(
      1,
      [](Otf2Writer& archive) {
        archive.rank(0).call(0, 9, "main", [](auto* events) {
          OTF2_EvtWriter_BufferFlush(events, nullptr, 1, 3);
          OTF2_EvtWriter_ThreadTaskSwitch(events, nullptr, 4, 0, 0, 1);
          OTF2_EvtWriter_NonBlockingCollectiveRequest(events, nullptr, 5, 1);
          OTF2_EvtWriter_RmaPut(events, nullptr, 6, 0, 0, 8, 1);
          OTF2_EvtWriter_MeasurementOnOff(events, nullptr, 7, OTF2_MEASUREMENT_OFF);
        });
      },
      in_seconds());
  EXPECT_THAT(vault.notes(),
              AllOf(HasSubstr("to write its buffers, for 2 s"), HasSubstr("switch tasks 1 time"),
                    HasSubstr("Non-blocking collective operations (1 call)"),
                    HasSubstr("1 one-sided transfer"), HasSubstr("switched off 1 time")));
}

TEST(Otf2, AnyPartOfAnArchiveStandsForAllOfIt) {
  const TraceImports vault;
  write_simulated_hybrid(vault.path("runs/scorep-a"));
  for (const char* name : {"first", "second"}) {
    Otf2Writer archive(vault.path("runs"), 1, {.name = name});
    archive.rank(0).call(0, 1, name);
  }
  vault.import("runs");
  const auto names = [&] {
    return query(vault, "select group_concat(name) as x from (select name from trial order by 1)")
        .at(0)
        .text("x");
  };
  EXPECT_EQ(names(), "first,scorep-a,second");
  for (const char* part : {"scorep-a/traces.otf2", "scorep-a/traces.def", "scorep-a/traces/", "first.otf2"})
    vault.import(std::string("runs/") + part);
  EXPECT_EQ(names(), "first,scorep-a,second");
}

TEST(Otf2, AnExperimentFolderIsOneTrial) {
  const TraceImports vault;
  vault.write("run/profile.cubex", cube_file({{-1, "main", {3}}}));
  vault.write("run/other.cubex", cube_file({{-1, "main", {3, 4}}}));
  vault.write("run/scout.cubex", "");
  vault.import_archive(
      1, [](Otf2Writer& archive) { archive.rank(0).call(0, 2, "main"); }, in_seconds());
  EXPECT_EQ(query(vault, "select id from trial").size(), 1U);
  EXPECT_THAT(vault.regions(), ElementsAre("main 2"));
  EXPECT_THAT(vault.notes(), HasSubstr("profile.cubex adds no metric"));
  EXPECT_THAT(vault.warnings(),
              AllOf(HasSubstr("other.cubex: its ranks"), HasSubstr("Left out scout.cubex")));
}

TEST(Otf2, ReadsManyRanksWithFewOpenFiles) {
  const TraceImports vault;
  write_simulated_ring(vault.path("run"), 100, 10);
  Launch launch = vault.launch({"import", vault.path("run")});
  launch.command.insert(launch.command.begin(), {"sh", "-c", "ulimit -n 32 && exec \"$@\"", "sh"});
  const Outcome outcome = run(launch);
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(StoredTimedRows(vault).links.size(), 1000U);
  EXPECT_EQ(vault.warnings(), "");
}

}  // namespace
}  // namespace perfvault::testing
