#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>

#include "importers/common/input.hpp"
#include "tests/recorder/kernel.hpp"
#include "tests/recorder/programs.hpp"
#include "tests/support/papi_samples.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Not;

constexpr const char* busy_loop = "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done";

class Record : public ::testing::Test {
 protected:
  Outcome run(Words arguments, const Words& environment) const {
    Launch launch = vault.launch(std::move(arguments));
    launch.environment.insert(launch.environment.end(), environment.begin(), environment.end());
    return testing::run(launch);
  }

  static Words stand_in(const std::string& library, const std::string& failing_call = "") {
    return {"LD_PRELOAD=" + build_path(library + ".so"), "ASAN_OPTIONS=verify_asan_link_order=0",
            "SCRIPTED_PAPI_FAILS=" + failing_call};
  }

  /// A region's inclusive sums in the newest trial, by metric.
  std::map<std::string, double> figures(const std::string& region = "<command>") const {
    std::map<std::string, double> result;
    for (const Row& row :
         query(vault, "select metric, sum(inclusive) as value from measurement where event = '" + region +
                          "' and trial_id = (select max(id) from trial) group by 1")) {
      if (!row.is_null("value")) result[row.text("metric")] = row.number("value");
    }
    return result;
  }

  std::string metadata(const std::string& key) const {
    return query(vault, "select value from metadata where key = '" + key + "'").at(0).text("value");
  }

  std::size_t trials() const { return query(vault, "select id from trial").size(); }

  bool can_count(const std::string& name, const std::string& where) const {
    for (const Row& row : rows(vault, {"counters"})) {
      if (row.text("counter") == name) return row.text(where) == "yes";
    }
    return false;
  }

  /// Records a command that leaves these files where PAPI would.
  Outcome record_regions(const std::map<std::string, std::string>& files,
                         const Words& environment = {}) const {
    const Scratch source;
    for (const auto& [name, text] : files) source.write("papi_hl_output/" + name, text);
    return run({"record", "--", "sh", "-c", "cp -r \"$0\" \"$PAPI_OUTPUT_DIRECTORY\"", source.folder()},
               environment);
  }

  Vault vault;
};

TEST_F(Record, PassesInputOutputAndArgumentsThroughWithNoShell) {
  const Outcome outcome = vault.run({"record", "--", "sh", "-c", "cat; printf '[%s]' \"$@\"; echo oops >&2",
                                     "sh", "--help", "", "$HOME *", "--"},
                                    "in");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "in[--help][][$HOME *][--]");
  EXPECT_THAT(outcome.err, HasSubstr("oops\nRecorded default/default/sh"));
  EXPECT_THAT(metadata("command"), HasSubstr("sh --help '' '$HOME *' --"));
  EXPECT_THAT(list_folder(vault.folder()), ElementsAre("perfvault.db"));
}

TEST_F(Record, MeasuresTheCommandAndItsChildren) {
  const Outcome outcome =
      vault.run({"record", "--", "sh", "-c", "sleep 0.1; dd if=/dev/zero of=/dev/null bs=64M count=1; true"});
  const auto measured = figures();
  EXPECT_GE(measured.at("wall_time"), 0.1);
  EXPECT_LE(measured.at("wall_time"), outcome.wall_s);
  EXPECT_GT(measured.at("cpu_time"), 0);
  EXPECT_LE(measured.at("cpu_time"), outcome.cpu_s);
  EXPECT_GE(measured.at("peak_memory"), 64 << 20);
  EXPECT_GT(measured.at("page_faults"), 32);
  EXPECT_EQ(query(vault, "select processors from trial").at(0).number("processors"), 1);
}

TEST_F(Record, UnderALauncherKnowsTheTimeAndNoEfficiency) {
  std::filesystem::permissions(vault.write("bin/mpirun", "#!/bin/sh\nshift 4\n\"$@\" & \"$@\"; wait\n"),
                               std::filesystem::perms::owner_all);
  for (const std::string ranks : {"2", "8"}) {
    const Outcome outcome = vault.run({"record", "--tag", "n=" + ranks, "--", "bin/mpirun", "--map-by",
                                       "test", "-np", ranks, "sleep", "0.05"});
    EXPECT_THAT(outcome.err, HasSubstr("Recorded default/default/sleep"));
    EXPECT_THAT(outcome.err, HasSubstr("its processors, balance and efficiency are unknown"));
  }
  const Row trial = query(vault, "select processors, runtime_s from trial where id = 2").at(0);
  EXPECT_TRUE(trial.is_null("processors"));
  EXPECT_GE(trial.number("runtime_s"), 0.05);
  const Row point = rows(vault, {"scaling", "default", "--processors-from", "n"}).at(1);
  EXPECT_EQ(point.number("processors"), 8);
  EXPECT_EQ(point.number("runtime_s"), trial.number("runtime_s"));
  EXPECT_TRUE(point.is_null("parallel_efficiency"));
  EXPECT_TRUE(point.is_null("load_balance"));
  EXPECT_THAT(vault.output({"diagnose", "@2"}), Not(HasSubstr("No waste")));
}

TEST_F(Record, SaysThatOnlyTheClientOfSrunWasMeasured) {
  std::filesystem::permissions(vault.write("srun", "#!/bin/sh\n"), std::filesystem::perms::owner_all);
  const Outcome outcome = vault.run({"record", "--", "./srun", "-n", "4", "--time=5", "true"});
  EXPECT_THAT(outcome.err, HasSubstr("Recorded default/default/true"));
  EXPECT_THAT(outcome.err, HasSubstr("Only the srun client was measured"));
}

TEST_F(Record, FilesEachRepeatWithItsHostAndCommit) {
  const Outcome git =
      testing::run({.command = {"sh", "-c",
                                "git init -q . && git -c user.name=test -c user.email=test@example.org "
                                "commit -q --allow-empty -m first && git rev-parse HEAD"},
                    .folder = vault.folder()});
  if (git.status != 0) GTEST_SKIP() << "needs git";
  vault.output({"record", "--repeat", "3", "--app", "a", "--experiment", "e", "--name", "n", "--tag", "k=v",
                "--", "true"});
  EXPECT_EQ(
      query(vault,
            "select id from trial join tag on trial_id = id where application = 'a' and experiment = 'e' "
            "and name = 'n' and key = 'k'")
          .size(),
      3U);
  EXPECT_EQ(metadata("git_commit") + "\n", git.out);
  EXPECT_EQ(metadata("host") + "\n", testing::run({.command = {"uname", "-n"}}).out);
}

TEST_F(Record, PassesAFailureOnAndStoresItOnlyOnRequest) {
  const Outcome failed = vault.run({"record", "--repeat", "3", "--", "sh", "-c", "echo ran; exit 7"});
  EXPECT_EQ(failed.status, 7);
  EXPECT_EQ(failed.out, "ran\n");
  EXPECT_THAT(failed.err, HasSubstr("exited with status 7, so this run is not stored"));
  EXPECT_EQ(vault.run({"record", "--", "sh", "-c", "kill -KILL $$"}).status, 128 + SIGKILL);
  EXPECT_EQ(vault.run({"record", "--keep-failed", "--", "./no-such-program"}).status, 127);
  EXPECT_EQ(vault.run({"record", "--", vault.write("text", "")}).status, 126);
  EXPECT_EQ(trials(), 0U);

  EXPECT_EQ(vault.run({"record", "--keep-failed", "--", "sh", "-c", "exit 7"}).status, 7);
  EXPECT_EQ(query(vault, "select number from tag where key = 'exit_status'").at(0).number("number"), 7);
}

TEST_F(Record, ForwardsSignals) {
  const auto signalled = [&](const std::string& signal, const std::string& trap) {
    return vault.run({"record", "--repeat", "2", "--", "sh", "-c",
                      trap + "kill -" + signal + " $PPID; for i in $(seq 500); do sleep 0.01; done"});
  };
  EXPECT_EQ(signalled("TERM", "trap 'exit 42' TERM; ").status, 42);
  EXPECT_EQ(signalled("TERM", "").status, 128 + SIGTERM);
  EXPECT_EQ(signalled("INT", "").status, 128 + SIGINT);
  EXPECT_THAT(signalled("TERM", "trap 'exit 0' TERM; ").err, HasSubstr("was interrupted"));
  EXPECT_EQ(trials(), 0U);
  EXPECT_EQ(signalled("USR1", "trap 'exit 0' USR1; ").status, 0);
  EXPECT_EQ(trials(), 2U);
}

TEST_F(Record, WastesNoRunOnABadStoreOrFlag) {
  for (Words words : {Words{"--db", vault.write("notes.txt", "not a store")}, Words{"--repeat", "0"},
                      Words{"--tag", "no-value"}, Words{"--counters", ","}}) {
    words.insert(words.begin(), "record");
    words.insert(words.end(), {"--", "echo", "ran"});
    const Outcome outcome = vault.run(words);
    EXPECT_EQ(outcome.status, words[1] == "--db" ? 1 : 2) << words[1];
    EXPECT_EQ(outcome.out, "") << words[1];
  }
  EXPECT_THAT(list_folder(vault.folder()), ElementsAre("notes.txt"));
}

TEST_F(Record, StoresTheCountsOfAnAttachedSetAndSaysWhyOthersAreMissing) {
  const Outcome outcome = run(
      {"record", "--counters", "PAPI_L1_DCM,PAPI_TOT_CYC, NO_SUCH,PAPI_TOT_INS,PAPI_BR_MSP", "--", "true"},
      stand_in("scripted_papi"));
  EXPECT_EQ(outcome.status, 0);
  const auto measured = figures();
  EXPECT_EQ(measured.at("PAPI_TOT_INS"), 3000);
  EXPECT_EQ(measured.at("PAPI_TOT_CYC"), 2000);
  for (const std::string name : {"PAPI_L1_DCM", "NO_SUCH", "PAPI_BR_MSP"}) {
    EXPECT_THAT(measured, Not(Contains(Key(name))));
    EXPECT_THAT(outcome.err, HasSubstr(name + " is not counted"));
  }
}

TEST_F(Record, NeverStoresZeroOrItsOwnCountWhenPapiFails) {
  for (const char* call : {"inherit", "attach", "start", "stop"}) {
    const Outcome outcome =
        run({"record", "--counters", "PAPI_TOT_INS", "--", "true"}, stand_in("scripted_papi", call));
    EXPECT_EQ(outcome.status, 0) << call;
    EXPECT_THAT(outcome.err, HasSubstr("PAPI_TOT_INS is not counted")) << call;
    EXPECT_THAT(figures(), Not(Contains(Key("PAPI_TOT_INS")))) << call;
  }
  EXPECT_EQ(query(vault, "select 1 from import_note where message like 'PAPI_TOT_INS%'").size(), 4U);
}

TEST_F(Record, CountsAGrandchildThroughTheRealPapiAndKernel) {
  SKIP_WITHOUT_PAPI_CLOCK();
  run({"record", "--counters", "perf::PAGE-FAULTS,perf::TASK-CLOCK", "--", "sh", "-c",
       std::string("sh -c '") + busy_loop + "'; true"},
      stand_in("software_pmu"));
  const auto measured = figures();
  EXPECT_GT(measured.at("perf::TASK-CLOCK"), measured.at("cpu_time") / 2);
  EXPECT_GT(measured.at("perf::PAGE-FAULTS"), 0);
  EXPECT_LE(measured.at("perf::PAGE-FAULTS"), measured.at("page_faults"));
}

TEST_F(Record, CountsInstructionsExactlyWhereTheMachineCan) {
  const bool countable = papi_counts("PAPI_TOT_INS");
  EXPECT_EQ(can_count("PAPI_TOT_INS", "whole_command"), countable);
  const Outcome outcome = vault.run({"record", "--counters", "PAPI_TOT_INS", "--", "sh", "-c", busy_loop});
  if (countable) {
    EXPECT_GT(figures().at("PAPI_TOT_INS"), 30000 * 100);
  } else {
    EXPECT_THAT(outcome.err, HasSubstr("PAPI_TOT_INS is not counted"));
    EXPECT_THAT(figures(), Not(Contains(Key("PAPI_TOT_INS"))));
  }
}

TEST_F(Record, CountersGivesAReasonForEachThatCannotBeCounted) {
  const std::vector<Row> all = rows(vault, {"counters", "--all"});
  EXPECT_GT(all.size(), 100U);
  std::size_t countable = 0;
  for (const Row& row : all) {
    if (row.text("in_regions") == "yes") ++countable;
    EXPECT_EQ(row.is_null("reason"), row.text("whole_command") == "yes") << row.text("counter");
  }
  EXPECT_EQ(rows(vault, {"counters"}).size(), countable);
  EXPECT_EQ(can_count("perf::TASK-CLOCK", "in_regions"), papi_counts("perf::TASK-CLOCK"));
  EXPECT_FALSE(can_count("perf::CONTEXT-SWITCHES", "in_regions"));
}

TEST_F(Record, FillsEachRanksRegionsUpToTheWallTime) {
  const Outcome outcome = record_regions({{"rank_000000.json", papi7_output({{{"work", -1, 1000}}})},
                                          {"rank_000001.json", papi7_output({{{"work", -1, 3000}}})}});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(list_folder(vault.folder()), ElementsAre("perfvault.db"));
  EXPECT_NEAR(figures("<outside regions>").at("real_time_nsec"), 2 * figures().at("wall_time") - 4e-6, 1e-12);
  const Row run = rows(vault, {"scaling", "@1"}).at(0);
  EXPECT_EQ(run.number("processors"), 2);
  EXPECT_NEAR(run.number("runtime_s"), figures().at("wall_time"), 1e-12);
  EXPECT_THAT(outcome.err, HasSubstr("100% of the ranks' time is outside the program's regions"));
}

TEST_F(Record, KeepsTheCommandsCountApartFromTheRegions) {
  std::string text = papi7_output({{{"work", -1, 1000, 40}}});
  text.replace(text.rfind("perf::PAGE-FAULTS"), 17, "PAPI_TOT_INS");
  record_regions({{"rank_000000.json", text}}, stand_in("scripted_papi"));
  EXPECT_EQ(figures("work").at("PAPI_TOT_INS"), 40);
  EXPECT_EQ(figures().at("command:PAPI_TOT_INS"), 3000);
  EXPECT_EQ(
      query(vault, "select 1 from import_note where message like '%did not count PAPI_TOT_CYC%'").size(), 1U);
}

TEST_F(Record, KeepsTheCommandsFiguresAndPapisFilesIfTheRegionsCannotBeRead) {
  const Outcome outcome =
      record_regions({{"rank_000000.json", papi7_output({papi_steps(1)}).substr(0, 300)}});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("regions are not stored"));
  EXPECT_THAT(figures(), Contains(Key("wall_time")));
  EXPECT_THAT(outcome.err, HasSubstr(list_folder(vault.folder()).at(0)));
}

/// The steps of docs/reference/formats/papi.md.
TEST_F(Record, TakesTheOpenmpExampleToAReport) {
  const std::string program = build_path("triangle");
  if (!std::filesystem::exists(program)) GTEST_SKIP() << "built without OpenMP";
  SKIP_WITHOUT_PAPI_CLOCK();
  for (const std::string threads : {"1", "2"}) {
    const Outcome outcome =
        run({"record", "--app", "triangle", "--experiment", "threads", "--name", threads, "--", program, "5"},
            {"OMP_NUM_THREADS=" + threads, "OMP_SCHEDULE=static", "ASAN_OPTIONS=detect_leaks=0"});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }
  const std::vector<Row> scaling = rows(vault, {"scaling", "triangle/threads"});
  ASSERT_EQ(scaling.size(), 2U);
  EXPECT_EQ(scaling[0].number("processors"), 1);
  EXPECT_EQ(scaling[1].number("processors"), 2);
  EXPECT_NEAR(scaling[1].number("runtime_s"), figures().at("wall_time"), 1e-9);

  const std::vector<Row> multiply =
      query(vault,
            "select calls, exclusive from measurement where trial_id = 2 and event = "
            "'multiply' and metric = 'perf::TASK-CLOCK' order by thread_id");
  ASSERT_EQ(multiply.size(), 2U);
  EXPECT_EQ(multiply[0].number("calls"), 5);
  EXPECT_GT(multiply[1].number("exclusive"), 0);
  EXPECT_THAT(vault.output({"imbalance", "triangle/threads/2", "--by", "event"}), HasSubstr("multiply"));

  vault.output({"report", "triangle/threads", "-o", "triangle.pdf"});
  EXPECT_TRUE(read_file(vault.path("triangle.pdf")).starts_with("%PDF"));
}

}  // namespace
}  // namespace perfvault::testing
