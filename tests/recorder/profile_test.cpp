// record --profile and wrap, on real programs. Times are CPU times, which a busy machine does not change.
#include <gmock/gmock.h>

#include <csignal>

#include "importers/common/input.hpp"
#include "tests/recorder/kernel.hpp"
#include "tests/recorder/programs.hpp"

namespace perfvault::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Sampling : public ::testing::Test {
 protected:
  Outcome run_restricted(const std::string& what, const Words& arguments, const Words& environment = {}) {
    Launch launch = vault.launch(arguments);
    if (!what.empty()) launch.command = Words{compile(programs, {"cc"}, "restrict.c"), what} + launch.command;
    launch.environment = launch.environment + environment;
    return run(launch);
  }

  /// As an ordinary user, unless only root may sample here.
  Outcome profile(const Words& command, const Words& environment = {}) {
    return run_restricted(kernel_setting("perf_event_paranoid") <= 2 ? "kernel" : "",
                          Words{"record", "--profile", "--"} + command, environment);
  }

  /// Runs a shell script, in which $0 is perfvault.
  Outcome script(const std::string& text, const Words& arguments = {}) const {
    Launch launch = vault.launch(arguments);
    launch.command = Words{"sh", "-c", text} + launch.command;
    return run(launch);
  }

  /// The inclusive seconds of the paths that match a GLOB pattern, such as "*main => solve".
  double seconds_in(const std::string& pattern, const std::string& metric = "cpu_time",
                    const std::string& threads = "1") const {
    return query(vault,
                 "select total(inclusive) as value from path_measurement m join thread t on t.id = "
                 "thread_id where metric = '" +
                     metric + "' and event glob '" + pattern + "' and " + threads)
        .at(0)
        .number("value");
  }

  /// Against what uneven.c has printed of itself.
  void expect_own_clocks(const Outcome& outcome, const std::string& place) const {
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    const std::vector<double> work = own_clocks(outcome.out);
    ASSERT_EQ(work.size(), 2U);
    EXPECT_EQ(query(vault, "select processors from trial").at(0).number("processors"), 2);
    if (outcome.err.find("dropped records") != std::string::npos)
      return;  // it was kept from a CPU, and says so
    for (std::size_t at = 0; at < work.size(); ++at) {
      EXPECT_NEAR(seconds_in("*solve => relax", "cpu_time", place + " = " + std::to_string(at)), work[at],
                  0.3 * work[at] + 0.03);
    }
    // With waits taken for work, it would be near 1.
    EXPECT_NEAR(rows(vault, {"scaling", "@1"}).at(0).number("load_balance"), balance_of_two(work), 0.12);
  }

  Scratch programs;
  Vault vault;
};

class SamplingMpi : public Sampling, public ::testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    if (!mpi.is_available()) GTEST_SKIP() << "needs " << mpi.compiler().front();
    program = compile(programs, mpi.compiler(), "uneven.c");
  }

  Mpi mpi{GetParam()};
  std::string program;
};

INSTANTIATE_TEST_SUITE_P(Mpi, SamplingMpi, ::testing::Values("openmpi", "mpich"),
                         [](const auto& test) { return test.param; });

TEST_P(SamplingMpi, FindsAPlantedImbalance) {
  SKIP_WITHOUT_PERF_EVENTS();
  const Outcome outcome = profile(mpi.sampling_launcher() + Words{program, "30"});
  expect_own_clocks(outcome, "t.rank");
  EXPECT_THAT(outcome.err, HasSubstr("Recorded default/default/uneven"));
  EXPECT_GT(share_reaching_mpi_call(vault), 0.9);
  EXPECT_EQ(query(vault, "select 1 from measurement where metric = 'peak_memory' and exclusive > 1e6").size(),
            2U);
  EXPECT_THAT(list_folder(vault.folder()), ElementsAre("perfvault.db"));
}

TEST_P(SamplingMpi, KeepsWhatWasSampledOfAJobThatIsTerminated) {
  SKIP_WITHOUT_PERF_EVENTS();
  const Outcome outcome = script(R"(UNEVEN_STARTED=started "$0" record --profile --keep-failed -- "$@" &
                                    while [ ! -e started ] && kill -0 $!; do sleep 0.05; done
                                    kill -TERM $!; wait $!)",
                                 mpi.sampling_launcher() + Words{program, "3000"});
  EXPECT_THAT(outcome.err, HasSubstr("Recorded default/default/uneven"));
  EXPECT_EQ(query(vault, "select 1 from tag where key = 'exit_status'").size(), 1U);
  EXPECT_EQ(query(vault, "select ranks from trial").at(0).number("ranks"), 2);
  EXPECT_GT(seconds_in("*relax", "cpu_time", "t.rank = 0"), 0);
}

TEST_P(SamplingMpi, KeepsWhatWasSampledOfAJobThatAborts) {
  SKIP_WITHOUT_PERF_EVENTS();
  const Outcome outcome = run_restricted(
      "",
      Words{"record", "--profile", "--keep-failed", "--"} + mpi.sampling_launcher() + Words{program, "30"},
      {"UNEVEN_ABORTS=1"});
  EXPECT_NE(outcome.status, 0);
  EXPECT_GT(seconds_in("*relax", "cpu_time", "t.rank = 0"), 0) << outcome.err;
}

TEST_P(SamplingMpi, NamesTheSettingFirstAndStillTimesEachRankWhereSamplingIsForbidden) {
  const Outcome outcome =
      run_restricted("all", Words{"record", "--profile", "--"} + mpi.sampling_launcher() +
                                Words{"sh", "-c", "echo began >&2; exec \"$0\" 2", program});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_LT(outcome.err.find("kernel.perf_event_paranoid"), outcome.err.find("began"));
  const std::vector<Row> times =
      query(vault, "select exclusive from measurement where metric = 'user_time' order by thread_id");
  ASSERT_EQ(times.size(), 2U);
  EXPECT_GT(times[0].number("exclusive"), own_clocks(outcome.out).at(0) / 2);
  const Row point = rows(vault, {"scaling", "@1"}).at(0);
  EXPECT_EQ(point.number("processors"), 2);
  EXPECT_GT(point.number("runtime_s"), own_clocks(outcome.out).at(0));
  EXPECT_TRUE(point.is_null("load_balance"));
}

TEST_F(Sampling, PassesTheRanksFilesThroughAChosenFolder) {
  const Words job{"--", build_path("perfvault"), "wrap", "--", "ls", "-A", programs.folder()};
  EXPECT_THAT(vault.output(Words{"record", "--profile", "--folder", programs.folder()} + job),
              HasSubstr(".perfvault-record-"));
  EXPECT_THAT(list_folder(programs.folder()), ElementsAre());
  const Outcome refused = vault.run(Words{"record", "--profile", "--folder", "missing"} + job);
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("--folder"));
}

TEST_F(Sampling, AsksForWrapUnderALauncherThatTakesNoAgent) {
  const Mpi mpi{"mpich"};
  if (!mpi.is_available()) GTEST_SKIP() << "needs MPICH";
  // Rank 0 reads its input, since Hydra fails if it is gone before that is passed on.
  const Outcome outcome = vault.run(Words{"record", "--profile", "--"} + mpi.launcher() +
                                    Words{"sh", "-c", "echo began >&2; [ $PMI_RANK != 0 ] || cat"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_LT(outcome.err.find("perfvault wrap --"), outcome.err.find("began"));
  EXPECT_TRUE(query(vault, "select processors from trial").at(0).is_null("processors"));
}

class SamplingOpenmp : public Sampling,
                       public ::testing::WithParamInterface<std::tuple<std::string, std::string>> {};

INSTANTIATE_TEST_SUITE_P(Openmp, SamplingOpenmp,
                         ::testing::Combine(::testing::Values("gcc", "clang"),
                                            ::testing::Values("active", "passive")),
                         [](const auto& test) {
                           return std::get<0>(test.param) + "_" + std::get<1>(test.param);
                         });

TEST_P(SamplingOpenmp, TakesNoWaitForWork) {
  SKIP_WITHOUT_PERF_EVENTS();
  const auto& [compiler, policy] = GetParam();
  const Words probe{compiler, "-fopenmp", programs.write("probe.c", "#include <omp.h>\nint main(void) {}"),
                    "-o", programs.path("probe")};
  if (run({.command = probe}).status != 0) GTEST_SKIP() << "needs " << compiler << " with OpenMP";
  const Outcome outcome = profile({compile(programs, {compiler, "-fopenmp"}, "uneven.c"), "25"},
                                  {"OMP_NUM_THREADS=2", "OMP_WAIT_POLICY=" + policy});
  expect_own_clocks(outcome, "t.thread");
  EXPECT_GT(seconds_in(compiler == "gcc" ? "*main._omp_fn.0" : "*omp_outlined*"), 0);
#ifdef __x86_64__
  if (compiler == "gcc" && policy == "active") {  // GOMP_barrier ends in a jump
    EXPECT_GT(seconds_in("*solve => GOMP_barrier", "real_time"), 0);
  }
#endif
}

TEST_F(Sampling, NamesCppFunctionsThroughSignalsAndMarksACutStack) {
  SKIP_WITHOUT_PERF_EVENTS();
  profile({compile(programs, {"c++"}, "names.cc")});
  EXPECT_GT(seconds_in("*main => mesh::Block<double, 3>::flux(int)"), 0);
  EXPECT_GT(seconds_in("*main => * => mesh::on_signal(int) => mesh::Block<double, 2>::flux(int)"), 0);
  EXPECT_GT(seconds_in("<truncated> => mesh::under_large_frame() => mesh::Block<double, 1>::flux(int)"), 0);
  const Row region =
      query(vault, "select * from event where kind = 'region' and short_name = 'mesh::on_signal'").at(0);
  EXPECT_THAT(region.text("file"), ::testing::EndsWith("names.cc"));
  EXPECT_EQ(region.number("line"), 17);
  EXPECT_EQ(region.text("module"), "names");
}

TEST_F(Sampling, NamesFortranProcedures) {
  SKIP_WITHOUT_PERF_EVENTS();
  if (!is_installed("gfortran")) GTEST_SKIP() << "needs gfortran";
  profile({compile(programs, {"gfortran", "-fno-inline"}, "names.f90")});
  EXPECT_GT(seconds_in("*advance_ => grid::smooth"), 0);
}

TEST_F(Sampling, GivesSleepAndSystemCallsTheirCallers) {
  SKIP_WITHOUT_PERF_EVENTS();
  profile({compile(programs, {"cc"}, "blocking.c")});
  EXPECT_GT(seconds_in("*<blocked>", "real_time"), 0.39);
  EXPECT_EQ(seconds_in("*<blocked>", "cpu_time"), 0);
  EXPECT_GT(seconds_in("*main => poll_for_work"), 0.25);
  const Row trial = query(vault, "select runtime_s from trial").at(0);
  EXPECT_NEAR(seconds_in("<command>", "rank_time"), trial.number("runtime_s"), 0.01);
  if (kernel_setting("yama/ptrace_scope") > 0) GTEST_SKIP() << "Yama hides the stack of a blocked thread";
  EXPECT_GT(seconds_in("*main => rest => *<blocked>", "real_time"), 0.3);
}

TEST_F(Sampling, TheJobOutlivesItsSampler) {
  SKIP_WITHOUT_PERF_EVENTS();
  const std::string job = R"(for id in $(cat /proc/$PPID/task/$PPID/children); do
                               [ $(cat /proc/$id/comm) = pv-sampler ] && kill -KILL $id
                             done; sleep 0.05; echo whole)";
  const Outcome outcome = vault.run({"record", "--profile", "--", "sh", "-c", job});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "whole\n");
  EXPECT_THAT(outcome.err, HasSubstr("the sampler ended before the program did"));
  EXPECT_GE(query(vault, "select runtime_s from trial").at(0).number("runtime_s"), 0.05);
}

TEST_F(Sampling, TheSamplerSavesARankWhoseWrapperIsKilled) {
  SKIP_WITHOUT_PERF_EVENTS();
  // The pipe stays open until the sampler has ended.
  script(R"("$0" wrap --folder ranks -- sh -c '"$0" 5; kill -KILL $PPID; sleep 9' "$1" | cat)",
         {compile(programs, {"cc"}, "uneven.c")});
  EXPECT_THAT(vault.run({"import", "ranks"}).err, HasSubstr("SIGKILL ended rank 0"));
  EXPECT_GT(seconds_in("*main => solve => relax"), 0);
}

TEST_F(Sampling, KeepsTheRanksFilesIfTheStoreTakesNoTrial) {
  const std::string job = R"("$0" wrap -- true; echo spoilt > "$PERFVAULT_DB")";
  const Outcome outcome = vault.run({"record", "--profile", "--", "sh", "-c", job, build_path("perfvault")});
  EXPECT_EQ(outcome.status, 1);
  const std::string kept = vault.path(list_folder(vault.folder()).at(0));
  EXPECT_THAT(outcome.err, HasSubstr("can be imported"));
  EXPECT_THAT(Vault().output({"import", kept}), HasSubstr("Imported"));
}

TEST_F(Sampling, NamesAMissingRank) {
  const Outcome outcome = vault.run(
      {"record", "--profile", "--", "sh", "-c",
       "for rank in 0 2; do PMI_RANK=$rank PMI_SIZE=4 \"$0\" wrap -- true; done", build_path("perfvault")});
  EXPECT_THAT(outcome.err, ContainsRegex("Nothing came from ranks 1, ?3"));
  EXPECT_EQ(query(vault, "select ranks from trial").at(0).number("ranks"), 2);
}

TEST_F(Sampling, CountsEachRankThroughPapi) {
  const std::string job = R"(for rank in 0 1; do PMI_RANK=$rank LD_PRELOAD=$1 "$0" wrap -- true; done)";
  run_restricted("",
                 {"record", "--profile", "--counters", "PAPI_TOT_INS", "--", "sh", "-c", job,
                  build_path("perfvault"), build_path("scripted_papi.so")},
                 {"ASAN_OPTIONS=verify_asan_link_order=0"});
  EXPECT_EQ(
      query(vault, "select 1 from measurement where metric = 'PAPI_TOT_INS' and exclusive = 3000").size(),
      2U);
}

TEST_F(Sampling, WrapLeavesTheProgramAsItWas) {
  const std::string job =
      "cat; ls /proc/$$/fd; grep ^Sig[BI] /proc/self/status; env | grep -v ^PERFVAULT_WRAPPED= | sort; exit "
      "7";
  const Outcome alone = script("echo in | sh -c \"$1\" 5</dev/null", {job});
  const Outcome wrapped = script("echo in | \"$0\" wrap --folder ranks -- sh -c \"$1\" 5</dev/null", {job});
  EXPECT_EQ(wrapped.status, 7);
  EXPECT_EQ(wrapped.out, alone.out);
  EXPECT_EQ(wrapped.err, "");
  EXPECT_EQ(vault.run({"wrap", "--folder", "ranks", "--", "sh", "-c", "kill -TERM $$"}).status,
            128 + SIGTERM);
  EXPECT_EQ(vault.run({"wrap", "--folder", "ranks", "--", "./no-such-program"}).status, 127);
  EXPECT_THAT(list_folder(vault.folder()), ElementsAre("ranks"));
}

TEST_F(Sampling, WrapRunsTheProgramWithNowhereToWrite) {
  for (const Words& folder : {Words{}, Words{"--folder", vault.write("file", "") + "/ranks"}}) {
    const Outcome outcome = vault.run(Words{"wrap"} + folder + Words{"--", "echo", "ran"});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.out, "ran\n");
    EXPECT_THAT(outcome.err, HasSubstr(folder.empty() ? "Nothing is measured" : "are lost"));
  }
}

}  // namespace
}  // namespace perfvault::testing
