#include <gmock/gmock.h>

#include <cstring>

#include "importers/common/cursor.hpp"
#include "importers/hpctoolkit/names.hpp"
#include "schema/base/text.hpp"
#include "schema/trace/trace_writer.hpp"
#include "tests/importers/hpctoolkit/reading.hpp"
#include "tests/support/hpctoolkit_run.hpp"
#include "tests/support/support.hpp"

namespace perfvault::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using Stack = std::vector<std::string>;

constexpr std::int64_t start_ns = 1'659'713'364'904'210'000;  // beyond 2^53

/// main calls solve, which has a loop, inlined code and a recursion; and then MPI.
HpcRun small_run() {
  using enum PathRole;
  HpcRun run{.metrics = {"CPUTIME (usec)", "PAPI_L2_DCM"}};
  run.contexts = {{-1, frame, "main", "main.c", 1},
                  {0, line, "", "main.c", 5},
                  {1, frame, "solve", "solve.c", 10},
                  {2, loop, "", "solve.c", 11},
                  {3, line, "", "solve.c", 12},  // 4
                  {3, line, "", "solve.c", 13},
                  {5, inlined, "dot", "dot.h", 2},
                  {6, line, "", "dot.h", 3},  // 7
                  {2, line, "", "solve.c", 20},
                  {8, frame, "solve", "solve.c", 10},
                  {9, line, "", "solve.c", 12},  // 10
                  {0, line, "", "main.c", 6},
                  {11, frame, "PMPI_Send [libmpi.so.40]", "<unknown file> [libmpi.so.40]", 0},
                  {12, line, "", "", 0}};  // 13
  run.threads = {{0,
                  0,
                  {{0, 0, 0, 0, 100, 0, 0, 20, 0, 0, 3, 0, 0, 7}},
                  {{start_ns, 4}, {start_ns + 5000, 7}, {start_ns + 7000, 13}}},
                 {0, 500, {}, {}},
                 {3, 0, {{0, 0, 0, 0, 50, 0, 0, 0, 0, 0, 0, 0, 0, 80}}, {{start_ns + 1000, 10}}}};
  return run;
}

Trial imported(const Files& files) {
  const Scratch scratch;
  write_files(scratch.folder(), files);
  return read_hpctoolkit(scratch.folder());
}

std::string refusal(const Files& files) {
  const Scratch scratch;
  write_files(scratch.folder(), files);
  return hpctoolkit_refusal(scratch.folder());
}

/// Exclusive and inclusive values of the first metric on a thread: of regions, or of paths with own cost.
using Costs = std::map<std::string, std::pair<double, double>>;
Costs costs(const Trial& trial, ThreadIndex thread, EventKind kind = EventKind::region) {
  Costs found;
  for (const auto& [event, column] : trial.metrics.at(0).cells) {
    for (std::size_t cell = 0; cell < column.size(); ++cell) {
      if (trial.events[event].kind != kind || column.threads[cell] != thread) continue;
      if (kind == EventKind::path && column.exclusive[cell] == 0) continue;
      found[path_name(trial.events, event)] = {column.exclusive[cell], column.inclusive[cell]};
    }
  }
  return found;
}

const Event& region(const Trial& trial, std::string_view name) {
  for (const Event& event : trial.events) {
    if (event.name == name) return event;
  }
  throw std::runtime_error("no such region");
}

void replace(std::string& text, std::string_view from, std::string_view to) {
  text.replace(text.find(from), from.size(), to);
}

std::string& file_ending(Files& files, std::string_view suffix) {
  return std::find_if(files.begin(), files.end(),
                      [&](const auto& file) { return file.first.ends_with(suffix); })
      ->second;
}

void expect_small_run(const Trial& trial) {
  ASSERT_EQ(trial.threads.size(), 3);
  EXPECT_EQ(trial.threads[1].kind, ThreadKind::gpu);
  EXPECT_EQ(trial.threads[2].name, "rank 3 thread 0");
  ASSERT_EQ(trial.metrics.size(), 1);
  EXPECT_THAT(all_notes(trial), HasSubstr("1 metric with no value anywhere: PAPI_L2_DCM"));
  EXPECT_EQ(costs(trial, 0), (Costs{{"main", {0, 130}},
                                    {"solve", {103, 123}},
                                    {"dot", {20, 20}},
                                    {"PMPI_Send [libmpi.so.40]", {7, 7}}}));
  EXPECT_EQ(costs(trial, 2, EventKind::path),
            (Costs{{"main => main.c:5 => solve => loop at solve.c:11 => solve.c:12", {50, 50}},
                   {"main => main.c:6 => PMPI_Send [libmpi.so.40]", {80, 80}}}));
  EXPECT_EQ(region(trial, "solve").file, "solve.c");
  EXPECT_EQ(region(trial, "PMPI_Send [libmpi.so.40]").file, "");
  const TraceRecords trace = read_trace(*trial.blocks, 0);
  ASSERT_THAT(trace.times_ns, ElementsAre(start_ns, start_ns + 5000, start_ns + 7000));
  EXPECT_EQ(stack_of(trial, trace.events[1]), (Stack{"main", "solve", "dot"}));
  EXPECT_EQ(stack_of(trial, read_trace(*trial.blocks, 2).events.at(0)), (Stack{"main", "solve", "solve"}));
  EXPECT_EQ(trial.started_us, start_ns / 1000);
}

TEST(HpctoolkitLegacy, ReadsEveryHeaderRecordAndTick) {
  for (const LegacyOptions& options :
       std::vector<LegacyOptions>{{},
                                  {.version = "2.0", .trace_version = "01.00"},
                                  {.version = "2.1"},  // 01.01 in microseconds
                                  {.data_centric = true},
                                  {.version = "2.1", .data_centric = true, .merge_traces = true}}) {
    expect_small_run(imported(legacy_files(small_run(), options)));
  }
  Files files = legacy_files(small_run(), {.version = "2.1"});
  replace(files["experiment.xml"], "version=\"2.1\"", "version=\"2.2\"");
  replace(files["experiment.xml"], "<TraceDB ", "<TraceDB u=\"1000000\" ");
  expect_small_run(imported(files));
}

TEST(HpctoolkitLegacy, MergedAndLooseFilesAreTheSameTrial) {
  const Files loose = legacy_files(small_run());
  const Trial original = imported(loose);
  EXPECT_EQ(original.threads[0].host, "a8c00471");
  for (const int merged : {1, 2, 3}) {
    Files files =
        legacy_files(small_run(), {.merge_profiles = (merged & 1) != 0, .merge_traces = (merged & 2) != 0});
    if (merged == 3) files.insert(loose.begin(), loose.end());
    const Trial trial = imported(files);
    expect_small_run(trial);
    EXPECT_EQ(trial.content_hash, original.content_hash);
  }
}

TEST(HpctoolkitLegacy, ReadsNamesWithoutAGeneration) {
  Files files;
  for (auto [name, bytes] : legacy_files(small_run())) {
    std::string old_name = name;
    if (name != "experiment.xml") replace(old_name, "-0.", ".");
    files[old_name] = bytes;
  }
  expect_small_run(imported(files));
  files["rank0.metric-db"] = "";
  EXPECT_THAT(refusal(files), HasSubstr("rank0.metric-db: its name does not give a rank"));
}

TEST(HpctoolkitLegacy, JoinsForkedProcessesByTheirId) {
  HpcRun run = small_run();
  run.threads = {run.threads[0], run.threads[2]};
  run.threads[0].trace.clear();
  run.threads[1].rank = 0;
  const Trial trial = imported(legacy_files(run));
  ASSERT_EQ(trial.threads.size(), 2);
  EXPECT_EQ(trial.threads[1].name, "rank 0 (process 2)");
  EXPECT_EQ(read_trace(*trial.blocks, 1).events.size(), 1);
  EXPECT_EQ(costs(trial, 1).at("solve").first, 50);
}

TEST(HpctoolkitLegacy, XmlAloneGivesSumsAndATraceGivesAProfile) {
  Files files = legacy_files(small_run(), {.metric_db = false});
  const Trial traced = imported(files);
  const MetricValues& derived = metric_named(traced, "trace time");
  EXPECT_THAT(thread_totals(traced, derived, EventKind::region), ElementsAre(7000, 0, 0));
  EXPECT_EQ(derived.metric.clock, Clock::other);

  const Trial trial = imported({{"experiment.xml", files["experiment.xml"]}});
  EXPECT_TRUE(trial.threads.empty());
  EXPECT_TRUE(trial.metrics.at(0).metric.sums_only);
  EXPECT_THAT(costs(trial, whole_trial).at("solve"), Pair(153, 173));
  EXPECT_THAT(all_notes(trial), HasSubstr("There is no .metric-db"));
  EXPECT_THAT(all_notes(trial), HasSubstr("announces a trace"));
}

TEST(HpctoolkitLegacy, KeepsWhatWasPrunedInDepthFirstOrder) {
  HpcRun run = small_run();
  run.threads[0].own[0][3] = 11;
  for (const bool metric_db : {true, false}) {
    const Trial trial = imported(legacy_files(run, {.metric_db = metric_db}));
    EXPECT_THAT(costs(trial, metric_db ? 0 : whole_trial, EventKind::path)
                    .at("main => main.c:5 => solve => loop at solve.c:11 => <pruned>"),
                Pair(11, 11));
    EXPECT_TRUE(is_depth_first(trial));
  }
}

TEST(HpctoolkitLegacy, WarnsOfMissingThreads) {
  Files files = legacy_files(small_run());
  std::erase_if(files, [](const auto& file) { return file.first.starts_with("1.bt-mz.C-16-000003"); });
  const std::string notes = all_notes(imported(files));
  EXPECT_THAT(notes, HasSubstr("warning: The threads hold 50.000% of the total"));
  EXPECT_THAT(notes, HasSubstr("warning: The profile is missing for 1 thread"));
}

TEST(HpctoolkitLegacy, ReadsRawMetricsOfThreadsAndLiteralNames) {
  const Trial trial = imported({{"experiment.xml", R"xml(<HPCToolkitExperiment version="2.0">
    <Metric i="0" n="PAPI_TOT_CYC.[2,1]" v="raw" t="nil"><Info><NV n="period" v="100"/></Info></Metric>
    <Metric i="1" n="PAPI_TOT_CYC.[0,0]" v="raw" t="nil"/><Metric i="2" n="PAPI_TOT_CYC:Max (I)" v="derived-incr"/>
    <SecCallPathProfileData><PF i="2" n="main" f="a.c" l="1"><L i="3" l="4-9">
      <Pr i="4" n="&lt;inline&gt;" f="b.h"><S i="5" l="5"><M n="0" v="3"/><M n="1" v="2"/><M n="2" v="300"/></S></Pr>
    </L></PF></SecCallPathProfileData></HPCToolkitExperiment>)xml"}});
  ASSERT_EQ(trial.metrics.size(), 1);
  EXPECT_EQ(trial.threads.at(1).name, "rank 2 thread 1");
  EXPECT_EQ(costs(trial, 1, EventKind::path), (Costs{{"main => loop at a.c:4 => b.h:5", {300, 300}}}));
  EXPECT_EQ(costs(trial, 0), (Costs{{"main", {2, 2}}}));
}

TEST(HpctoolkitLegacy, PassesOverStatisticsAndKeepsEveryOtherValue) {
  std::string xml = R"xml(<HPCToolkitExperiment version="2.0"><Metric i="1" n="c.[0,0]" v="raw"/>
    <Metric i="11" n="c:Max (I)" v="derived-incr"/><SecCallPathProfileData><PF i="2" n="main">)xml";
  constexpr int lines = 5000;  // enough that elements straddle the pieces in which the file is read
  for (int line = 1; line <= lines; ++line) {
    const std::string number = std::to_string(line);
    xml += "\n<S i=\"" + std::to_string(line + 2) + "\" l=\"" + number +
           R"("><M n="11" v="7e+09"/><M n="1" v=")" + number +
           R"("/><M v="7" n="11" /><M n="11" v="inf"/></S>)";
  }
  const Trial trial =
      imported({{"experiment.xml", xml + "</PF></SecCallPathProfileData></HPCToolkitExperiment>"}});
  EXPECT_EQ(costs(trial, 0).at("main").first, lines * (lines + 1.0) / 2);
  EXPECT_THAT(refusal({{"experiment.xml", xml + R"(<M n="11" v="7"/<)"}}), HasSubstr("line 5002"));
}

TEST(HpctoolkitLegacy, RepairsTracesAndSaysSo) {
  HpcRun run = small_run();
  run.threads[0].trace = {{5000, 4}, {4000, 7}, {6000, 99}, {7000, 4}};
  Files files = legacy_files(run);
  file_ending(files, ".hpctrace").pop_back();
  const Trial trial = imported(files);
  const TraceRecords trace = read_trace(*trial.blocks, 0);
  ASSERT_THAT(trace.times_ns, ElementsAre(5000, 5000, 6000));
  EXPECT_EQ(stack_of(trial, trace.events[2]), Stack{"<unknown context>"});
  EXPECT_TRUE(is_depth_first(trial));
  for (const char* words : {"cut off", "backwards", "lacks the context"})
    EXPECT_THAT(all_notes(trial), HasSubstr(words));
}

TEST(HpctoolkitLegacy, RefusesWhatDoesNotBelongTogether) {
  Files files = legacy_files(small_run());
  files["experiment.xml"] = legacy_files(random_run({}))["experiment.xml"];
  EXPECT_THAT(refusal(files), HasSubstr("so the two are of different databases"));
  files.erase("experiment.xml");
  EXPECT_THAT(refusal(files), HasSubstr("copy the whole folder"));
  EXPECT_THAT(refusal({{"a-000000-000-1-2-0.hpcrun", "HPCRUN-profile____"}}),
              HasSubstr("run hpcstruct and hpcprof"));
  EXPECT_THAT(refusal({{"experiment.xml", "<!DOCTYPE HPCToolkitExperiment [<!ENTITY a \"b\">]><a/>"}}),
              HasSubstr("experiment.xml: line 1: the XML declares an entity"));
  EXPECT_EQ(refusal({{"notes.xml", "<notes/>"}, {"profile.db", "SQLite format 3"}}), "not claimed");

  files = legacy_files(small_run(), {.merge_profiles = true});
  files["experiment-1.mdb"].replace(4, 4, "\x77\x35\x94\x01");
  EXPECT_THAT(refusal(files), HasSubstr("threads"));
}

TEST(HpctoolkitV4, ReadsEveryLayout) {
  for (const V4Options& options :
       std::vector<V4Options>{{}, {.function_scope = false}, {.longer_records = 8}}) {
    const Trial trial = imported(v4_files(small_run(), options));
    expect_small_run(trial);
    EXPECT_EQ(trial.threads[0].host, "a8c00471");
  }
}

TEST(HpctoolkitV4, ASummaryAloneIsReadByItsOwnIds) {
  const Trial trial = imported(v4_files(small_run(), {.thread_profiles = false}));
  EXPECT_TRUE(trial.metrics.at(0).metric.sums_only);
  EXPECT_THAT(costs(trial, whole_trial).at("solve"), Pair(153, 173));
}

TEST(HpctoolkitV4, FallsBackOnCctDbAndThenOnTheTrace) {
  HpcRun run = small_run();
  run.threads[0].trace[1].context = -1;
  Files files = v4_files(run);
  files.erase("profile.db");
  const Trial transposed = imported(files);
  EXPECT_THAT(costs(transposed, 2).at("solve"), Pair(103, 123));
  EXPECT_THAT(all_notes(transposed), HasSubstr("warning: profile.db is missing"));

  files.erase("cct.db");
  const Trial traced = imported(files);
  EXPECT_EQ(read_trace(*traced.blocks, 2).events.at(1), no_event);
  EXPECT_EQ(traced.metrics.at(0).metric.clock, Clock::wall);
  EXPECT_EQ(costs(traced, 2), (Costs{{"main", {0, 5000}}, {"solve", {5000, 5000}}}));

  files.erase("trace.db");
  EXPECT_THAT(refusal(files), HasSubstr("profile.db and cct.db, which hold the values, are missing"));
}

TEST(HpctoolkitV4, RefusesPointersInACircleAndThePreRelease) {
  const Files original = v4_files(small_run());
  Files files = original;
  const LittleEndianCursor meta(original.at("meta.db"));
  const auto follow = [&](std::uint64_t offset) { return meta.field<std::uint64_t>(offset); };
  const std::uint64_t entry = follow(follow(24 + 16 * 3));
  std::memcpy(&files["meta.db"][follow(entry + 8)], &original.at("meta.db")[entry], 16);  // its own parent
  EXPECT_THAT(refusal(files), HasSubstr("its pointers form a loop or repeat the same data"));

  files = original;
  files["meta.db"][follow(24 + 16 * 2) + 12] = 24;
  EXPECT_THAT(refusal(files), HasSubstr("meta.db: this database has the layout of a pre-release"));
}

TEST(Hpctoolkit, TakesAnyFileOfTheFolderGzippedOrRenamed) {
  for (const Files& files : {v4_files(small_run()), legacy_files(small_run(), {.merge_traces = true})}) {
    const Scratch scratch;
    const std::string hash = imported(files).content_hash;
    std::vector<std::string> paths;
    for (const auto& [name, bytes] : files) {
      paths.push_back(scratch.write((name == "experiment.xml" ? "Run 7.XML" : name) + ".gz", gzipped(bytes)));
    }
    for (const std::string& path : paths) EXPECT_EQ(read_hpctoolkit(path).content_hash, hash) << path;
  }
  Files files = legacy_files(small_run());
  std::string windows = "\xEF\xBB\xBF";
  for (const char letter : files["experiment.xml"])
    windows += letter == '\n' ? "\r\n" : std::string(1, letter);
  files["experiment.xml"] = windows;
  expect_small_run(imported(files));
}

TEST(Hpctoolkit, AFunctionOfTwoFilesHasNoFileAndMergedLinesKeepTheOrder) {
  HpcRun run = small_run();
  run.contexts[9].file = "other.c";
  run.contexts.push_back({0, PathRole::line, "", "main.c", 5});
  run.contexts.push_back({14, PathRole::frame, "setup", "main.c", 30});
  for (const Files& files : {v4_files(run), legacy_files(run)}) {
    const Trial trial = imported(files);
    EXPECT_EQ(region(trial, "solve").file, "");
    EXPECT_TRUE(is_depth_first(trial));
  }
}

TEST(Hpctoolkit, RandomRunsKeepTheirValuesAndGrowNoNoise) {
  for (std::uint32_t seed = 1; seed <= 10; ++seed) {
    const HpcRun run = random_run({.threads = 3, .functions = 60, .seed = seed});
    const auto leaves = std::count_if(run.threads[1].own[0].begin(), run.threads[1].own[0].end(),
                                      [](double own) { return own != 0; });
    for (const Files& files : {v4_files(run), v4_files(run, {.function_scope = false}), legacy_files(run)}) {
      const Trial trial = imported(files);
      EXPECT_EQ(all_notes(trial), "");
      EXPECT_EQ(costs(trial, 1, EventKind::path).size(), leaves);
      EXPECT_NEAR(costs(trial, 1).at("main").second, run.inclusive(run.threads[1], 0).back(), 1e-12);
    }
    const Trial sums = imported(legacy_files(run, {.metric_db = false}));
    EXPECT_EQ(sums.notes.size(), 1) << all_notes(sums);
    EXPECT_NEAR(costs(sums, whole_trial).at("main").second / run.inclusive(run.sum(), 0).back(), 1, 1e-5);
  }
}

TEST(Hpctoolkit, EveryCutIsRefusedOrNoted) {
  for (const Files& files : {v4_files(small_run()), legacy_files(small_run(), {.merge_traces = true}),
                             legacy_files(small_run(), {.merge_profiles = true})}) {
    const Scratch scratch;
    write_files(scratch.folder(), files);
    for (const auto& [name, bytes] : files) {
      if (name == "cct.db") continue;  // not read beside profile.db
      for (std::size_t size = 0; size < bytes.size(); size += 13) {
        // A trace has no count or footer, so a cut between records leaves a shorter, valid file.
        const bool survives = name.ends_with(".hpctrace") && (size == 0 || size >= 32);
        scratch.write(name, bytes.substr(0, size));
        EXPECT_THAT(hpctoolkit_refusal(scratch.folder()), HasSubstr(survives ? "accepted" : name)) << size;
      }
      scratch.write(name, bytes);
    }
  }
}

class HpctoolkitDepth : public ::testing::TestWithParam<bool> {};

TEST_P(HpctoolkitDepth, AChainOfAHundredThousandCalls) {
  const HpcRun run = deep_run(100'000, 2);
  const Trial trial = imported(GetParam() ? v4_files(run) : legacy_files(run));
  EXPECT_EQ(costs(trial, 0), (Costs{{"f0", {50'000, 100'000}}, {"f1", {50'000, 99'999}}}));
  EXPECT_EQ(stack_of(trial, read_trace(*trial.blocks, 0).events.at(1)).size(), 100'000);
}

INSTANTIATE_TEST_SUITE_P(Generations, HpctoolkitDepth, ::testing::Bool());

TEST(HpctoolkitNames, ProceduresLoseOnlyWhatHidesTheirName) {
  const auto names = [](std::string_view name) {
    const Event event = hpctoolkit::describe_procedure(name);
    return event.function + "|" + event.short_name;
  };
  EXPECT_EQ(names("PMPI_Wait [libmpi.so.40.30.2]"), "PMPI_Wait|PMPI_Wait");
  EXPECT_EQ(names("_nv03rm [nvidia] [[vmlinux]]"), "_nv03rm|_nv03rm");
  EXPECT_EQ(names("clock_gettime@@GLIBC_2.17 [libc.so]"), "clock_gettime|clock_gettime");
  EXPECT_EQ(names("A::f(int) [clone ._omp_fn.1] [liba.so]"), "A::f(int) [clone ._omp_fn.1]|A::f._omp_fn.1");
  EXPECT_EQ(names("<unknown procedure> 0x1f720 [libgomp.so.1]"), "libgomp.so.1+0x1f720|libgomp.so.1+0x1f720");
  EXPECT_EQ(names("targ53e7d [libx.so]"), "libx.so+0x53e7d|libx.so+0x53e7d");
  EXPECT_EQ(names("<unknown procedure> [libx.so]"),
            "<unknown procedure> [libx.so]|<unknown procedure> [libx.so]");
  EXPECT_EQ(names("operator new []"), "operator new []|operator new []");
  for (const char* name : {"<no activity>", "<omp idle>", "<omp barrier wait>"}) {
    EXPECT_EQ(hpctoolkit::describe_procedure(name).activity, Activity::idle);
  }
  EXPECT_FALSE(hpctoolkit::describe_procedure("<omp work>").activity);
}

TEST(HpctoolkitNames, MetricsGetUnitsClocksAndAnOrder) {
  std::vector<Metric> metrics;
  for (const char* name : {"GXCOPY:H2D (B)", "GKER (sec)", "cycles", "GPUOP (sec)", "CPUTIME (usec)",
                           "WALLCLOCK (us)", "GSAMP:PER (cyc)"}) {
    metrics.push_back(hpctoolkit::describe_metric(name));
  }
  std::stable_sort(metrics.begin(), metrics.end(), hpctoolkit::comes_first);
  std::vector<std::string> described;
  for (const Metric& metric : metrics) {
    described.push_back(join(
        {metric.name, metric.unit, std::string(word(metric.clock)), metric.additive ? "sum" : "level"}, " "));
  }
  EXPECT_THAT(described,
              ElementsAre("WALLCLOCK (us) s wall sum", "CPUTIME (usec) s cpu sum", "GPUOP (sec) s other sum",
                          "cycles count none sum", "GKER (sec) s other sum",
                          "GSAMP:PER (cyc) count none level", "GXCOPY:H2D (B) B none sum"));
  EXPECT_EQ(metrics[0].stored_per_unit, 1e6);
}

}  // namespace
}  // namespace perfvault::testing
