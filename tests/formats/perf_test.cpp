#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "tests/formats/reading.hpp"
#include "tests/formats/simulated_inputs.hpp"

namespace perfvault::testing {
namespace {

constexpr double sample_ns = 2e6;

std::vector<std::string> thread_names(const Trial& trial) {
  std::vector<std::string> names;
  for (const Thread& thread : trial.threads) names.push_back(fmt::format("{}: {}", thread.rank, thread.name));
  return names;
}

RC_GTEST_PROP(PerfScript, EveryLayoutGivesTheSameCosts, ()) {
  const auto symbol =
      rc::gen::element<std::string>("main", "add", "mesh::Block<double, 3>::flux", "operator()",
                                    "apply(void (*)(int), int)", "(anonymous namespace)::f");
  const auto command = rc::gen::element<std::string>("solver", "io worker 1", "7", "a 1.5: b", "kworker/0:1");
  const PerfLayout layout{*rc::gen::arbitrary<bool>(), *rc::gen::arbitrary<bool>(),
                          *rc::gen::arbitrary<bool>(), *rc::gen::arbitrary<bool>(),
                          *rc::gen::arbitrary<bool>()};
  std::string text;
  std::map<std::string, Cost> expected;
  for (int left = *rc::gen::inRange(1, 12); left > 0; --left) {
    const PerfSample sample{
        .command = *command,
        .tid = *rc::gen::element(100, 101, 4'000'000),
        .stack = *rc::gen::container<std::vector<std::string>>(*rc::gen::inRange<std::size_t>(1, 6), symbol),
        .period = *rc::gen::inRange(1L, 5'000'000'000L)};
    text += perf_text(sample, layout);
    expected[sample.stack.back()].exclusive += static_cast<double>(sample.period);
    for (const std::string& name :
         std::set(layout.stacks ? sample.stack.begin() : sample.stack.end() - 1, sample.stack.end()))
      expected[name].inclusive += static_cast<double>(sample.period);
  }
  const Trial trial = trial_in(with_each(text, "\n", *rc::gen::element("\n", "\r\n", "\r")));
  RC_ASSERT(costs_of(trial) == expected);
  RC_ASSERT(trial.call_tree == (layout.stacks ? CallTree::complete : CallTree::none));
  RC_ASSERT(trial.events.front().module == (layout.modules ? "solver" : ""));
}

TEST(PerfScript, ReadsTheFieldsThatPerfMayAdd) {
  const std::string frame = "            116b leaf+0x12 (/tmp/prog)";
  for (const std::string& text : {
           "prog 17292/17292 [001] K       869.175368:    2000000 cpu-clock: \n\t" + frame + "\n  p.c:4\n\n",
           "prog 17292 2026-12-29 04:54:36.494186  869.175368123:    2000000 cpu-clock:  " + frame + "\n",
           "    prog 17292   1   869.175368:    2000000 cpu-clock:  " + frame + "\n",
           "prog 17292 869.175368: 2000000 cpu-clock:     7f12aa00 [unknown] (//anon) " + frame +
               " ilen: 2\n",
           "# perf version : 6.1\nWarning:\n17292 869.175368: 2000000 cpu-clock: \n    " + frame + "\n",
       }) {
    const Trial trial = trial_in(text);
    EXPECT_EQ(costs_of(trial), (std::map<std::string, Cost>{{"leaf", {sample_ns, sample_ns}}})) << text;
    EXPECT_TRUE(trial.threads.at(0).name.ends_with("17292")) << text;
  }
}

TEST(PerfScript, NamesUnknownAndInlinedFrames) {
  const Trial trial = trial_in(
      "solver 100 1.000000: 5 cycles:u: \n"
      "\t            10 [unknown] (/usr/lib/libmpi.so.40 (deleted))\n"
      "\t            20 [unknown] (/usr/lib/libmpi.so.40)\n"
      "\t            30 helper+0x4 (inlined)\n"
      "\t            30 start@@GLIBC_2.34+0x4 (/usr/lib/libc.so.6)\n"
      "\t             0 [unknown] ([unknown])\n");
  EXPECT_EQ(
      costs_of(trial, 0, {}, EventKind::path)["<unknown> => start => helper => <unknown in libmpi.so.40>"],
      (Cost{5, 5}));
  EXPECT_EQ(std::ranges::count(trial.events, PathRole::inlined, &Event::role), 1);
}

TEST(PerfScript, OnlyAClockWithPeriodsIsATime) {
  const Trial trial =
      trial_in(perf_text({.stack = {"f"}, .period = 7, .event = "page-faults"}) +
               perf_text({.stack = {"f"}}) + "solver 100/100 10.1: cpu-clock:      401000 f (/a)\n" +
               "solver 100/100 10.2: sched:sched_switch: prev_comm=solver prev_pid=100\n");
  std::vector<std::string> metrics;
  for (const MetricValues& values : trial.metrics)
    metrics.push_back(values.metric.name + " " + values.metric.unit);
  EXPECT_THAT(metrics, ::testing::ElementsAre("page-faults count", "cpu-clock:u s", "samples:cpu-clock count",
                                              "samples:sched:sched_switch count"));
  EXPECT_EQ(total_of(costs_of(trial, 0)), 7);
  EXPECT_EQ(total_of(costs_of(trial, 2)), 1);
}

TEST(PerfScript, SwitchRecordsGiveWallClockTime) {
  const Trial trial = trial_in(perf_switch(100, 0, "OUT") + perf_switch(100, 10, "IN") +
                               perf_text({.time_s = 10.002, .stack = {"main"}}) +
                               perf_switch(100, 10.005, "OUT") + perf_switch(101, 10.1, "IN") +
                               perf_switch(101, 10.101, "OUT") + perf_switch(100, 10.305, "IN") +
                               perf_switch(100, 10.306, "OUT preempt") + perf_switch(100, 10.406, "IN"));
  ASSERT_EQ(trial.metrics.at(0).metric.clock, Clock::wall);
  auto main = costs_of(trial, 0, 0);
  EXPECT_EQ(main["main"].exclusive, sample_ns);
  EXPECT_NEAR(main["<kernel>"].exclusive, 4e6, 2);
  EXPECT_NEAR(main["<blocked>"].exclusive, 300e6, 2);
  EXPECT_NEAR(main["<preempted>"].exclusive, 100e6, 2);
  EXPECT_NEAR(costs_of(trial, 0, 1)["<not running>"].exclusive, 405e6, 2);
  EXPECT_EQ(total_of(costs_of(trial, 1)), sample_ns);
}

TEST(PerfScript, WarnsWhereTheSamplesCoverLittleOfTheRun) {
  const std::string first = perf_text({.stack = {"main"}});
  EXPECT_THAT(notes_of(trial_in(first + perf_text({.time_s = 12, .stack = {"main"}}))),
              HasSubstr("warning: The samples span 2 s, but no thread has more than 0.004 s"));
  EXPECT_THAT(notes_of(trial_in(first + perf_text({.time_s = 10.002, .stack = {"main"}}))),
              Not(HasSubstr("span")));
}

TEST(PerfScript, TheProcessesOfTheBusiestProgramAreTheRanks) {
  const auto job = [](const PerfLayout& layout) {
    std::string text;
    for (const PerfSample& sample :
         {PerfSample{"mpirun", 90, 90}, PerfSample{"io", 200, 205}, PerfSample{"solver", 200, 200},
          PerfSample{"solver", 100, 100}, PerfSample{"sh", 95, 95}}) {
      text += perf_text({sample.command, sample.pid, sample.tid, 10, {"f"}}, layout);
    }
    return trial_in(text);
  };
  EXPECT_THAT(thread_names(job({})), ::testing::ElementsAre("0: solver 100", "0: mpirun 90", "0: sh 95",
                                                            "1: solver 200", "1: io 205"));
  EXPECT_THAT(notes_of(job({})),
              HasSubstr("warning: Programs other than solver, such as mpirun, sh, have 2 of the 5"));
  EXPECT_EQ(job({.pid = false}).threads.back().rank, 0);
  EXPECT_THAT(notes_of(job({.pid = false})), HasSubstr("warning: This is a whole job without process ids"));
}

TEST(PerfScript, FilesNamedByRankAreOneRun) {
  const Scratch scratch;
  const std::string one = perf_text({.stack = {"main"}});
  scratch.write("run/perf.Rank_010.txt.gz", gzipped(one + one));
  scratch.write("run/ranks-4.txt", one);
  const std::string first = scratch.write("run/perf.rank_1.txt", one);
  for (const std::string& path : {first, scratch.path("run")}) {
    const Trial trial = read_source(recognise(path));
    EXPECT_THAT(thread_names(trial), ::testing::ElementsAre("1: rank 1 thread 0", "10: rank 10 thread 0"));
    EXPECT_EQ(total_of(costs_of(trial, 0, 1)), 2 * sample_ns);
    EXPECT_THAT(notes_of(trial), HasSubstr("warning: Ranks 0, 2-9 are missing"));
  }
  scratch.write("run/again.rank1", one);
  EXPECT_THAT([&] { read_source(recognise(first)); },
              ::testing::ThrowsMessage<Error>(HasSubstr("both of rank 1")));
}

TEST(PerfScript, SaysWhatIsLostOrWrong) {
  const std::string one = perf_text({.stack = {"main", "solve"}});
  const Trial cut = trial_in(one + one.substr(0, one.size() - 12));
  EXPECT_EQ(total_of(costs_of(cut)), sample_ns);
  EXPECT_THAT(notes_of(cut), HasSubstr("warning: The text is cut off"));
  EXPECT_THAT(notes_of(trial_in(one + perf_heading({}) + "PERF_RECORD_LOST lost 9\n")),
              HasSubstr("perf lost records"));
  EXPECT_THAT(notes_of(trial_in(one + "Segmentation fault\n" + one)),
              HasSubstr("line 5, 'Segmentation fault'"));
  EXPECT_THAT(refusal_of("solver \n\t          401000 main\n"),
              HasSubstr("line 2: this frame follows no line"));
  EXPECT_THAT(refusal_of("# perf version : 6.1\n"), HasSubstr("no samples"));
  EXPECT_THAT(refusal_of("PERFILE2h"), HasSubstr("perf script"));
  EXPECT_THAT(refusal_of("job 12 3.5: error: no such file\n"), HasSubstr("none of what perfvault reads"));
}

TEST(PerfScript, NoCutGivesMoreThanTheWhole) {
  const std::string first = perf_text({.stack = {"main", "solve"}});
  const std::string text = first + perf_text({.stack = {"main"}});
  for (std::size_t size = 0; size < text.size(); size += 3) {
    try {
      const Trial trial = trial_in(text.substr(0, size));
      EXPECT_LE(total_of(costs_of(trial)), 2 * sample_ns);
    } catch (const Error& error) {
      EXPECT_LT(size, first.size()) << error.what();
    }
  }
}

}  // namespace
}  // namespace perfvault::testing
