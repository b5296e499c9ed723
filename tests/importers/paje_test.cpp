#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "importers/paje/importer.hpp"
#include "schema/trace/trace_writer.hpp"
#include "tests/importers/trial_probe.hpp"
#include "tests/support/paje_samples.hpp"
#include "tests/support/support.hpp"

namespace perfvault::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

TrialProbe read(const std::string& text, const ImportOptions& options = {}) {
  const Scratch scratch;
  return {paje_importer, scratch.write("run.trace", text), options};
}

std::string one_worker(const std::string& lines) {
  return starpu_preamble() + starpu_worker(0, "CPU0") + lines;
}

/// "name@nanoseconds" for each record.
std::vector<std::string> records(const TrialProbe& probe, ThreadIndex thread = 0) {
  const TraceRecords trace = read_trace(*probe.trial.blocks, thread);
  std::vector<std::string> result;
  for (std::size_t at = 0; at < trace.events.size(); ++at) {
    const EventIndex event = trace.events[at];
    result.push_back(fmt::format("{}@{}", event == no_event ? "" : probe.name(event), trace.times_ns[at]));
  }
  return result;
}

std::optional<Activity> activity(const TrialProbe& probe, const std::string& region) {
  const auto found = std::ranges::find(probe.trial.events, region, &Event::name);
  if (found == probe.trial.events.end()) throw Error("no region " + region);
  return found->activity;
}

TEST(Paje, TurnsWorkersIntoThreadsWithAProfile) {
  const TrialProbe probe = read(simulated_starpu_trace(2, 8));
  ASSERT_EQ(probe.trial.threads.size(), 2U);
  const Thread& worker = probe.trial.threads[1];
  EXPECT_EQ(std::tie(worker.name, worker.thread, worker.kind, worker.device),
            std::tuple("CPU1", 1, ThreadKind::worker, "CPU"));
  EXPECT_EQ(probe.trial.metrics.front().metric.stored_per_unit, 1000);
  EXPECT_NEAR(probe.time("gemm", 1).exclusive, 6 * 0.6, 1e-12);
  EXPECT_NEAR(probe.time("Sleeping", 1).exclusive, 8 * 0.3, 1e-12);
  EXPECT_EQ(probe.calls("gemm", 1), 6);
  EXPECT_EQ(activity(probe, "gemm"), Activity::working);
  EXPECT_EQ(activity(probe, "Sleeping"), Activity::idle);
  EXPECT_EQ(activity(probe, "Overhead"), Activity::overhead);
}

TEST(Paje, CountsTasksOfNoLengthAndEqualTasksInARow) {
  const TrialProbe probe = read(one_worker(
      "10 1 w0 WS a\n20 1 w0 WS a 0 1\n10 1 w0 WS a\n20 1 w0 WS a 0 2\n20 2 w0 WS a 0 3\n20 3 w0 WS a 0 4\n"
      "10 3 w0 WS B\n10 3 w0 WS Sl\n10 4 w0 WS Sl\n8 5 t0 T\n"));
  EXPECT_EQ(probe.calls("a"), 4);
  EXPECT_EQ(probe.calls("Sleeping"), 1);
  EXPECT_THAT(records(probe),
              ElementsAre("a@1000000", "a@1000000", "a@2000000", "a@3000000", "Sleeping@3000000"));
}

TEST(Paje, CountsEachInstantOnceInAStack) {
  const TrialProbe probe = read(one_worker(
      "10 0 w0 WS B\n11 1 w0 WS C\n11 2 w0 WS Su\n12 4 w0 WS\n11 5 w0 WS C\n10 7 w0 WS a\n16 8 w0 WS\n"
      "12 9 w0 WS\n11 9 w0 WS a\n9 12 p prog_event stop\n"));
  EXPECT_EQ(probe.time("Overhead").exclusive, 1);
  EXPECT_EQ(probe.time("Overhead").inclusive, 7);
  EXPECT_EQ(probe.time("Callback").exclusive, 4);
  EXPECT_EQ(probe.time("Callback").inclusive, 6);
  EXPECT_EQ(probe.time("Overhead => Callback => Submitting task", 0, EventKind::path).exclusive, 2);
  EXPECT_EQ(probe.time("a").exclusive, 4);
  EXPECT_THAT(probe.notes(), HasSubstr("warning: Skipped 1 pop"));
}

TEST(Paje, SortsByTimeAndEndsStatesWithTheirContainer) {
  const TrialProbe probe =
      read(starpu_preamble() + "10 1 w0 WS a\n" + starpu_worker(0, "CPU0") + starpu_worker(1, "CPU1") +
           "9 20 p e x\n8 6 t0 T\n10 4 w0 WS c\n10 2 w0 WS b\n10 7 w0 WS late\n10 3 w1 WS a\n10 3 w9 WS a\n");
  EXPECT_THAT(records(probe), ElementsAre("a@1000000", "b@2000000", "c@4000000"));
  EXPECT_EQ(probe.time("c").exclusive, 2);
  EXPECT_EQ(probe.time("a", 1).exclusive, 17);
  EXPECT_THAT(probe.notes(), HasSubstr("1 state change dated after"));
  EXPECT_THAT(probe.notes(), HasSubstr("1 state change in containers that the trace never creates"));
}

TEST(Paje, FindsAContainerThatIsNamedEarlyOrCreatedTwice) {
  const std::string worker = starpu_worker(0, "CPU0");
  const TrialProbe probe = read(starpu_preamble() + "10 1 CPU0 WS a\n" + worker + worker + "10 3 w0 WS b\n");
  ASSERT_EQ(probe.trial.threads.size(), 1U);
  EXPECT_EQ(probe.trial.threads[0].name, "CPU0");
  EXPECT_EQ(probe.time("a").exclusive, 2);
}

TEST(Paje, WarnsOfATaskThatTakesARuntimeStatesAlias) {
  EXPECT_THAT(read(one_worker("6 B WS B \"0 0 0\"\n10 0 w0 WS B\n")).notes(),
              HasSubstr("alias \"B\" to two states"));
}

TEST(Paje, KeepsEachRanksWorkersAndQueue) {
  const TrialProbe probe =
      read(starpu_preamble() +
           "7 0 1_sched Sc p 1_scheduler\n7 0 1_t5 T mn0 1_T0\n7 0 1_w3 W 1_t5 1_CUDA0_0\n"
           "7 0 0_t5 T mn0 0_T0\n7 0 0_w0 W 0_t5 0_CPU0\n10 0 1_w3 WS a\n10 0 1_t5 S P\n"
           "13 0 1_sched nready 0\n13 3 1_sched nready 2\n13 1 1_sched nready 9\n"
           "13 1 1_sched nready 5\n15 4 1_sched nready 2\n13 2 1_w3 gf -nan\n");
  const Thread& gpu = probe.trial.threads.at(1);
  EXPECT_EQ(std::tie(gpu.name, gpu.rank, gpu.thread, gpu.device), std::tuple("1_CUDA0_0", 1, 3, "CUDA"));
  EXPECT_EQ(probe.time("driver thread: Progressing", 1, EventKind::overlay).exclusive, 4);
  EXPECT_FALSE(probe.time("Progressing", 1).present);

  const Gauge& queue = probe.trial.gauges.at(0);
  EXPECT_EQ(std::tie(queue.owner, queue.rank, queue.ready_tasks), std::tuple("1_scheduler", 1, true));
  EXPECT_THAT(read_gauge(*probe.trial.blocks, 0).values, ElementsAre(0, 5, 2, 0));
  EXPECT_EQ(probe.trial.gauges.at(1).thread, 1U);
  EXPECT_TRUE(std::isnan(read_gauge(*probe.trial.blocks, 1).values.at(0)));
}

TEST(Paje, DoesNotTakeAQueueThatWasNotTracedForEmpty) {
  const TrialProbe probe = read(one_worker("13 0 sched nready 0\n10 1 w0 WS a\n10 2 w0 WS Sl\n"));
  EXPECT_TRUE(probe.trial.gauges.empty());
  EXPECT_THAT(probe.notes(), HasSubstr("-no-counter"));
}

TEST(Paje, ReadsTaskNamesWithBlanks) {
  const TrialProbe probe =
      read(one_worker("6 my long task WS my long task \"0 1 0\"\n10 1 w0 WS \"my long task\"\n20 1 w0 WS my "
                      "long task 0 1\n8 3 t0 T\n"));
  EXPECT_EQ(probe.calls("my long task"), 1);
  EXPECT_EQ(probe.time("my long task").exclusive, 2);
  EXPECT_THAT(probe.notes(), Not(HasSubstr("warning")));
}

TEST(Paje, ReadsStarpu10WhoseThreadsAreItsWorkers) {
  const TrialProbe probe =
      read(paje_definitions() +
           "1 Mn 0 \"Memory Node\"\n1 T Mn Worker\n1 Sc 0 Scheduler\n3 S T \"Worker State\"\n"
           "4 ntask Sc \"Number of tasks\"\n6 I S Initializing \"0 0 0\"\n6 B S Blocked \"0 0 0\"\n"
           "7 0 mn0 Mn 0 MEMNODE0\n7 0 sched Sc 0 scheduler\n7 0 t77 T mn0 CPU0\n"
           "10 0 CPU0 S I\n10 1 CPU0 S a\n10 4 CPU0 S B\n13 0 scheduler ntask 0\n13 5 scheduler ntask 1\n");
  EXPECT_EQ(probe.time("a").exclusive, 3);
  EXPECT_EQ(activity(probe, "Initializing"), Activity::overhead);
  EXPECT_EQ(activity(probe, "Blocked"), Activity::overhead);
  EXPECT_TRUE(probe.trial.gauges.at(0).ready_tasks);
}

TEST(Paje, ReadsStarpu11WhoseTasksAreOnTheThread) {
  const TrialProbe probe = read(one_worker("10 0 t0 S Sl\n10 1 t0 S a\n10 3 t0 S E\n8 4 t0 T\n"));
  EXPECT_THAT(records(probe), ElementsAre("Sleeping@0", "a@1000000", "Executing@3000000"));
  EXPECT_EQ(activity(probe, "Executing"), Activity::working);
}

TEST(Paje, CountsSimgridsTimeBetweenMpiCalls) {
  const TrialProbe probe =
      read(paje_definitions() +
           "1 1 0 HOST\n1 2 1 MPI\n3 3 2 MPI_STATE\n7 0 1 1 0 node-4\n7 0 2 2 1 \"rank-12\"\n"
           "6 5 3 PMPI_Send \"0 0 1\"\n11 2 2 3 5\n12 3 2 3\n8 7 2 2\n");
  const Thread& rank = probe.trial.threads.at(0);
  EXPECT_EQ(std::tie(rank.rank, rank.host, rank.kind), std::tuple(12, "node-4", ThreadKind::cpu));
  EXPECT_THAT(records(probe),
              ElementsAre("<outside MPI>@0", "PMPI_Send@2000000000", "<outside MPI>@3000000000"));
  EXPECT_EQ(probe.time("<outside MPI>").exclusive, 6);
  EXPECT_EQ(activity(probe, "PMPI_Send"), std::nullopt);
}

TEST(Paje, TakesTheTimeUnitFromTheUser) {
  const std::string text = paje_definitions() + "1 T 0 T\n3 S T S\n7 0 c T 0 c\n10 -5 c S a\n10 7 c S b\n";
  EXPECT_THAT(read(text).notes(), HasSubstr("--time-unit"));
  const TrialProbe probe = read(text, {.seconds_per_time_unit = 1e-9});
  EXPECT_EQ(probe.trial.metrics.front().metric.stored_per_unit, 1e9);
  EXPECT_THAT(records(probe), ElementsAre("a@-5", "b@7"));
}

TEST(Paje, CountsWhatItDoesNotStore) {
  EXPECT_THAT(
      read(one_worker("10 0 w0 WS a\n18 1 k\n18 1 j\n9 2 p e x\n3 Ctx1 W InCtx1\n10 0 w0 Ctx1 a\n")).notes(),
      HasSubstr("Not stored: 2 links, 1 instant event, 1 change of \"InCtx1\"."));
}

TEST(Paje, RecordsAddUpToTheProfileThoughTimesAreFinerThanNanoseconds) {
  std::mt19937 random(4);
  std::string lines;
  std::map<std::string, double> picoseconds;
  std::int64_t now = 0;
  for (int line = 0; line < 20000; ++line) {
    const std::string task = fmt::format("task{}", random() % 5);
    const auto length = static_cast<std::int64_t>(3000 + random() % 90000);
    lines += fmt::format("10 0.{:09} w0 WS {}\n", now, task);
    picoseconds[task] += static_cast<double>(length);
    now += length;
  }
  const TrialProbe probe = read(one_worker(lines + fmt::format("8 0.{:09} t0 T\n", now)));
  const TraceRecords trace = read_trace(*probe.trial.blocks, 0);
  std::map<std::string, double> nanoseconds;
  for (std::size_t at = 0; at < trace.events.size(); ++at) {
    const std::int64_t end = at + 1 < trace.events.size() ? trace.times_ns[at + 1] : trace.end_ns.value_or(0);
    nanoseconds[probe.name(trace.events[at])] += static_cast<double>(end - trace.times_ns[at]);
  }
  for (const auto& [task, expected] : picoseconds) {
    EXPECT_NEAR(probe.time(task).exclusive * 1e9, expected, 1) << task;
    EXPECT_NEAR(nanoseconds[task], expected / 1000, 3) << task;
  }
}

TEST(Paje, ReadsAFileHoweverItWasSaved) {
  const std::string clean = simulated_starpu_trace(2, 3000);  // several pieces of input
  std::string windows = "\xEF\xBB\xBF# a \"comment\r\n\r\n";
  for (const char letter : clean) windows += letter == '\n' ? std::string(" \r\n") : std::string(1, letter);
  const auto expected = records(read(clean), 1);
  EXPECT_EQ(expected.size(), 9000U);
  EXPECT_EQ(records(read(windows), 1), expected);
  EXPECT_EQ(records(read(gzipped(clean)), 1), expected);
}

TEST(Paje, TellsApartNamesOfEveryLengthThatDifferInOneLetter) {
  std::vector<std::string> names;
  for (std::size_t size = 1; size <= 18; ++size) {
    names.emplace_back(size, 'x');
    for (std::size_t at = 0; at < size; ++at) {
      for (const char* other : {"y", "!", "\u00E9"})
        names.push_back(std::string(size, 'x').replace(at, 1, other));
    }
  }
  std::string lines;
  for (std::size_t at = 0; at < 2 * names.size(); ++at) {
    lines +=
        fmt::format("{0} {1} w0 WS {2}{3}{2}{4}\n", at % 5 == 0 ? "010" : "10", at,
                    at < names.size() ? "" : "\"", names[at % names.size()], at % 3 == 0 ? "#remark" : "");
  }
  const TrialProbe probe = read(one_worker(lines));
  for (const std::string& name : names) EXPECT_EQ(probe.calls(name), 2) << name;
}

TEST(Paje, ImportsACutOffTraceUpToItsLastWholeLine) {
  const std::string whole = simulated_starpu_trace(1, 3);
  const std::size_t first_state = whole.find("\"B\"\n") + 4;
  for (std::size_t size = 0; size < whole.size(); size += size + 11 < first_state ? 11 : 1) {
    const std::string part = whole.substr(0, size);
    if (size < first_state) {
      EXPECT_THROW(read(part), Error) << size;
    } else if (!part.ends_with('\n')) {
      const TrialProbe probe = read(part);
      EXPECT_EQ(records(probe), records(read(part.substr(0, part.rfind('\n') + 1)))) << size;
      EXPECT_THAT(probe.notes(), HasSubstr("warning: The trace is cut off"));
    }
  }
}

TEST(Paje, ImportsCutOffGzipData) {
  const std::string zipped = gzipped(simulated_starpu_trace(1, 2000));
  const TrialProbe probe = read(zipped.substr(0, zipped.size() / 2));
  EXPECT_THAT(probe.notes(), HasSubstr("cut off"));
  EXPECT_GT(probe.calls("gemm"), 300);
  EXPECT_LT(probe.calls("gemm"), 1500);
}

TEST(Paje, NamesTheLineItCannotRead) {
  const std::string start = one_worker("10 0 w0 WS a\n");
  const std::string place = fmt::format("line {}: ", std::ranges::count(start, '\n') + 1);
  for (const auto& [line, cause] :
       std::map<std::string, std::string>{{"99 1 w0", "no %EventDef defines record '99'"},
                                          {"10 1 w0", "record 10 has 2 fields where its definition has 4"},
                                          {"10 1,5 w0 WS a", "'1,5' is not a number (it has a decimal comma"},
                                          {"10 nan w0 WS a", "'nan' is not a time"},
                                          {"10 1 w0 WS \"a", "a quotation mark is not closed"},
                                          {"% Time date", "a line that begins with %"}}) {
    const std::string text = start + line + "\n";
    EXPECT_THAT([&] { read(text); }, ThrowsMessage<Error>(HasSubstr(place + cause)));
  }
  EXPECT_THAT([&] { read(start + "10 1e300 w0 WS a\n"); }, ThrowsMessage<Error>(HasSubstr("--time-unit")));
}

TEST(Paje, RefusesFxtWithTheCommandThatConvertsIt) {
  std::string header(128, '\0');
  header[3] = 2;
  header[12] = 1;
  header[20] = 76;
  EXPECT_THAT([&] { read(header + "Linux node"); }, ThrowsMessage<Error>(HasSubstr("starpu_fxt_tool -i")));
}

TEST(Paje, ReadsAStackThatIs100000Deep) {
  const TrialProbe probe = read(nested_paje_trace(100'000));
  EXPECT_EQ(probe.time("task0").inclusive, 100'000);
  EXPECT_EQ(probe.time("task6").exclusive, 14'285);
}

}  // namespace
}  // namespace perfvault::testing
