#include <fmt/core.h>
#include <gmock/gmock.h>
#include <isa-l/crc.h>

#include <cerrno>
#include <filesystem>

#include "tests/inbox/jobs.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class InboxTest : public ::testing::Test {
 protected:
  /// Gives the file that the job left.
  std::string queue(int job, const std::vector<std::string>& more = {}) {
    std::vector<std::string> words = import_of_job(vault, job, inbox);
    words.insert(words.end(), more.begin(), more.end());
    vault.output(words);
    return paths_in(inbox).back();
  }
  Outcome merge() { return vault.run({"merge", inbox}); }
  std::string names() { return query(vault, "select group_concat(name) n from trial")[0].text("n"); }

  Vault vault;
  std::string inbox = vault.path("inbox");
};

TEST_F(InboxTest, AJobLeavesOneFileAndNoStore) {
  EXPECT_EQ(vault.output(import_of_job(vault, 7, inbox)),
            "Queued default/default/job-7 in " + inbox + ": table, 1 thread, 7.00 s\n");
  EXPECT_FALSE(fs::exists(vault.store()));
  ASSERT_THAT(paths_in(inbox), ElementsAre(EndsWith(".trials")));

  EXPECT_EQ(merge().out, "Merged default/default/job-7 (@1): table, 1 thread, 7.00 s\n");
  EXPECT_THAT(paths_in(inbox), IsEmpty());
  EXPECT_EQ(query(vault, "select runtime_s from trial").at(0).number("runtime_s"), 7);
  EXPECT_EQ(merge().out, "Nothing waits in " + inbox + "\n");
}

TEST_F(InboxTest, GivesWhatTheSameImportsWould) {
  const std::string same = job_file(vault, 1);
  const std::string copy = vault.write("copy.csv", read_file(same));
  const std::vector<std::vector<std::string>> imports{
      {same, copy, "--tag", "commit=a", "--date", "2026-01-02"},
      {same, "--tag", "commit=b", "--tag", "queue=long", "--name", "other"},
      {same, "--app", "second", "--tag", "commit=c"},
      {vault.write("runs.csv", "run,date,time\n1,2026-03-02,5\n2,2026-03-01,6\n")}};
  const Vault direct;
  for (std::vector<std::string> words : imports) {
    words.insert(words.begin(), "import");
    direct.output(words);
    words.insert(words.end(), {"--inbox", inbox});
    vault.output(words);
  }
  const Outcome merged = merge();
  EXPECT_EQ(merged.status, 0);
  EXPECT_THAT(merged.err, HasSubstr("left out commit=b, queue=long, since the stored trial keeps its tags"));

  const std::string everything =
      "select id, application, name, started_at, date_source, source, content_hash, runtime_s, key, value "
      "from trial left join tag on trial_id = id order by id, key";
  EXPECT_EQ(vault.output({"sql", everything, "--format", "csv"}),
            direct.output({"sql", everything, "--format", "csv"}));
  EXPECT_THAT(names(), AllOf(HasSubstr("job-1"), Not(HasSubstr("copy")), Not(HasSubstr("other"))));
  EXPECT_THAT(query(vault, "select id from trial"), SizeIs(4));
}

TEST_F(InboxTest, CarriesATraceOfTheCorpusWhole) {
  SKIP_WITHOUT_CORPUS();
  const Vault direct;
  const std::string source = corpus_path("paje/starpu14-cholesky-2cpu.trace");
  direct.output({"import", source});
  vault.output({"import", source, "--inbox", inbox});
  EXPECT_EQ(merge().status, 0);
  EXPECT_EQ(vault.output({"timeline", "@1", "--format", "csv"}),
            direct.output({"timeline", "@1", "--format", "csv"}));
  EXPECT_EQ(vault.run({"check"}).status, 0);
}

TEST_F(InboxTest, RecordsEachRepeat) {
  const Outcome recorded = vault.run({"record", "--inbox", inbox, "--repeat", "2", "--", "true"});
  EXPECT_EQ(recorded.status, 0);
  EXPECT_THAT(recorded.err, HasSubstr("Queued default/default/true in " + inbox));
  EXPECT_FALSE(fs::exists(vault.store()));
  EXPECT_THAT(paths_in(inbox), SizeIs(2));
  EXPECT_EQ(merge().err, "");
  EXPECT_EQ(names(), "true,true");
}

TEST_F(InboxTest, RecordsAProfile) {
  const Outcome recorded = vault.run({"record", "--profile", "--inbox", inbox, "--", "sh", "-c",
                                      "i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done"});
  EXPECT_EQ(recorded.status, 0) << recorded.err;
  EXPECT_THAT(paths_in(inbox), ElementsAre(EndsWith(".trials")));
  merge();
  EXPECT_EQ(names(), "sh");
}

TEST_F(InboxTest, RefusesBeforeTheRun) {
  const std::string ran = vault.path("ran");
  for (const std::string& folder : {vault.path("not/mounted"), vault.write("file", "")}) {
    const Outcome outcome = vault.run({"record", "--inbox", folder, "--", "touch", ran});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("cannot write to the inbox " + folder));
  }
  EXPECT_EQ(vault.run({"record", "--inbox", inbox, "--db", "a.db", "--", "touch", ran}).status, 2);
  EXPECT_EQ(vault.run({"import", "--inbox", inbox, "--replace", job_file(vault, 1)}).status, 2);
  EXPECT_FALSE(fs::exists(ran));
  EXPECT_THAT(vault.run({"merge", vault.path("not/mounted")}).err, HasSubstr("and no inbox"));
}

TEST_F(InboxTest, NeedsNoLocks) {
  Launch launch = vault.launch(import_of_job(vault, 1, inbox));
  // An error that a store does not take for a lack of locks, so that any attempt to lock fails the job.
  launch.environment.insert(
      launch.environment.end(),
      {fmt::format("NODE_LOCK_ERRNO={}", EIO), "LD_PRELOAD=" + build_path("login_node.so"),
       "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0"});
  EXPECT_EQ(run(launch).status, 0);
  EXPECT_THAT(paths_in(inbox), ElementsAre(EndsWith(".trials")));
}

TEST_F(InboxTest, LeavesNothingWhenTheDiskIsFull) {
  Launch launch = vault.launch(import_of_job(vault, 1, inbox));
  launch.command.insert(launch.command.begin(), {"sh", "-c", R"(ulimit -f 16; exec "$0" "$@")"});
  const Outcome outcome = run(launch);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("free space"));
  EXPECT_THAT(paths_in(inbox), IsEmpty());
}

TEST_F(InboxTest, SharesAFileWithThoseWhoMayEnterTheFolder) {
  fs::create_directory(inbox);
  for (const auto& [folder, file] : {std::pair{02770, 0640}, {01733, 0644}, {0700, 0600}}) {
    fs::permissions(inbox, static_cast<fs::perms>(folder));
    Launch launch = vault.launch(import_of_job(vault, 1, inbox));
    launch.command.insert(launch.command.begin(), {"sh", "-c", R"(umask 077; exec "$0" "$@")"});
    run(launch);
    EXPECT_EQ(fs::status(paths_in(inbox).back()).permissions(), static_cast<fs::perms>(file));
  }
}

TEST_F(InboxTest, AFileThatOutlivesItsMergeAddsNothing) {
  const std::string path = queue(1), bytes = read_file(path);
  merge();
  write_file(path, bytes);  // as after a kill between the commit and the removal
  EXPECT_THAT(merge().out, HasSubstr("already stored as default/default/job-1 (@1)"));
  EXPECT_EQ(names(), "job-1");
  EXPECT_THAT(paths_in(inbox), IsEmpty());
}

TEST_F(InboxTest, SetsDamagedFilesAsideAndGoesOn) {
  fs::resize_file(queue(1), 0);
  fs::resize_file(queue(2), 5000);
  const std::string tagged = queue(3, {"--tag", "commit=abcdef"});
  std::string bytes = read_file(tagged);
  bytes.at(bytes.find("abcdef")) = 'x';
  write_file(tagged, bytes);
  queue(4);

  const Outcome outcome = merge();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr(".damaged has changed since it was written, and is set aside"));
  EXPECT_EQ(names(), "job-4");
  ASSERT_THAT(paths_in(inbox), AllOf(SizeIs(3), Each(EndsWith(".damaged"))));

  const Outcome again = merge();
  EXPECT_EQ(again.status, 0);
  EXPECT_THAT(again.err, HasSubstr("still holds 3 damaged files"));
  vault.output({"merge", paths_in(inbox).back()});
  EXPECT_THAT(names(), HasSubstr("job-3"));
}

TEST_F(InboxTest, KeepsAFileOfANewerFormat) {
  const std::string path = queue(1);
  std::string bytes = read_file(path);
  bytes.at(63) = 99;  // SQLite's user_version
  const std::vector<unsigned char> raw(bytes.begin(), bytes.end());
  const std::string newer = fmt::format("{}-{:08x}.trials", path.substr(0, path.rfind('-')),
                                        crc32_gzip_refl(0, raw.data(), raw.size()));
  fs::remove(path);
  write_file(newer, bytes);
  queue(2);

  const Outcome outcome = merge();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("install a newer perfvault; it stays in the inbox"));
  EXPECT_THAT(paths_in(inbox), ElementsAre(newer));
  EXPECT_EQ(names(), "job-2");
}

TEST_F(InboxTest, KeepsItsFilesIfTheStoreFails) {
  const std::string path = queue(1);
  write_file(vault.store(), std::string(4096, 'x'));
  EXPECT_EQ(merge().status, 1);
  EXPECT_THAT(paths_in(inbox), ElementsAre(path));
}

TEST_F(InboxTest, RemovesOnlyItsOwnUnfinishedFilesAfterADay) {
  const auto aged = [&](const std::string& name, int hours) {
    std::string path = vault.write("inbox/" + name, "half");
    fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::hours(hours));
    return path;
  };
  aged(".20260101T000000.000000Z-node1-0123456789abcdef.partial", 25);
  const std::string recent = aged(".20260101T000000.000000Z-node2-0123456789abcdef.partial", 23);
  const std::string foreign = aged(".notes.partial", 1000);
  EXPECT_THAT(merge().err, HasSubstr("Removed 1 unfinished file"));
  EXPECT_THAT(paths_in(inbox), ElementsAre(recent, foreign));
}

TEST_F(InboxTest, LeavesAFolderOfStoresAlone) {
  fs::create_directory(inbox);
  const std::string store = inbox + "/job.db";
  vault.output({"import", job_file(vault, 1), "--db", store});
  const Outcome outcome = merge();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("to merge a store such as " + store + ", name its file"));
  EXPECT_EQ(vault.run({"merge", inbox, "--db", store}).status, 0);
  EXPECT_THAT(paths_in(inbox), ElementsAre(store));
}

}  // namespace
}  // namespace perfvault::testing
