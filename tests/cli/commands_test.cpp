// Importing, selecting, upkeep, and what all commands share.
#include <gmock/gmock.h>

#include <cmath>
#include <filesystem>

#include "examples/simulate/simulation.hpp"
#include "tests/support/flat_trials.hpp"
#include "tests/support/paje_samples.hpp"
#include "tests/support/rows.hpp"
#include "tests/support/tau_files.hpp"

namespace perfvault::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

std::string ppk(std::uint64_t seed) { return tau_ppk(simulation::simulate({.ranks = 4, .seed = seed})); }

std::string listed(const Vault& vault, std::vector<std::string> selection = {}) {
  selection.insert(selection.begin(), "list");
  std::string names;
  for (const Row& row : rows(vault, selection)) names += row.text("trial") + " ";
  return names;
}

TEST(Import, NamesDatesAndTags) {
  const Vault vault;
  vault.output({"import", vault.write("run-1.5", ppk(1)), vault.write("b.PPK.gz", gzipped(ppk(2)))});
  vault.output({"import", "--app", "x", "--experiment", "y", "--name", "z", "--tag", "n=8", "--date",
                "31 Mar 2025 16:05 +02:00", "run-1.5"});
  EXPECT_EQ(listed(vault, {"default/default"}), "run-1.5 b ");
  EXPECT_EQ(rows(vault, {"list", "@1"}).at(0).text("date_source"), "recorded");
  EXPECT_EQ(rows(vault, {"list", "x/y/z"}).at(0).text("started_at"), "2025-03-31T14:05:00Z");
  EXPECT_EQ(query(vault, "SELECT number FROM tag").at(0).number("number"), 8);
  EXPECT_THAT(vault.output({"show", "x"}), AllOf(HasSubstr("given at import"), HasSubstr("PAPI_TOT_INS"),
                                                 HasSubstr("Instructions per cycle")));
}

TEST(Import, SkipsTheSameContentZippedOrRenamed) {
  const Vault vault;
  vault.output({"import", vault.write("a.ppk", ppk(1))});
  EXPECT_THAT(vault.output({"import", vault.write("b.txt", gzipped(ppk(1)))}),
              HasSubstr("already stored as default/default/a (@1)"));
  EXPECT_EQ(listed(vault), "a ");
}

TEST(Import, BadFilesGetOneLineAndLeaveTheStoreAlone) {
  const Vault vault;
  const std::string zipped = gzipped(ppk(1));
  const std::vector bad{vault.write("cut.ppk", zipped.substr(0, zipped.size() / 2)),
                        vault.write("no-trailer.ppk", zipped.substr(0, zipped.size() - 4)),
                        vault.write("empty.ppk", ""), vault.write("foreign.ppk", "%PDF-1.4"),
                        vault.path("missing.ppk")};
  for (const auto& path : bad) {
    const Outcome outcome = vault.run({"import", path});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, StartsWith("perfvault: " + path + ": "));
    EXPECT_EQ(outcome.err.find('\n'), outcome.err.size() - 1);
  }
  EXPECT_FALSE(std::filesystem::exists(vault.store()));

  const Outcome mixed = vault.run({"import", bad[0], vault.write("good.ppk", zipped), bad[3]});
  EXPECT_EQ(mixed.status, 1);
  EXPECT_THAT(mixed.err, AllOf(HasSubstr("cut.ppk"), HasSubstr("foreign.ppk")));
  EXPECT_EQ(listed(vault), "good ");
}

TEST(Import, GzipMembersInARowAreOneFileAndABombIsRefused) {
  const Vault vault;
  const std::string whole = ppk(1);
  vault.output({"import", vault.write("parts.ppk", gzipped(whole.substr(0, 999)) +
                                                       gzipped(whole.substr(999)) + std::string(64, '\0'))});
  EXPECT_THAT(vault.output({"import", vault.write("whole.ppk", whole)}), HasSubstr("already stored"));

  std::string bomb =
      gzipped(whole.substr(0, 14) + std::string("\x7f\0\0\0\x7e\0\0\0", 8));  // a header to skip
  const std::string zeros = gzipped(std::string(4U << 20, '\0'));
  for (int member = 0; member < 1000; ++member) bomb += zeros;
  EXPECT_THAT(vault.run({"import", vault.write("bomb.ppk", bomb)}).err, HasSubstr("limit"));
}

TEST(Usage, MistakesExitWithTwoAndSuggest) {
  const Vault vault;
  for (const auto& [words, hint] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"scalling", "a"}, "'scaling'"},
           {{"top", "a", "--metrik", "x"}, "'--metric'"},
           {{"top"}, "TRIAL"},
           {{"list", "--format", "xml"}, "'json'"},
           {{"top", "a", "--chart", "a.gif"}, ".svg"},
           {{"list", "--last", "0"}, "--last"},
           {{"import", "--app", "a/b", "x"}, "'/'"},
           {{"import", "--tag", "k", "x"}, "KEY=VALUE"},
           {{}, "Usage"}}) {
    const Outcome outcome = vault.run(words);
    EXPECT_EQ(outcome.status, 2) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr(hint));
  }
  EXPECT_THAT(vault.run({"list"}).err, HasSubstr("there is no store"));
  EXPECT_FALSE(std::filesystem::exists(vault.store()));
}

TEST(Usage, EveryCommandHasHelpAManPageEntryAndCompletion) {
  const Vault vault;
  const std::string manual = vault.output({"--man-page"});
  const std::string script = vault.output({"--bash-completion"}) +
                             R"(COMP_CWORD=1; _perfvault perfvault ''; echo "${COMPREPLY[@]}")";
  const std::string names = run({.command = {"bash"}, .input = script}).out;
  ASSERT_THAT(names, HasSubstr("import "));
  for (std::size_t first = 0, end = 0; names[first] != '-'; first = end + 1) {
    end = names.find(' ', first);
    const std::string name = names.substr(first, end - first);
    EXPECT_THAT(vault.output({name, "--help"}), ::testing::ContainsRegex("Examples\n.*perfvault " + name));
    std::string in_roff = name;
    if (const std::size_t dash = name.find('-'); dash != std::string::npos) in_roff.insert(dash, "\\");
    EXPECT_THAT(manual, HasSubstr("perfvault " + in_roff + " [options]"));
  }
}

class Archive : public ::testing::Test {
 protected:
  void SetUp() override {
    store_trial(vault, flat_trial({{"f", {3}}}), "solver/nightly/c[1]", {{"cc", "gcc-13"}}, "2025-03-03");
    store_trial(vault, flat_trial({{"f", {1}}}), "solver/nightly/a", {{"cc", "clang"}}, "2025-03-01");
    store_trial(vault, flat_trial({{"f", {2}}}), "solver/strong/b", {{"cc", "gcc-12"}}, "2025-03-02");
  }
  Vault vault;
};

TEST_F(Archive, Selections) {
  EXPECT_EQ(listed(vault), "a b c[1] ");
  EXPECT_EQ(listed(vault, {"*/n*/"}), "a c[1] ");
  EXPECT_EQ(listed(vault, {"solver/*/c[1]"}), "c[1] ");
  EXPECT_EQ(listed(vault, {"@1,@2", "solver/strong", "@3"}), "a b c[1] ");
  EXPECT_EQ(listed(vault, {"--tag", "cc=gcc*", "--last", "1"}), "c[1] ");
  EXPECT_EQ(listed(vault, {"solver", "--since", "2025-03-02", "--until", "2025-03-02"}), "b ");
  EXPECT_THAT(vault.run({"show", "solver/nightly"}).err, AllOf(HasSubstr("a (@2)"), HasSubstr("c[1] (@1)")));
  EXPECT_THAT(vault.run({"list", "solver/nigthly"}).err, HasSubstr("did you mean 'solver/nightly'"));
  EXPECT_THAT(vault.run({"list", "strong"}).err, HasSubstr("did you mean 'solver/strong'"));
  EXPECT_THAT(vault.run({"list", "@1,@9"}).err, HasSubstr("no trial @9"));
}

TEST_F(Archive, TagAndRename) {
  vault.output({"tag", "solver/nightly", "flags=-O2 -DN=3", "--remove", "cc"});
  EXPECT_EQ(listed(vault, {"--tag", "flags=-O2 -DN=3"}), "a c[1] ");
  EXPECT_EQ(listed(vault, {"--tag", "cc=*"}), "b ");
  vault.output({"rename", "solver/nightly", "daily"});
  vault.output({"rename", "@3", "other/weak/x"});
  vault.output({"rename", "@2", "--name", "first"});
  EXPECT_EQ(listed(vault, {"solver/daily", "other/weak"}), "first x c[1] ");
  EXPECT_EQ(vault.run({"rename", "solver", "--name", "same"}).status, 1);
}

TEST_F(Archive, RemovingSeveralNeedsYes) {
  EXPECT_THAT(vault.run({"remove", "solver/nightly"}).err, HasSubstr("--yes"));
  EXPECT_EQ(listed(vault), "a b c[1] ");
  vault.output({"remove", "solver/nightly", "--yes"});
  EXPECT_EQ(query(vault, "SELECT sum(exclusive) s FROM measurement").at(0).number("s"), 2);
  EXPECT_EQ(vault.run({"check"}).status, 0);
}

TEST_F(Archive, ExportToAStoreAndMergeKeepEverything) {
  vault.output({"import", "--app", "solver", "--tag", "k=v", vault.write("p.ppk", ppk(1)),
                vault.write("t.trace", simulated_starpu_trace(2, 50))});
  vault.output({"export", "solver/default", "-o", "part.db"});
  EXPECT_THAT(vault.run({"export", "@1", "-o", "part.db"}).err, HasSubstr("exists"));
  EXPECT_THAT(vault.run({"export", "@1", "-o", vault.store(), "--format", "csv"}).err,
              HasSubstr("the store itself"));

  const Vault other;
  store_trial(other, flat_trial({{"g", {1, 1, 1}}}), "z/z/z");  // so that all ids differ
  other.output({"merge", vault.path("part.db")});
  EXPECT_THAT(other.output({"merge", vault.path("part.db"), other.store()}), Not(HasSubstr("Merged")));
  for (const std::string part :
       {"event, metric, calls, exclusive FROM measurement", "event, inclusive FROM path_measurement",
        "time_ns, event FROM trace", "time_ns, value FROM gauge", "event, exclusive_stddev FROM profile",
        "key, value FROM metadata", "key, value FROM tag", "message FROM import_note"}) {
    const std::vector<std::string> command{
        "sql", "SELECT trial.name, started_at, " + part +
                   " JOIN trial ON trial.id = trial_id WHERE experiment = 'default' ORDER BY 1, 3"};
    EXPECT_EQ(other.output(command), vault.output(command)) << part;
  }
  EXPECT_EQ(other.run({"check"}).status, 0);
}

TEST_F(Archive, ExportToCsvAndPpk) {
  vault.output({"export", "solver/nightly", "-o", "cells.CSV"});
  EXPECT_THAT(
      read_file(vault.path("cells.CSV")),
      ::testing::MatchesRegex(
          "trial_id,trial,thread,rank,thread_number,event,metric,unit,calls,exclusive,inclusive\n"
          "2,a,rank 0,0,0,f,TIME,s,2(.0)?,1(.0)?,1(.0)?\n1,c.1.,rank 0,0,0,f,TIME,s,2(.0)?,3(.0)?,3(.0)?\n"));
  vault.output({"export", "@1", "-o", "back.ppk"});
  vault.output({"import", "back.ppk"});
  EXPECT_EQ(rows(vault, {"top", "default"}).at(0).number("exclusive"), 3);
}

TEST(ExportCorpus, APpkComesBackWithEveryValueAndNoOther) {
  SKIP_WITHOUT_CORPUS();
  for (const char* name : {"xgc", "phases", "matmult"}) {
    const Vault vault;
    vault.output({"import", corpus_path(std::string("tau/ppk/") + name + ".ppk")});
    vault.output({"export", "@1", "-o", "back.ppk"});
    vault.output({"import", "--experiment", "back", "back.ppk"});
    for (const std::string table : {"measurement", "path_measurement", "overlay_measurement"}) {
      const std::string cells = "SELECT rank, thread, event_id, metric, calls, exclusive, inclusive FROM " +
                                table + " m JOIN thread t ON t.id = thread_id WHERE m.trial_id = ";
      EXPECT_THAT(query(vault, cells + "1 EXCEPT " + cells + "2"), ::testing::IsEmpty())
          << name << " " << table;
    }
    // Each note tells of something that the import added, and so that the file lacks.
    EXPECT_EQ(
        query(vault, "SELECT sum(3 - 2 * trial_id) AS n FROM import_note").at(0).numbers.at("n").value_or(0),
        0);
  }
}

/// Every command that prints names or draws, on a selection of one trial.
std::vector<std::vector<std::string>> commands_on(const std::string& event) {
  return {{"top", "@1"},
          {"imbalance", "@1"},
          {"imbalance", "@1", "--by", "event"},
          {"scaling", "*"},
          {"scaling", "*", "--by", "event"},
          {"scaling", "*", "--pop"},
          {"threads", "@1", event},
          {"compare", "@1", "@2"},
          {"history", "*"},
          {"changes", "*"},
          {"groups", "@1"},
          {"sql", "SELECT event, exclusive_sum FROM profile"}};
}

TEST(UsersText, StaysTextEverywhere) {
  const std::string name = "=HYPERLINK(\"x\"); '); DROP TABLE trial;-- <b>&amp;</svg> \x1b[31m\n{}%s";
  const Vault vault;
  store_trial(vault, flat_trial({{name, {1, 9}}, {"MPI_Wait", {9, 1}}}), "<a>\x1b/'e'/" + name,
              {{name, name}});
  store_trial(vault, flat_trial({{name, {1, 1, 1, 9}}}), "<a>\x1b/'e'/other");
  EXPECT_EQ(query(vault, "SELECT name FROM event").at(0).text("name"), name);
  EXPECT_THAT(vault.output({"top", "@1", "--format", "csv"}),
              AllOf(HasSubstr("\"'=HYPERLINK(\"\"x\"\")"), Not(HasSubstr("\"=HYPER"))));

  for (auto command : commands_on(name)) {
    command.insert(command.end(), {"--chart", "c.svg"});
    const Outcome outcome = vault.run(command);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.out + outcome.err, Not(HasSubstr("\x1b"))) << command[0];
    EXPECT_THAT(read_file(vault.path("c.svg")),
                AllOf(Not(HasSubstr("<b>")), Not(HasSubstr("<a>")), Not(HasSubstr("\x1b"))));
  }
  for (const std::vector<std::string>& command :
       std::vector<std::vector<std::string>>{{"list"},
                                             {"show", "@1"},
                                             {"diagnose", "*"},
                                             {"report", "*", "-o", "r.pdf"},
                                             {"rename", "@1", "x"},
                                             {"remove", "@1"}}) {
    const Outcome outcome = vault.run(command);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.out + outcome.err, Not(HasSubstr("\x1b"))) << command[0];
  }
}

class OddValues : public ::testing::TestWithParam<double> {};

TEST_P(OddValues, NeverCrashAndAreRemarked) {
  const Vault vault;
  store_trial(vault, flat_trial({{"f", {GetParam(), 2, 0, 3}}, {"MPI_Wait", {5, 1, 0, 1}}}), "a/e/odd");
  store_trial(vault, flat_trial({{"f", {4}}}), "a/e/one-thread");
  store_trial(vault, flat_trial({{"f", {2, 3}}}), "a/e/two-threads");
  for (auto command : commands_on("f")) {
    command.insert(command.end(), {"--chart", "c.png"});
    const Outcome outcome = vault.run(command);
    EXPECT_LE(outcome.status, 1) << command[0] << outcome.err;
    EXPECT_TRUE(command[0] == "sql" || outcome.err.find("odd (@1)") != std::string::npos)
        << command[0] << outcome.err;
  }
  vault.output({"report", "@1", "-o", "odd.pdf"});
  vault.output({"report", "@2", "-o", "one.pdf"});
  vault.output({"report", "a", "-o", "both.pdf"});
  EXPECT_EQ(vault.run({"check"}).status, 0);
}

INSTANTIATE_TEST_SUITE_P(Each, OddValues, ::testing::Values(unknown, HUGE_VAL, -1.0));

}  // namespace
}  // namespace perfvault::testing
