#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>

#include "examples/simulate/simulation.hpp"
#include "importers/common/archive_reader.hpp"
#include "importers/find_runs.hpp"
#include "importers/path_tags.hpp"
#include "tests/inputs/packing.hpp"
#include "tests/support/flat_trials.hpp"
#include "tests/support/paje_samples.hpp"
#include "tests/support/rows.hpp"
#include "tests/support/tau_files.hpp"

namespace perfvault::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Inputs : public ::testing::Test {
 protected:
  Launch importing(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), "import");
    Launch launch = vault.launch(std::move(arguments));
    launch.environment.push_back("TMPDIR=" + temporary.folder());
    return launch;
  }
  Outcome import(std::vector<std::string> arguments) const { return run(importing(std::move(arguments))); }

  std::string joined(const std::string& sql) const {
    std::string text;
    for (const Row& row : query(vault, sql)) text += (text.empty() ? "" : " ") + row.text("x");
    return text;
  }
  std::string trials() const { return joined("SELECT name || ':' || ranks x FROM trial ORDER BY id"); }

  void expect_refusal(const std::string& path, const std::string& cause) const {
    const Outcome outcome = import({path});
    EXPECT_EQ(outcome.status, 1) << path;
    EXPECT_THAT(outcome.err, AllOf(HasSubstr(path), HasSubstr(cause), Not(HasSubstr(temporary.folder()))));
    EXPECT_FALSE(std::filesystem::exists(vault.store())) << path;
  }

  void TearDown() override { EXPECT_TRUE(std::filesystem::is_empty(temporary.folder())); }

  Vault vault;
  Scratch temporary;
};

TEST_F(Inputs, AnArchiveGivesTheTrialOfItsFolder) {
  write_run(vault, "run", 3);
  shell(vault, "touch -d @1600000000 run");
  ASSERT_EQ(import({"run"}).status, 0);
  const std::string hash = joined("SELECT content_hash x FROM trial");
  for (const auto& [name, flags] :
       {std::pair{"a.tar", "cf"}, {"b.tar.gz", "czf"}, {"c.tar.xz", "cJf"}, {"d.tbz2", "cjf"}}) {
    shell(vault, fmt::format("cmake -E tar {} {} run", flags, name));
  }
  shell(vault,
        "cmake -E tar cf e.tar.zst --zstd run; cmake -E tar cf f.zip --format=zip run; mv a.tar renamed;"
        "cmake -E tar cf artifact.zip --format=zip b.tar.gz; gzip -k f.zip");
  for (const std::string name :
       {"renamed", "b.tar.gz", "c.tar.xz", "d.tbz2", "e.tar.zst", "f.zip", "f.zip.gz", "artifact.zip"}) {
    const Outcome outcome = import({"--experiment", name, name});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    const Row trial = query(vault, "SELECT * FROM trial WHERE experiment = '" + name + "'").at(0);
    EXPECT_EQ(trial.text("name"), "run");
    EXPECT_EQ(trial.text("started_at"), "2020-09-13T12:26:40Z") << name;
    EXPECT_EQ(trial.text("content_hash"), hash);
    EXPECT_EQ(trial.number("runtime_s"), 102e-6);
    EXPECT_THAT(trial.text("source"),
                ::testing::EndsWith(name + (name == "artifact.zip" ? "/b.tar.gz/run" : "/run")));
  }
}

TEST_F(Inputs, FilesAtAnArchivesTopAreNamedAfterIt) {
  vault.write(
      "night-7.tar.gz",
      gzipped(tar_member("./profile.0.0.0", tau_profile(5)) + tar_member("./._profile.0.0.0", "x") +
              tar_member("__MACOSX/r/profile.0.0.0", "x") + tar_member(".DS_Store", "x") + tar_end()));
  const Outcome outcome = import({"night-7.tar.gz"});
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(trials(), "night-7:1");
  EXPECT_EQ(joined("SELECT started_at x FROM trial"), "2020-09-13T12:26:40Z");
}

TEST_F(Inputs, NamesInAZipNeedNotBeAscii) {
  write_run(vault, "gr\u00f6\u00dfe", 2);
  shell(vault, "python3 -m zipfile -c a.zip gr*");
  EXPECT_EQ(import({"a.zip"}).status, 0);
  EXPECT_EQ(trials(), "gr\u00f6\u00dfe:2");
}

TEST_F(Inputs, AFolderOrAnArchiveGivesEachRunInIt) {
  write_run(vault, "study/ranks-1", 1);
  write_run(vault, "study/large/ranks-4", 4);
  write_run(vault, "study/.snapshot/old", 5);
  vault.write("study/job.out", "done\n");
  vault.write("study/tasks.trace.gz", gzipped(simulated_starpu_trace(1, 3)));
  shell(vault, "ln -s ranks-1 study/latest; ln -s .. study/up; mkfifo study/pipe; tar cf study.tar study");
  const Outcome outcome = import({"study"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("skipped 1 file belonging to no run, such as study/job.out"));
  EXPECT_EQ(import({"--app", "packed", "study.tar"}).status, 0);
  EXPECT_EQ(trials(), "ranks-4:4 ranks-1:1 tasks:1 ranks-4:4 ranks-1:1 tasks:1");
}

TEST_F(Inputs, ABadRunIsNamedAndTheOthersAreImported) {
  vault.write("a.tar", tar_member("bad/profile.0.0.0", tau_profile(5).substr(0, 90)) +
                           tar_member("good/profile.0.0.0", tau_profile(5)) + tar_end());
  const Outcome outcome = import({"a.tar"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("perfvault: a.tar/bad: profile.0.0.0"));
  EXPECT_EQ(trials(), "good:1");
}

TEST_F(Inputs, SmallFilesAreStoredInTheOrderGivenThoughReadSideBySide) {
  std::vector<std::string> paths;
  for (const int ranks : {1, 30, 2, 9, 3, 40, 4}) {
    const std::string bytes = tau_ppk(simulation::simulate({.ranks = ranks}));
    paths.push_back(vault.write(fmt::format("r{}.ppk", ranks), ranks == 9 ? bytes.substr(0, 900) : bytes));
  }
  write_run(vault, "folder", 5);
  paths.insert(paths.begin() + 2, "folder");
  const Outcome outcome = import(paths);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("r9.ppk: the PPK file is cut off"));
  EXPECT_EQ(trials(), "r1:1 r30:30 folder:5 r2:2 r3:3 r40:40 r4:4");
  EXPECT_EQ(joined("SELECT count(*) || '' x FROM event WHERE kind = 'region' AND short_name = 'sea_ice'"),
            "1");
  EXPECT_EQ(vault.run({"check"}).status, 0);
}

TEST_F(Inputs, AMemberWithoutADateTakesTheArchives) {
  write_run(vault, "run", 1);
  shell(
      vault,
      "tar --mtime=@0 -cf none.tar run; tar --mtime=@1600000000 -cf own.tar run; touch -d @1700000000 *.tar");
  import({"none.tar"});
  import({"own.tar", "--app", "other"});
  EXPECT_EQ(joined("SELECT substr(started_at, 1, 10) x FROM trial ORDER BY id"), "2023-11-14 2020-09-13");
}

TEST_F(Inputs, TheStoreIsNoInput) {
  write_run(vault, "run", 1);
  import({"run"});
  EXPECT_EQ(import({"."}).err, "");
  EXPECT_THAT(import({"perfvault.db"}).err, HasSubstr("the store itself"));
}

TEST_F(Inputs, WithoutARunTheFormatsAreListed) {
  vault.write("docs/notes.txt", "none");
  shell(vault, "tar cf docs.tar docs");
  for (const Importer* importer : all_importers()) {
    for (const char* path : {"docs", "docs.tar", "docs/notes.txt"})
      expect_refusal(path, std::string(importer->description));
  }
}

TEST_F(Inputs, ACutOrDamagedArchiveStoresNothing) {
  const std::string first = tar_member("run/profile.0.0.0", tau_profile(5));
  const std::string whole = first + tar_member("run/profile.1.0.0", tau_profile(6)) + tar_end();
  expect_refusal(vault.write("between.tar", first), "cut off");
  expect_refusal(vault.write("within.tar", whole.substr(0, first.size() + 600)), "cut off");
  std::string zipped = gzipped(whole + std::string(200'000, '\0'));
  expect_refusal(vault.write("no-trailer.tgz", zipped.substr(0, zipped.size() - 4)), "cut off");
  zipped[zipped.size() - 6] ^= 1;
  expect_refusal(vault.write("checksum.tgz", zipped), "damaged");
  expect_refusal(vault.write("header.tar", first + "x" + whole.substr(first.size() + 1)),
                 "cannot be unpacked");
  write_run(vault, "run", 2);
  const std::string zip = shell(vault, "python3 -m zipfile -c a.zip run; cat a.zip");
  expect_refusal(vault.write("cut.zip", zip.substr(0, zip.size() - 30)), "cut off");
}

TEST_F(Inputs, NothingIsWrittenOrReadOutsideTheArchive) {
  const Scratch outside;
  const std::string secret = outside.write("profile", tau_profile(9));
  expect_refusal(vault.write("up.tar", tar_member("a/../../../x", "x") + tar_end()),
                 "leads out of the archive");
  vault.write("links.tar",
              tar_member("door", "", '2', outside.folder()) + tar_member("door/new", "x") +
                  tar_member(outside.path("absolute"), "x") + tar_member("kept", tau_profile(5)) +
                  tar_member("run/profile.0.0.0", "", '2', "../kept") +
                  tar_member("run/profile.1.0.0", "", '1', "kept") +
                  tar_member("run/profile.2.0.0", "", '2', secret) +
                  tar_member("run/profile.3.0.0", "", '1', secret) +
                  tar_member("run/profile.4.0.0", "", '2', "../../../../../.." + secret) + tar_end());
  EXPECT_EQ(import({"links.tar"}).status, 0);
  EXPECT_EQ(shell(outside, "ls"), "profile\n");
  EXPECT_EQ(trials(), "kept:1 run:2");
  EXPECT_THAT(joined("SELECT message x FROM import_note WHERE severity = 'warning'"),
              HasSubstr("left out 3 links"));
}

TEST_F(Inputs, AnArchivePastTheLimitsIsRefused) {
  shell(vault,
        "truncate -s 1T holes; tar cSf sparse.tar holes; rm holes; echo > a;"
        "for n in 1 2 3 4; do tar cf b a; mv b a; done; mv a deep.tar");
  expect_refusal("sparse.tar", "limit of 200");
  expect_refusal("deep.tar", "limit of 3");
}

TEST_F(Inputs, ASparseMemberKeepsItsHoles) {
  shell(vault,
        "truncate -s 400000 holes; printf data >> holes; truncate -s 1000000 holes; tar cSf a.tar holes");
  ArchiveReader reader(vault.path("a.tar"));
  ASSERT_TRUE(reader.next());
  std::string bytes;
  for (std::string_view piece = reader.read(); !piece.empty(); piece = reader.read()) bytes += piece;
  EXPECT_TRUE(bytes == read_file(vault.path("holes")));
}

TEST_F(Inputs, CtrlCLeavesNoTemporaryFiles) {
  vault.write("long.tar", tar_member("long.trace", simulated_starpu_trace(4, 20'000)) + tar_end());
  Launch launch = importing({"long.tar"});
  // The signal goes as soon as the folder is there. The shell has become perfvault by then.
  launch.command.insert(
      launch.command.begin(),
      {"sh", "-c",
       R"((while kill -0 $$ && ! ls "$TMPDIR"/*/* ; do :; done; kill -INT $$) >/dev/null 2>&1 & exec "$@")",
       "sh"});
  const Outcome outcome = run(launch);
  EXPECT_EQ(outcome.status, 128 + SIGINT);
  EXPECT_EQ(outcome.err, "");
}

TEST_F(Inputs, AnImporterMayClaimATarForItself) {
  const Importer cube{.description = "a format that is a tar", .claim = [](Source& source) {
                        return is_archive(source.prefix) && source.prefix.starts_with("anchor.xml");
                      }};
  const std::array importers{&cube};
  vault.write("runs.tar",
              tar_member("a/profile.cubex", tar_member("anchor.xml", "<cube/>") + tar_end()) + tar_end());
  std::string found;
  const auto on_run = [&](const Recognised& claim) {
    ArchiveReader reader(claim.source.path);
    found += claim.shown_path + " " + reader.next().value().path + " ";
    found += reader.read();
  };
  find_runs(vault.path("runs.tar"), {.on_run = on_run, .importers = importers});
  EXPECT_EQ(found, vault.path("runs.tar/a/profile.cubex anchor.xml <cube/>"));
}

TEST_F(Inputs, TheFilesOfARunMayEachBeCompressed) {
  write_run(vault, "plain", 4);
  shell(vault,
        "cp -r plain run; cd run; gzip profile.0.0.0; xz profile.1.0.0; bzip2 profile.2.0.0; zstd -q --rm "
        "profile.3.0.0");
  EXPECT_THAT(import({"run", "plain"}).out,
              HasSubstr("Skipped plain: it is already stored as default/default/run"));
}

TEST_F(Inputs, TagsAndDatesOfASkippedRunAreNamed) {
  write_run(vault, "run", 1);
  import({"run", "--tag", "compiler=gcc", "--tag", "n=1"});
  const Outcome again = import(
      {"run", "--tag", "compiler=clang", "--tag", "commit=4f", "--tag", "n=1", "--date", "2020-01-01"});
  EXPECT_THAT(again.err,
              AllOf(HasSubstr("left out commit=4f, compiler=clang, since"), HasSubstr("left out --date")));
  EXPECT_EQ(joined("SELECT key || '=' || value x FROM tag ORDER BY 1"), "compiler=gcc n=1");
  EXPECT_EQ(import({"run", "--tag", "n=1"}).err, "");
}

TEST_F(Inputs, WhatAnOlderImporterStoredIsReplacedOnRequest) {
  write_run(vault, "run", 2);
  Trial old = read_source(recognise(vault.path("run")));
  old.importer_version = 1;
  old.metadata = {{"misread", "yes"}};
  const std::string name = "default/default/" + old.content_hash;
  store_trial(vault, std::move(old), name, {{"commit", "4f"}});
  EXPECT_THAT(import({"run"}).err, HasSubstr("--replace"));
  EXPECT_THAT(import({"run", "--replace"}).out, HasSubstr("Replaced " + name + " (@1)"));
  EXPECT_EQ(joined("SELECT value x FROM tag UNION ALL SELECT value FROM metadata WHERE key = 'misread'"),
            "4f");
  const Outcome again = import({"run", "--replace"});
  EXPECT_THAT(again.out, HasSubstr("Skipped"));
  EXPECT_EQ(again.err, "");
}

TEST_F(Inputs, TagsComeFromThePath) {
  write_run(vault, "compiler=gcc/lulesh.p27.size30.r1", 1);
  shell(vault, "tar czf nodes-2.tgz compiler=gcc");
  const Outcome outcome = import({"--tag-from-path", "--tag", "size=31", vault.path("nodes-2.tgz")});
  EXPECT_THAT(outcome.out, HasSubstr("; compiler=gcc, nodes=2, p=27, r=1\n"));
  EXPECT_EQ(joined("SELECT key || '=' || value x FROM tag ORDER BY 1"),
            "compiler=gcc nodes=2 p=27 r=1 size=31");
}

TEST(PathTags, FollowPeoplesNames) {
  for (const auto& [path, expected] : {std::pair{"lulesh.p27.size30.r1.ppk.bz2", "p=27 r=1 size=30 "},
                                       {"mm.a1.1b1,5c2", "a=1.1 b=1.5 c=2 "},
                                       {"run_np008_threads-4_n1e6", "n=1e6 np=8 threads=4 "},
                                       {"gcc-13.2.0/size64k/p2/p4", "gcc=13.2.0 p=4 size=64k "},
                                       {"cc=gcc-13.2,opt=O3.ppk", "cc=gcc-13.2 opt=O3 "},
                                       {"size=30_OMP_NUM_THREADS=4", "OMP_NUM_THREADS=4 size=30 "},
                                       {"../run-2025-03-01/a4f2c9/256/heat3d/paje.trace", ""},
                                       {"=/a=b=c/.", ""}}) {
    std::string found;
    for (const auto& [key, value] : tags_in_path(path)) found += fmt::format("{}={} ", key, value);
    EXPECT_EQ(found, expected) << path;
  }
}

}  // namespace
}  // namespace perfvault::testing
