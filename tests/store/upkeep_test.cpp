#include <gmock/gmock.h>

#include <filesystem>

#include "schema/store/query.hpp"
#include "schema/store/upkeep.hpp"
#include "schema/store/user_rules.hpp"
#include "tests/support/flat_trials.hpp"
#include "tests/support/rows.hpp"
#include "tests/support/sample_stores.hpp"
#include "tests/support/tau_files.hpp"

namespace perfvault::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Words = std::vector<std::string>;

class Upkeep : public ::testing::Test {
 protected:
  void SetUp() override {
    store_trial(vault, flat_trial({{"f", {1, 2}}}), "a/e/first", {{"role", "baseline"}});
  }

  /// The first column of a query's rows.
  Words texts(const std::string& sql, const std::string& store = "perfvault.db") const {
    return Store({vault.path(store)}, Access::read).read([&](StoreReader& reader) {
      Words found;
      for (Query query(reader.connection(), sql); query.next();) found.push_back(query.text(0));
      return found;
    });
  }

  /// Runs a shell's command line, in which "$0" is perfvault.
  Outcome shell(const std::string& line) const {
    Launch launch = vault.launch({});
    launch.command.insert(launch.command.begin(), {"bash", "-c", line});
    return run(launch);
  }

  static PackedTrial read_again(std::int64_t importer_version) {
    Trial trial = flat_trial({{"renamed", {3, 4, 5}}});
    trial.importer_version = importer_version;
    trial.metadata = {{"compiler", "gcc"}, {"mesh", "64"}};
    PackedTrial packed = labelled(std::move(trial), "a/e/first", {{"commit", "4f2a"}}, "2026-01-01");
    packed.info.name = "guessed";
    packed.info.date_source = "file";
    return packed;
  }

  Vault vault;
};

TEST_F(Upkeep, ADashIsStandardOutput) {
  vault.output({"export", "@1", "-o", "plain.csv"});
  EXPECT_EQ(vault.output({"export", "@1", "--format", "csv", "-o", "-"}), read_file(vault.path("plain.csv")));
  vault.write("copy.db", vault.output({"export", "@1", "--format", "db", "-o", "-"}));
  EXPECT_THAT(texts("SELECT name FROM trial", "copy.db"), ElementsAre("first"));
  EXPECT_EQ(vault.run({"export", "@1", "-o", "-"}).status, 2);
  EXPECT_FALSE(std::filesystem::exists(vault.path("-")));
}

TEST_F(Upkeep, AnExportToRedirectedOutputAddsToTheLog) {
  vault.output({"export", "@1", "-o", "plain.csv"});
  const std::string csv = read_file(vault.path("plain.csv"));
  vault.write("log", "earlier\n");
  EXPECT_EQ(shell(R"({ "$0" export @1 --format csv -o /dev/stdout && echo later; } >> log)").status, 0);
  EXPECT_EQ(read_file(vault.path("log")), "earlier\n" + csv + "later\n");
  EXPECT_EQ(
      shell(R"(exec 3> gone 4< gone; rm gone; "$0" export @1 --format csv -o /dev/stdout >&3; cat <&4)").out,
      csv);
}

TEST_F(Upkeep, NoOutputReplacesAStore) {
  const std::string sound = read_file(vault.store());
  for (const Words& command :
       {Words{"export", "@1", "--format", "csv", "-o", "archive.db"},
        Words{"export", "@1", "--format", "ppk", "-o", "archive.db"},
        Words{"export", "@1", "-o", "archive.db"}, Words{"top", "@1", "--chart", "archive.svg"},
        Words{"report", "@1", "-o", "archive.pdf"}}) {
    const std::string other = vault.write(command.back(), sound);
    const Outcome outcome = vault.run(command);
    EXPECT_EQ(outcome.status, 1) << command.back();
    EXPECT_THAT(outcome.err, HasSubstr(command.back()));
    EXPECT_EQ(read_file(other), sound);
  }
  std::filesystem::create_symlink("archive.db", vault.path("link.csv"));
  EXPECT_EQ(vault.run({"export", "@1", "-o", "link.csv"}).status, 1);
  EXPECT_EQ(shell(R"("$0" export @1 --format csv -o - >> archive.db)").status, 1);
  EXPECT_EQ(read_file(vault.path("archive.db")), sound);
}

TEST_F(Upkeep, AnUnsetVariableRemovesNothing) {
  for (Words selection : {Words{"a/"}, Words{"a/e/"}, Words{""}, Words{"/e"}, Words{"a//first"}, Words{"/"},
                          Words{"@"}, Words{"@1", "a/"}, Words{"a", "--until", ""}, Words{"a", "--since", ""},
                          Words{"a", "--last", ""}, Words{"a", "--tag", ""}, Words{"a", "--tag", "role="}}) {
    selection.insert(selection.begin(), {"remove", "--yes"});
    EXPECT_NE(vault.run(selection).status, 0) << ::testing::PrintToString(selection);
    ASSERT_THAT(texts("SELECT name FROM trial"), ElementsAre("first")) << ::testing::PrintToString(selection);
  }
  vault.output({"remove", "a/*"});
  EXPECT_THAT(texts("SELECT name FROM trial"), ::testing::IsEmpty());
}

TEST_F(Upkeep, AScriptMayNameOverAThousandTrialsOneByOne) {
  std::vector<PackedTrial> trials;
  Words by_id{"list"}, by_name{"remove", "--yes"};
  for (int at = 0; at < 1200; ++at) {
    by_name.push_back("a/many/" + std::to_string(at));
    by_id.push_back("@" + std::to_string(at + 2));
    trials.push_back(labelled(flat_trial({{"f", {1}}}), by_name.back()));
  }
  Store store({vault.store()}, Access::write);
  add_trials(store, trials);
  EXPECT_EQ(rows(vault, by_id).size(), 1200U);
  vault.output(by_name);
  EXPECT_THAT(texts("SELECT name FROM trial"), ElementsAre("first"));
}

TEST_F(Upkeep, TheListOfATrialsTablesIsComplete) {
  Words listed;
  for (const TrialTable& table : trial_tables) listed.emplace_back(table.name);
  EXPECT_THAT(texts("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT IN "
                    "('stored_event', 'metric', 'stored_key', 'activity_rule', 'sqlite_sequence')"),
              ::testing::UnorderedElementsAreArray(listed));

  store_trial(vault, trial_with_links(), "a/e/links");
  vault.output({"remove", "a", "--yes"});
  for (const std::string& table :
       texts("SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'sqlite_sequence'"))
    EXPECT_THAT(texts("SELECT count(*) FROM " + table), ElementsAre("0")) << table;
}

TEST_F(Upkeep, RowsWithoutTheirTrialFailCheckAndMerge) {
  execute(vault.store(), "DELETE FROM trial");
  EXPECT_THAT(vault.run({"check"}).out, HasSubstr("@1"));
  EXPECT_EQ(vault.run({"merge", "--db", "new.db", vault.store()}).status, 1);
}

TEST_F(Upkeep, BackupsAndMergesKeepTrialsOfEqualContent) {
  store_trial(vault, flat_trial({{"f", {1, 2}}}), "a/f/first", {{"role", "release"}});
  vault.output({"rename", "@2", "a/e/second"});
  vault.output({"export", "*", "-o", "backup.db"});
  for (int round = 0; round < 2; ++round) vault.output({"merge", "--db", "merged.db", vault.store()});
  for (const char* copy : {"backup.db", "merged.db"}) {
    EXPECT_THAT(texts("SELECT name || ' ' || value FROM trial JOIN tag ON trial_id = id ORDER BY 1", copy),
                ElementsAre("first baseline", "second release"));
  }
}

TEST_F(Upkeep, TagsThatASkippedTrialLeavesOutAreNamed) {
  vault.write("run.ppk", tau_ppk(tau_sampler()));
  vault.output({"import", "run.ppk", "--tag", "compiler=gcc"});
  const Words tags{"--tag", "compiler=clang", "--tag", "commit=4f2a"};
  const auto import = [&](Words words) {
    words.insert(words.end(), tags.begin(), tags.end());
    return vault.run(words);
  };
  import({"import", "run.ppk", "--db", "job.db"});
  for (const Outcome& outcome : {import({"import", "run.ppk"}), vault.run({"merge", "job.db"})})
    EXPECT_THAT(outcome.err, HasSubstr("commit=4f2a, compiler=clang"));
  EXPECT_THAT(texts("SELECT value FROM tag WHERE trial_id = 2"), ElementsAre("gcc"));
}

TEST_F(Upkeep, ANewerImportersReadingReplacesTheOldUnderItsIdAndLabels) {
  Trial later = flat_trial({{"g", {1}}});
  later.metadata = {{"compiler", "clang"}};
  store_trial(vault, std::move(later), "a/e/later");
  Store store({vault.store()}, Access::write);
  EXPECT_FALSE(add_trial(store, read_again(1), SameContent::replace_outdated).is_new);
  EXPECT_TRUE(add_trial(store, read_again(2)).is_outdated);
  EXPECT_THAT(texts("SELECT threads FROM trial WHERE id = 1"), ElementsAre("2"));

  EXPECT_TRUE(add_trial(store, read_again(2), SameContent::replace_outdated).is_replaced);
  EXPECT_THAT(
      texts("SELECT printf('%d %s %.10s %d %d', id, name, started_at, threads, importer_version) FROM trial"),
      ElementsAre("1 first 2025-03-01 3 2", "2 later 2025-03-01 1 1"));
  EXPECT_THAT(texts("SELECT key FROM tag"), ElementsAre("commit", "role"));
  EXPECT_THAT(texts("SELECT trial_id || value FROM metadata ORDER BY 1"),
              ElementsAre("164", "1gcc", "2clang"));
  EXPECT_THAT(texts("SELECT name FROM event ORDER BY 1"), ElementsAre("g", "renamed"));
  vault.output({"check"});
}

TEST_F(Upkeep, AMergeOffersANewerImportersReading) {
  Store job({vault.path("job.db")}, Access::create);
  add_trial(job, read_again(2));
  EXPECT_THAT(vault.run({"merge", "job.db"}).err, HasSubstr("--replace"));
  EXPECT_THAT(vault.output({"merge", "job.db", "--replace"}), HasSubstr("Replaced"));
  EXPECT_THAT(texts("SELECT id || name || threads FROM trial"), ElementsAre("1first3"));
  EXPECT_THAT(vault.output({"merge", "job.db", "--replace"}), HasSubstr("Skipped"));
  vault.output({"check"});
}

TEST_F(Upkeep, RulesFollowTheirApplication) {
  Store({vault.store()}, Access::write).write([](StoreReader& store) {
    add_user_rule(store, "a", Activity::idle, "^spin");
    add_user_rule(store, "elsewhere", Activity::overhead, "^log");
  });
  const std::string rules = "SELECT application || ' ' || pattern FROM activity_rule ORDER BY 1";
  vault.output({"export", "a", "-o", "part.db"});
  EXPECT_THAT(texts(rules, "part.db"), ElementsAre("a ^spin"));
  vault.output({"rename", "a", "b"});
  vault.output({"merge", "--db", "merged.db", vault.store()});
  EXPECT_THAT(texts(rules, "merged.db"), ElementsAre("b ^spin", "elsewhere ^log"));
}

}  // namespace
}  // namespace perfvault::testing
