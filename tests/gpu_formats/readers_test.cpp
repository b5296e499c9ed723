#include "importers/gpu/readers.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <cmath>
#include <filesystem>
#include <numeric>
#include <regex>
#include <tuple>

#include "importers/gpu/json_stream.hpp"
#include "importers/registry.hpp"
#include "schema/base/error.hpp"
#include "schema/rules/kernel_names.hpp"
#include "schema/trace/trace_writer.hpp"
#include "tests/support/gpu_traces.hpp"
#include "tests/support/paje_samples.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::string with_first_replaced(std::string text, std::string_view old, std::string_view replacement) {
  return text.replace(text.find(old), old.size(), replacement);
}

class GpuFormats : public ::testing::Test {
 protected:
  void read(std::string_view bytes, std::string_view name = "trace") {
    trial_ = read_source(recognise(vault_.write(name, bytes)));
  }

  std::string refusal(std::string_view bytes, std::string_view name = "trace") {
    try {
      read(bytes, name);
    } catch (const Error& error) {
      return error.what();
    }
    return "accepted";
  }

  /// Over all threads; NaN if the path has no values.
  double sum(const Cells& cells, std::string_view path) const {
    for (const auto& [event, column] : cells) {
      if (trial_.events[event].kind == EventKind::path && path_name(trial_.events, event) == path)
        return std::accumulate(column.exclusive.begin(), column.exclusive.end(), 0.0);
    }
    return unknown;
  }
  double value(std::string_view metric, std::string_view path) const {
    for (const MetricValues& values : trial_.metrics) {
      if (values.metric.name == metric) return sum(values.cells, path);
    }
    return unknown;
  }

  std::vector<std::string> thread_names() const {
    std::vector<std::string> names;
    names.reserve(trial_.threads.size());
    for (const Thread& thread : trial_.threads) names.push_back(thread.name);
    return names;
  }

  std::string notes() const {
    std::string text;
    for (const Note& note : trial_.notes) text += note.message + "\n";
    return text;
  }

  std::vector<double> ranks_of_trials() const {
    std::vector<double> ranks;
    for (const Row& row : query(vault_, "SELECT ranks FROM trial ORDER BY id"))
      ranks.push_back(row.number("ranks"));
    return ranks;
  }

  Vault vault_;
  Trial trial_;
};

TEST_F(GpuFormats, KinetoNestsTheHostAndKeepsTheGpuApart) {
  read(kineto_trace());
  EXPECT_EQ(trial_.format, "kineto");
  EXPECT_THAT(thread_names(), ElementsAre("rank 0", "rank 0 GPU 0 stream 3"));
  EXPECT_EQ(trial_.started_us, 1'700'000'000'001'000);
  EXPECT_EQ(value("time", "ProfilerStep"), 2 * 25'000);
  EXPECT_EQ(value("time", "ProfilerStep => aten::mm => cudaLaunchKernel"), 2 * 5'000);
  EXPECT_EQ(value("time", "<untraced host code>"), 10'000);
  EXPECT_EQ(value("GPU_TIME", "void ns::gemm<float>(float*)"), 2 * 40'001);
  EXPECT_THAT(read_trace(*trial_.blocks, 1).times_ns, ElementsAre(30'500, 70'501, 130'500));
  EXPECT_EQ(notes(), "");
}

TEST_F(GpuFormats, ARangeNamedLikeAKernelHasCallsOfItsOwn) {
  read(with_first_replaced(kineto_trace(0, 1, 1), "void ns::gemm<float>(float*)", "aten::mm"));
  EXPECT_EQ(sum(trial_.calls, "aten::mm"), 1);
  EXPECT_EQ(sum(trial_.calls, "ProfilerStep => aten::mm [host]"), 1);
}

TEST_F(GpuFormats, ASecondHostThreadIsNoProcessor) {
  const std::string trace =
      with_first_replaced(kineto_trace(), R"("tid":7,"ts":1000,"dur":90)", R"("tid":8,"ts":1000,"dur":90)");
  vault_.output({"import", vault_.write("t.json", trace)});
  const Row trial = query(vault_, "SELECT threads, processors FROM trial").at(0);
  EXPECT_EQ(trial.number("threads"), 3);
  EXPECT_EQ(trial.number("processors"), 1);
}

TEST_F(GpuFormats, JsonAsUsersSaveItGivesTheSameValues) {
  const std::string clean = kineto_trace();
  std::string windows = "\xEF\xBB\xBF";
  for (const char letter : clean) windows += letter == '\n' ? "\r\n" : std::string(1, letter);
  for (const std::string& saved :
       {windows, gzipped(clean), with_first_replaced(clean, "python", "py\xFF\tthon"),
        with_first_replaced(clean, "}],\"base", "},],\"base")}) {
    read(saved);
    EXPECT_EQ(value("GPU_TIME", "void ns::gemm<float>(float*)"), 2 * 40'001);
  }
}

TEST_F(GpuFormats, WholeNumbersMayHaveAPoint) {
  read(kineto_trace());
  const std::vector<std::string> threads = thread_names();
  const std::size_t events = trial_.events.size();
  const std::string saved = std::regex_replace(kineto_trace(), std::regex(R"((": ?\d+)([,}]))"), "$1.0$2");
  ASSERT_NE(saved, kineto_trace());
  read(saved);
  EXPECT_EQ(thread_names(), threads);
  EXPECT_EQ(trial_.events.size(), events);
  EXPECT_EQ(value("GPU_TIME", "void ns::gemm<float>(float*)"), 2 * 40'001);
}

TEST_F(GpuFormats, BadJsonIsRefusedWithItsPlace) {
  EXPECT_THAT(refusal(R"([{"ph":"X","ts":1,"dur":1},{"ph":"X","ts":"soon"}])"),
              ::testing::AllOf(HasSubstr("byte 27"), HasSubstr("soon")));
  EXPECT_THAT(refusal(R"([{"ph":"X","ts":1,"dur":1},{"ph" "X"}])"), HasSubstr("byte 27 is not valid JSON"));
  EXPECT_THAT(refusal(R"([{"ph":"X","ts":5e15,"dur":1}])"), HasSubstr("beyond any clock"));
  EXPECT_THAT(refusal(R"({"traceEvents":[{}]})"), HasSubstr("holds no kernel, call or range"));
  EXPECT_THAT(refusal(kineto_trace() + kineto_trace()), HasSubstr("a file of its own"));
}

TEST_F(GpuFormats, RocprofGoesByItsSectionsAndNanoseconds) {
  read(rocprof_trace());
  EXPECT_EQ(trial_.format, "rocprof");
  EXPECT_THAT(thread_names(), ElementsAre("rank 0", "rank 0 GPU 2 queue 0", "rank 0 GPU 2 copy engine 0"));
  EXPECT_EQ(value("time", "solve => hipMemcpy"), 800);
  EXPECT_EQ(value("GPU_TIME", "k(int) [clone .kd]"), 1499 + 1000);
  EXPECT_EQ(value("GPU_TIME", "async-copy"), 300);
  EXPECT_THAT(read_trace(*trial_.blocks, 1).times_ns, ElementsAre(1001, 2500, 3400, 4000));
  EXPECT_THAT(notes(), HasSubstr("overlaps within a stream 1 time."));
}

TEST_F(GpuFormats, Rocprofv3FindsNamesThatFollowTheirRecords) {
  read(rocprofv3_trace());
  EXPECT_THAT(thread_names(), ElementsAre("rank 0", "rank 0 GPU 11 stream 4"));
  EXPECT_EQ(value("time", "solve => hipLaunchKernel"), 10);
  EXPECT_EQ(value("GPU_TIME", "k(int)"), 100);
  EXPECT_EQ(value("GPU_BYTES", "MEMORY_COPY_HOST_TO_DEVICE"), 64);
  EXPECT_EQ(notes(), "");  // so both have their launch
}

TEST_F(GpuFormats, PlainChromeHasARankForEachProcess) {
  read(plain_chrome_trace());
  EXPECT_EQ(trial_.format, "chrome");
  EXPECT_THAT(thread_names(), ElementsAre("rank 0 thread 0", "rank 0 thread 1", "rank 1 thread 0"));
  EXPECT_EQ(value("time", "main => all of \"main\" [\\"), 17'000);
  EXPECT_EQ(value("time", "main => all of \"main\" [\\ => inner"), 3'000);
  EXPECT_EQ(trial_.gauges.at(0).name, "memory heap");
  EXPECT_THAT(read_gauge(*trial_.blocks, 0).values, ElementsAre(1.5));
}

TEST_F(GpuFormats, RangesThatDoNotNestAreMendedAndToldOf) {
  read(R"([{"ph":"E","pid":1,"ts":0},{"ph":"B","name":"open","pid":1,"ts":1},
    {"ph":"X","name":"a","pid":1,"ts":2,"dur":4},{"ph":"X","name":"b","pid":1,"ts":5,"dur":4},)");
  EXPECT_EQ(value("time", "open"), 4'000);
  EXPECT_EQ(value("time", "open => a => b"), 1'000);
  for (const char* words : {"never began", "still open", "Cut 1 host interval", "not closed"})
    EXPECT_THAT(notes(), HasSubstr(words));
}

TEST_F(GpuFormats, OwnExportComesBack) {
  vault_.output({"import", vault_.write("run.trace", simulated_starpu_trace(3, 20))});
  vault_.output({"export", "@1", "-o", vault_.path("run.json")});
  vault_.output({"import", vault_.path("run.json")});
  const auto seconds_by_region = [&](const char* trial) {
    std::map<std::string, double> seconds;
    for (const Row& row : rows(vault_, {"top", trial}))
      seconds[row.text("event")] = row.number("exclusive_sum");
    return seconds;
  };
  const auto before = seconds_by_region("@1");
  auto after = seconds_by_region("@2");
  ASSERT_FALSE(before.empty());
  for (const auto& [name, seconds] : before) EXPECT_NEAR(after[name], seconds, 1e-7) << name;
  EXPECT_EQ(
      query(vault_, "SELECT 1 FROM thread GROUP BY name, rank, kind, device HAVING count(*) = 2").size(), 3U);
}

TEST_F(GpuFormats, NsysCountsADoubledCallOnce) {
  read(nsys_export(), "odd?name#%41");
  EXPECT_THAT(thread_names(), ElementsAre("rank 0", "rank 0 GPU 1 stream 7"));
  EXPECT_EQ(sum(trial_.calls, "step => cudaLaunchKernel"), 1);
  EXPECT_EQ(value("time", "step => cudaLaunchKernel"), 50);
  EXPECT_EQ(value("GPU_BYTES", "Memcpy DtoH"), 4096);
  read(gzipped(nsys_export()));
  EXPECT_EQ(value("GPU_TIME", "saxpy(float *)"), 400);
}

TEST_F(GpuFormats, NsysHasMpiCallsGraphsAndLooseRanges) {
  read(nsys_export(R"(CREATE TABLE MPI_RANKS AS SELECT (7 << 24) + 7 AS globalTid, 2 AS rank;
    CREATE TABLE MPI_START_WAIT_EVENTS (start, end, globalTid, textId);
    INSERT INTO MPI_START_WAIT_EVENTS VALUES (900, 950, (7 << 24) + 7, 5), (900, 950, (7 << 24) + 7, 5);
    INSERT INTO NVTX_EVENTS VALUES (150, 500, (7 << 24) + 7, 60, 'loose', NULL);
    ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL RENAME TO CUPTI_ACTIVITY_KIND_GRAPH_TRACE)"));
  EXPECT_EQ(trial_.threads.at(0).rank, 2);
  EXPECT_EQ(sum(trial_.calls, "MPI_Waitall"), 1);
  EXPECT_EQ(value("GPU_TIME", "CUDA graph"), 400);
  EXPECT_EQ(value("time", "step"), 150);
  EXPECT_EQ(std::ranges::count(trial_.events, EventKind::overlay, &Event::kind), 1);
  EXPECT_THAT(notes(),
              ::testing::AllOf(HasSubstr("Ranks 0-1 are missing"), HasSubstr("--cuda-graph-trace=node")));
}

TEST_F(GpuFormats, NsysCopiesChosenVariablesOnly) {
  read(nsys_export());
  ASSERT_EQ(trial_.metadata.back().key, "OMP_NUM_THREADS");
  EXPECT_EQ(trial_.metadata.back().value, "4");
  for (const Metadata& item : trial_.metadata) EXPECT_THAT(item.value, Not(HasSubstr("sesame")));
}

TEST_F(GpuFormats, NsysRunsNoSqlOfTheFile) {
  const std::string bytes = nsys_export(R"(DROP TABLE NVTX_EVENTS;
    CREATE VIEW NVTX_EVENTS AS SELECT 100 AS start, 300 AS end, (7 << 24) + 7 AS globalTid, 59 AS eventType, 'v' AS text;
    ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL ADD COLUMN bytes AS (99))");
  read(bytes);
  EXPECT_EQ(value("time", "cudaLaunchKernel"), 50);
  EXPECT_TRUE(std::isnan(value("GPU_BYTES", "saxpy(float *)")));
  EXPECT_EQ(read_file(vault_.path("trace")), bytes);
  EXPECT_THAT(list_folder(vault_.folder()), ElementsAre("trace"));
}

TEST_F(GpuFormats, AReportGetsTheCommandUnlessItsExportIsBesideIt) {
  EXPECT_THAT(refusal("bytes", "run.nsys-rep"), HasSubstr("nsys export --type sqlite run.nsys-rep"));
  vault_.write("run.sqlite", nsys_export());
  vault_.output({"import", vault_.folder()});
  EXPECT_THAT(ranks_of_trials(), ElementsAre(1));
}

TEST_F(GpuFormats, TheFilesOfOneJobAreOneTrial) {
  for (const int rank : {0, 1, 3}) vault_.write(fmt::format("job/w{}.json", 9 - rank), kineto_trace(rank, 5));
  vault_.write("job/x-alone.json", kineto_trace());
  const Outcome import = vault_.run({"import", vault_.path("job")});
  EXPECT_THAT(import.err, HasSubstr("Ranks 2, 4 are missing"));
  EXPECT_THAT(ranks_of_trials(), ElementsAre(3, 1));
}

TEST_F(GpuFormats, EachCaptureOfAScheduleIsATrial) {
  for (const int rank : {0, 1}) {
    for (const int stamp : {999, 5000})
      vault_.write(fmt::format("job/n_{}.{}.pt.trace.json", rank, stamp), kineto_trace(rank, 2, 2, stamp));
  }
  EXPECT_EQ(vault_.run({"import", vault_.path("job")}).err, "");
  EXPECT_THAT(ranks_of_trials(), ElementsAre(2, 2));
  std::filesystem::remove(vault_.path("job/n_1.999.pt.trace.json"));
  EXPECT_THAT(vault_.run({"import", vault_.path("job")}).err, HasSubstr("rank 0 has 2 files"));
  std::filesystem::remove(vault_.path("job/n_0.5000.pt.trace.json"));
  EXPECT_THAT(vault_.run({"import", vault_.path("job")}).err, HasSubstr("share no moment"));
}

TEST_F(GpuFormats, NsysRanksLineUpByTheirSessions) {
  const auto of_rank = [](int rank) {
    return nsys_export(
        fmt::format(R"(UPDATE TARGET_INFO_SESSION_START_TIME SET utcEpochNs = utcEpochNs + 30 * {0};
      INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:ENVIRONMENT_VARIABLE', 'SLURM_PROCID="{0}"'))",
                    rank));
  };
  vault_.write("a", of_rank(1));
  read(of_rank(0), "b");
  EXPECT_EQ(read_trace(*trial_.blocks, 1).times_ns.at(0), 200);
  EXPECT_EQ(read_trace(*trial_.blocks, 3).times_ns.at(0), 230);
}

TEST_F(GpuFormats, Rocprofv3ProcessesThatLivedTogetherAreOneJob) {
  vault_.write("job/50_results.json", rocprofv3_trace(50, 1000));
  vault_.write("job/51_results.json", rocprofv3_trace(51, 1010));
  vault_.write("job/90_results.json", rocprofv3_trace(90, 9000));
  vault_.output({"import", vault_.path("job")});
  EXPECT_THAT(ranks_of_trials(), ElementsAre(2, 1));
}

TEST_F(GpuFormats, EveryTruncationIsRefused) {
  for (const std::string& whole :
       {kineto_trace(0, 1, 1), gzipped(kineto_trace()), rocprof_trace(), rocprofv3_trace()}) {
    for (std::size_t size = 0; size < whole.size(); size += size + 40 < whole.size() ? 19 : 1)
      ASSERT_NE(refusal(whole.substr(0, size)), "accepted") << size;
  }
  const std::string database = nsys_export();
  for (std::size_t size = 0; size < database.size(); size += 128)
    ASSERT_NE(refusal(database.substr(0, size)), "accepted") << size;
}

TEST_F(GpuFormats, ATruncatedBareArrayIsRefusedOrWarnedOf) {
  const std::string whole = plain_chrome_trace();
  for (std::size_t size = 0; size < whole.size(); size += 3) {
    if (refusal(whole.substr(0, size)) != "accepted") continue;
    ASSERT_THAT(notes(), HasSubstr("not closed")) << size;
  }
}

TEST_F(GpuFormats, AnEscapeMayStraddleTwoPiecesOfTheFile) {
  const std::string record = R"({"name":"a\\\"]}\\","n":12})";
  constexpr std::size_t piece = 512U << 10;
  for (std::size_t shift = 0; shift <= record.size(); ++shift) {
    gpu::JsonStream json(vault_.write("t", "[" + std::string(piece - 1 - shift, ' ') + record + "]"),
                         nullptr);
    std::string seen;
    json.read_records(
        {}, [&](const gpu::JsonRecord& found) { seen.append(found.text("name")).append(found.text("n")); });
    EXPECT_EQ(seen, R"(a\"]}\12)");
  }
}

TEST(GpuTimes, MicrosecondsKeepEveryNanosecond) {
  EXPECT_TRUE(rc::check([] {
    const auto ns = *rc::gen::resize(100, rc::gen::inRange<std::int64_t>(0, 4'000'000'000'000'000'000));
    RC_ASSERT(gpu::nanoseconds_in(fmt::format("{}.{:03}", ns / 1000, ns % 1000)).value_or(-1) == ns);
    RC_ASSERT(gpu::nanoseconds_in(fmt::format("-{}e-3", ns)).value_or(1) == -ns);
  }));
  EXPECT_EQ(gpu::nanoseconds_in("1.2346"), 1235);
  EXPECT_EQ(gpu::nanoseconds_in("1.5E+3"), 1'500'000);
  EXPECT_EQ(gpu::nanoseconds_in("9e-9"), 0);
  for (const char* text : {"", ".", "1.2.3", "1e", "1e30", "0x10", "99999999999999999999"})
    EXPECT_EQ(gpu::nanoseconds_in(text), std::nullopt) << text;
}

TEST(SortedRows, SortsThroughItsFileAsInMemory) {
  EXPECT_TRUE(rc::check([](std::vector<int> numbers) {
    gpu::SortedRows<int> rows(*rc::gen::inRange<std::size_t>(1, 20));
    for (const int number : numbers) rows.add(number);
    std::vector<int> sorted;
    rows.drain([&](int number) { sorted.push_back(number); });
    std::ranges::sort(numbers);
    RC_ASSERT(bool{sorted == numbers});
  }));
  gpu::SortedRows<int> rows(10'000);  // runs that are loaded in parts
  for (int at = 0; at < 25'000; ++at) rows.add(at * 7 % 25'000);
  int next = 0;
  rows.drain([&](int number) { next += number == next ? 1 : 0; });
  EXPECT_EQ(next, 25'000);
}

TEST(KernelNames, ShortNamesTellTemplatesAndLambdasApart) {
  const std::pair<const char*, const char*> names[] = {
      {"void a::(anonymous namespace)::add<(int)4, b::F<float> >(float*)", "add<4, F<float>>"},
      {"void ns::each<step(int, B<double> &)::[lambda(int, int) (instance 12)]>(T1)",
       "each<step::lambda#12>"},
      {"void each<ns::f(I&)::{lambda()#1}::operator()() const::{lambda(float)#3}>(int)",
       "each<f::lambda#1#3>"},
      {"void each<void ns::f<long>(I&)::[lambda(long) (instance 1)]>(int)", "each<f<long>::lambda#1>"},
      {"void each<Grid::fill() const::{lambda(int)#2}>(int)", "each<fill::lambda#2>"},
      {"void each<main::{lambda(int)#1}>(int)", "each<main::lambda#1>"},
      {"void each<main::'lambda0'(int)>(int)", "each<main::'lambda0'>"},
      {"Memcpy HtoD (Pinned -> Device)", "Memcpy HtoD (Pinned -> Device)"}};
  for (const auto& [name, shortened] : names) EXPECT_EQ(short_kernel_name(name), shortened);
  const std::string head(200, 'k');
  EXPECT_EQ(short_kernel_name(head + "1").size(), 100U);
  EXPECT_NE(short_kernel_name(head + "1"), short_kernel_name(head + "2"));
}

TEST(KernelNames, MatchFromBuildToBuild) {
  EXPECT_EQ(stable_kernel_name("k(int) [clone .kd]"), "k(int)");
  EXPECT_EQ(stable_kernel_name("__omp_offloading_fd02_4a0c5e_main_l42.kd"), "__omp_offloading_main_l42");
  EXPECT_EQ(stable_kernel_name("_GLOBAL__N__3fa1_4_a_cu::k()"), stable_kernel_name("<unnamed>::k()"));
  EXPECT_EQ(stable_kernel_name("cub::CUB_200301_800_NS::Scan<int>()"), "cub::Scan<int>()");
}

TEST(KernelNames, AnyTextGivesAShortName) {
  EXPECT_TRUE(rc::check([] {
    const auto parts = *rc::gen::container<std::vector<std::string>>(
        rc::gen::element<std::string>("a", "::", "(", ")", "<", ">", " ", "{lambda", "[lambda", "}", "]",
                                      "#1", "operator()", " const", "void "));
    const std::string name = std::accumulate(parts.begin(), parts.end(), std::string("k"));
    const std::string shortened = short_kernel_name(stable_kernel_name(name));
    RC_ASSERT(!shortened.empty() && shortened.size() <= 100U);
  }));
}

}  // namespace
}  // namespace perfvault::testing
