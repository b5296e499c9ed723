#include <gmock/gmock.h>

#include <filesystem>

#include "schema/rules/thread_roles.hpp"
#include "tests/importers/tau/reading.hpp"

namespace perfvault::tau::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

const std::string profile = R"x(4 templated_functions_MULTI_OTHER
# Name Calls Subrs Excl Incl ProfileCalls # <metadata><attribute><name>Metric Name</name><value>TIME</value></attribute><attribute><name>Hostname</name><value>a&amp;b</value></attribute><attribute><name>Starting Timestamp</name><value>1700000000000000</value></attribute></metadata>
"main  " 1 3 5E+2 1.0e3 0 GROUP="TAU_DEFAULT" 
"say "1 2"  twice" 1 0 200 200 0 GROUP="A | B" 
"say "1 2" twice  " 2 0 300 300 0
"main [ <n> = <1> ]" 1 0 0.5 0.5 0 GROUP="TAU_PARAM" 
1 aggregates
skipped
1 userevents
# eventname numevents max min mean sumsqr
"bytes" 4 7 1 3 60
)x";

const Facts profile_values{{"TIME/region/main/rank 0", "500 1000"},
                           {"TIME/region/say \"1 2\" twice/rank 0", "500 500"},
                           {"TIME/overlay/main [ <n> = <1> ]/rank 0", "0.5 0.5"},
                           {"calls/region/main/rank 0", "1 3"},
                           {"calls/region/say \"1 2\" twice/rank 0", "3 0"},
                           {"calls/overlay/main [ <n> = <1> ]/rank 0", "1 0"},
                           {"counter/bytes/rank 0", "4 1 7 3 60"}};

void write_ranks(const Scratch& scratch, const std::string& folder, std::initializer_list<int> ranks,
                 const std::string& bytes = profile) {
  for (const int rank : ranks) scratch.write(fmt::format("{}/profile.{}.0.0", folder, rank), bytes);
}

TEST(TauText, ReadsEveryPart) {
  const Trial trial = read_bytes(profile, "profile.0.0.0");
  EXPECT_EQ(trial.format, "tau-text");
  EXPECT_EQ(values_of(trial), profile_values);
  EXPECT_EQ(trial.threads[0].host, "a&b");
  EXPECT_EQ(trial.started_us, 1700000000000000);
  EXPECT_EQ(notes_of(trial.notes), "");
}

TEST(TauText, ReadsFilesAsUsersSaveThem) {
  EXPECT_EQ(values_of(read_bytes(replaced(profile, "\n", "\r\n"), "profile.0.0.0")), profile_values);
  EXPECT_EQ(values_of(read_bytes(replaced(profile, "\n", "\n\n"), "PROFILE.0.0.0")), profile_values);
  EXPECT_EQ(values_of(read_bytes("\xEF\xBB\xBF" + profile, "renamed.txt")), profile_values);
  const Trial zipped = read_bytes(gzipped(profile), "profile.0.0.0.gz");
  EXPECT_EQ(values_of(zipped), profile_values);
  EXPECT_EQ(zipped.content_hash, read_bytes(profile, "profile.0.0.0").content_hash);
  EXPECT_THAT(refusal_of_bytes(replaced(profile, "0.5", "0,5")), HasSubstr("line 6"));
}

TEST(TauText, ReadsOldFilesAndDamagedMetadata) {
  const Trial old = read_bytes(
      "1 templated_functions\n# Name Calls Subrs Excl Incl ProfileCalls\n\"f\" 1 0 2 2 0\n0 aggregates");
  EXPECT_EQ(values_of(old).at("TIME/region/f/rank 0"), "2 2");
  const Trial damaged = read_bytes(replaced(profile, "&amp;", "&"), "profile.0.0.0");
  EXPECT_EQ(values_of(damaged), profile_values);
  EXPECT_THAT(notes_of(damaged.notes), HasSubstr("profile.0.0.0: skipped the end of the metadata"));
}

TEST(TauText, AnyOfItsFilesMeansTheWholeTrial) {
  const Scratch scratch;
  write_ranks(scratch, "run/MULTI__TIME", {0, 1});
  write_ranks(scratch, "run/MULTI__PAPI_TOT_INS", {0, 1}, replaced(profile, ">TIME<", ">PAPI_TOT_INS<"));
  for (const char* path : {"run", "run/MULTI__TIME", "run/MULTI__TIME/", "run/MULTI__TIME/profile.1.0.0"}) {
    const Recognised claim = recognise(scratch.path(path));
    EXPECT_TRUE(std::filesystem::equivalent(claim.source.path, scratch.path("run"))) << path;
    const Facts values = values_of(read_source(claim));
    EXPECT_EQ(values.at("PAPI_TOT_INS/region/main/rank 1"), "500 1000");
    EXPECT_EQ(values.at("calls/region/main/rank 1"), "1 3");
    EXPECT_EQ(values.at("counter/bytes/rank 1"), "4 1 7 3 60");
  }
}

TEST(TauText, NamesMissingRanksAndThreads) {
  const Scratch scratch;
  write_ranks(scratch, "run", {1, 2, 6, 10});
  scratch.write("run/profile.2.0.2", profile);
  EXPECT_THAT(notes_of(read(scratch.path("run")).notes),
              AllOf(HasSubstr("warning: the profiles of ranks 0, 3-5, 7-9 are missing"),
                    HasSubstr("rank 2 thread 1 is missing")));

  write_ranks(scratch, "multi/MULTI__TIME", {0, 1});
  write_ranks(scratch, "multi/MULTI__X", {0}, replaced(profile, ">TIME<", ">X<"));
  EXPECT_THAT(refusal(scratch.path("multi")), HasSubstr("MULTI__X/profile.1.0.0 is missing"));
}

TEST(TauText, NamesEveryCutOffRank) {
  const Scratch scratch;
  write_ranks(scratch, "run", {0, 2});
  write_ranks(scratch, "run", {1}, profile.substr(0, profile.find("200 200")));
  write_ranks(scratch, "run", {3}, "");
  EXPECT_THAT(refusal(scratch.path("run")),
              AllOf(HasSubstr("profile.1.0.0: is cut off in line 4"), HasSubstr("ranks 1, 3")));
}

TEST(TauText, NoTruncationLosesATimerOrPassesAWrongNumberUnremarked) {
  const std::size_t end_of_timers = profile.find("1 userevents");
  const Scratch scratch;
  const std::string path = scratch.write("profile.0.0.0", profile);
  for (std::size_t size = profile.size(); size-- > 0;) {
    std::filesystem::resize_file(path, size);
    if (refusal(path) != "accepted") continue;
    const Trial trial = read(path);
    // A file may end after its aggregates, so that cut cannot be told.
    EXPECT_GT(size, profile.find("skipped"));
    EXPECT_TRUE(size <= end_of_timers || !trial.notes.empty()) << size;
  }
}

TEST(TauText, NoticesFilesOfOtherRuns) {
  const Scratch scratch;
  write_ranks(scratch, "run", {0, 1});
  write_ranks(scratch, "run", {2, 3}, replaced(profile, ">1700000000", ">1699990000"));
  EXPECT_THAT(notes_of(read(scratch.path("run")).notes),
              HasSubstr("warning: ranks 2-3 ended before rank 0 began"));
  write_ranks(scratch, "run", {3}, replaced(profile, ">TIME<", ">CPU_TIME<"));
  EXPECT_THAT(refusal(scratch.path("run")), HasSubstr("profile.3.0.0 measures CPU_TIME"));
  scratch.write("run/profile.0.0.0.gz", gzipped(profile));
  EXPECT_THAT(refusal(scratch.path("run")), HasSubstr("remove one"));
  write_ranks(scratch, "run/MULTI__TIME", {0});
  EXPECT_THAT(refusal(scratch.path("run")), HasSubstr("both profile files and MULTI__ folders"));
}

TEST(TauText, SharesMetadataAndKnowsGpuQueues) {
  const Scratch scratch;
  write_ranks(scratch, "run", {0});
  write_ranks(scratch, "run", {1}, replaced(profile, "a&amp;b", "c"));
  scratch.write("run/profile.1.0.1", replaced(profile, "Hostname", "CUDA Stream"));
  Trial trial = read(scratch.path("run"));
  mark_gpu_threads(trial.threads, trial.metadata);
  EXPECT_EQ(metadata_of(trial), (Facts{{"Starting Timestamp/", "1700000000000000"},
                                       {"Hostname/rank 0 thread 0", "a&b"},
                                       {"Hostname/rank 1 thread 0", "c"},
                                       {"CUDA Stream/rank 1 thread 1", "a&b"}}));
  EXPECT_EQ(trial.threads[2].host, "c");
  EXPECT_EQ(trial.threads[2].kind, ThreadKind::gpu);
}

const std::string merged = R"x(<profile_xml><definitions thread="*">
<metric id="0"><name>TIME</name><units>unknown</units></metric>
<metric id="1"><name>PAPI_TOT_INS</name></metric>
<event id="0"><name>main</name><group>TAU_USER|X</group></event>
<event id="1"><name><![CDATA[f<int> ]]></name><group>TAU_USER</group></event>
<userevent id="0"><name>bytes</name></userevent>
</definitions></profile_xml>
)x" + std::string(1, '\0') +
                           R"x(<profile_xml><thread id="b" node="1" context="0" thread="0"><metadata>
<attribute><name>Hostname</name><value>b</value></attribute></metadata></thread>
<definitions thread="b"><event id="0"><name>own root</name></event></definitions>
<profile thread="b"><name>early</name><interval_data metrics="0">
0 1 0 1 1
</interval_data></profile>
<profile thread="b"><name>final</name><interval_data metrics="1 0 ">
0 1 2 10 30 1 3 
1 2 0 20 20 2 2 
</interval_data><atomic_data>
0 4 7 1 3 60
</atomic_data></profile></profile_xml>
<profile_xml><thread id="a" node="0" context="0" thread="0"/>
<profile thread="a"><interval_data metrics="0 1">0 1 0 5 5 50 50</interval_data></profile></profile_xml>
<profile_xml><derivedentity id="total"/><derivedprofile derivedentity="total"><derivedinterval_data metrics="0">
0 9 9 9 9
</derivedinterval_data></derivedprofile><min_no_null_derivedprofile><interval_data metrics="0">
0 9 9 9 9
</interval_data></min_no_null_derivedprofile></profile_xml>
)x";

const Facts merged_values{{"TIME/region/main/rank 0", "5 5"},
                          {"TIME/region/own root/rank 1", "1 3"},
                          {"TIME/region/f<int>/rank 1", "2 2"},
                          {"PAPI_TOT_INS/region/main/rank 0", "50 50"},
                          {"PAPI_TOT_INS/region/own root/rank 1", "10 30"},
                          {"PAPI_TOT_INS/region/f<int>/rank 1", "20 20"},
                          {"calls/region/main/rank 0", "1 0"},
                          {"calls/region/own root/rank 1", "1 2"},
                          {"calls/region/f<int>/rank 1", "2 0"},
                          {"counter/bytes/rank 1", "4 1 7 3 60"}};

TEST(TauXml, ReadsEveryPart) {
  const Trial trial = read_bytes(merged);
  EXPECT_EQ(trial.format, "tau-xml");
  EXPECT_EQ(values_of(trial), merged_values);
  EXPECT_EQ(trial.events[0].groups, "TAU_USER | X");
  EXPECT_EQ(trial.threads[1].host, "b");
  EXPECT_EQ(notes_of(trial.notes),
            "info: kept each thread's last snapshot, and skipped 1 earlier snapshot\n");
}

TEST(TauXml, ReadsFilesAsUsersSaveThem) {
  EXPECT_EQ(values_of(read_bytes(replaced(merged, "\n", "\r\n"))), merged_values);
  EXPECT_EQ(values_of(read_bytes("\xEF\xBB\xBF<?xml version=\"1.0\"?>\n" + merged)), merged_values);
  EXPECT_EQ(read_bytes(replaced(merged, "<value>b", "<value>\x1b\xE9\xC3\xA9")).threads[1].host,
            " \uFFFD\u00E9");
  const Scratch scratch;
  scratch.write("tauprofile.xml.gz", gzipped(merged));
  EXPECT_EQ(values_of(read(scratch.folder())), merged_values);
}

TEST(TauXml, RefusesEntitiesAndDamage) {
  const std::string entities = R"(<!DOCTYPE profile_xml [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>)";
  EXPECT_THAT(refusal_of_bytes(entities + merged), HasSubstr("entities are not expanded"));
  EXPECT_THAT(refusal_of_bytes(merged + entities), HasSubstr("damaged"));
  EXPECT_THAT(refusal_of_bytes(replaced(merged, "1 2 0 20", "7 2 0 20")),
              HasSubstr("line 16: event 7 is not defined"));
  EXPECT_THAT(refusal_of_bytes(replaced(merged, "20 20 2 2", "20 20 2")), HasSubstr("expected 7 numbers"));
  EXPECT_THAT(refusal_of_bytes(replaced(merged, "node=\"0\"", "node=\"1\"")), HasSubstr("defined twice"));
}

TEST(TauXml, NoTruncationChangesAValueUnremarked) {
  const Scratch scratch;
  const std::string path = scratch.write("tauprofile.xml", merged);
  for (std::size_t size = merged.size(); size-- > 0;) {
    std::filesystem::resize_file(path, size);
    if (refusal(path) != "accepted") continue;
    const Trial trial = read(path);
    if (values_of(trial) != merged_values) {
      EXPECT_THAT(notes_of(trial.notes), HasSubstr("rank 0 is missing")) << size;
    }
  }
}

}  // namespace
}  // namespace perfvault::tau::testing
