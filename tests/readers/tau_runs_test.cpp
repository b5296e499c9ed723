// TAU's folders as real runs leave them.
#include "engine/event_names.hpp"
#include "importers/tau/names.hpp"
#include "tests/readers/inputs.hpp"

namespace perfvault::testing {
namespace {

constexpr std::int64_t noon_us = 1'709'294'400'000'000;  // 2024-03-01T12:00:00Z
std::string after_noon(std::int64_t seconds) { return std::to_string(noon_us + 1'000'000 * seconds); }

TEST(TauRuns, MetadataComesFromWhicheverFolderHasIt) {
  const Imports vault;
  vault.write("run/MULTI__PAPI_TOT_CYC/profile.0.0.0",
              tau_file({{"main", 20}}, {{"pid", "7"}}, "PAPI_TOT_CYC"));
  vault.write(
      "run/MULTI__TIME/profile.0.0.0",
      tau_file({{"main", 10}}, {{"pid", "7"}, {"Hostname", "n1"}, {"Starting Timestamp", after_noon(0)}}));
  vault.import("run");
  EXPECT_EQ(vault.text("started_at", "trial"), "2024-03-01T12:00:00Z");
  EXPECT_EQ(vault.text("host", "thread"), "n1");
  EXPECT_EQ(vault.number("count(*)", "metadata", "and key = 'pid'"), 1);
}

TEST(TauRuns, TimeIsPreferredToAClockThatWrapped) {
  for (const double wrapped_s : {0.0, 4294.967296}) {
    const Imports vault;
    vault.write("run/MULTI__P_WALL_CLOCK_TIME/profile.0.0.0",
                tau_file({{"main", 10.01 + wrapped_s}}, {}, "P_WALL_CLOCK_TIME"));
    vault.write("run/MULTI__TIME/profile.0.0.0", tau_file({{"main", 10}}));
    vault.import("run");
    EXPECT_EQ(vault.number("runtime_s", "trial"), 10);
    EXPECT_EQ(vault.warnings().find("wall clocks disagree") != std::string::npos, wrapped_s > 0);
  }
}

TEST(TauRuns, ALoneClockIsCheckedAgainstTheTimestamps) {
  const Imports vault;
  vault.write(
      "run/profile.0.0.0",
      tau_file({{"main", 4305}},
               {{"Starting Timestamp", after_noon(0)}, {"Ending Timestamp", after_noon(10)}}, "PAPI_TIME"));
  vault.import("run");
  EXPECT_THAT(vault.warnings(), AllOf(HasSubstr("4305 s by PAPI_TIME"), HasSubstr("10 s apart")));
}

TEST(TauRuns, ThreadsOfAnotherRunAreNamed) {
  for (const std::int64_t end_s : {9, -86'400, 86'400}) {
    const Imports vault;
    vault.write("run/profile.0.0.0", tau_file({{"main", 10}}, {{"Starting Timestamp", after_noon(0)},
                                                               {"Ending Timestamp", after_noon(10)}}));
    vault.write("run/profile.0.0.1", tau_file({{"solve", 9}}, {{"Ending Timestamp", after_noon(10)}}));
    for (const char* name : {"run/profile.0.0.2", "run/profile.0.0.3"})
      vault.write(name, tau_file({{"solve", 8}}, {{"Ending Timestamp", after_noon(end_s)}}));
    vault.import("run");
    if (end_s == 9) {
      EXPECT_EQ(vault.warnings(), "");
    } else {
      EXPECT_THAT(vault.warnings(), AllOf(HasSubstr("threads 2-3 of rank 0"), HasSubstr("profile.0.0.2")));
    }
  }
}

TEST(TauRuns, AMissingMainThreadIsNamedAndAGpuThreadKeepsItsMetadata) {
  const Imports vault;
  vault.write("run/profile.0.0.1", tau_file({{"kernel", 1}}, {{"CUDA Stream", "7"}}));
  vault.write("run/profile.0.0.2", tau_file({{"solve", 4}}));
  vault.import("run");
  EXPECT_THAT(vault.warnings(),
              AllOf(HasSubstr("main thread"), HasSubstr("profile.0.0.0"), Not(HasSubstr("gaps"))));
  EXPECT_EQ(vault.text("group_concat(kind)", "thread"), "gpu,cpu");
}

TEST(TauRuns, TheEndOfALongerProfileIsSkippedFromAnyByteOn) {
  const std::string events =
      "1 userevents\n# eventname numevents max min mean sumsqr\n\"steps\" 2 3 1 2 10\n";
  const std::string older = "\"old\" 1 0 7 7 0 GROUP=\"TAU_USER\"\n0 aggregates\n";
  for (const std::string& own_events : {std::string(), events}) {
    for (const std::size_t start : {0U, 3U, 9U, 30U, 38U}) {
      const Imports vault;
      vault.write("run/profile.0.0.0", tau_file({{"main", 10}}) + own_events + older.substr(start));
      vault.import("run");
      EXPECT_THAT(vault.regions(), ElementsAre("main 10"));
      EXPECT_THAT(vault.warnings(), HasSubstr("profile.0.0.0: skipped the end of a longer profile"));
    }
  }
  const Imports vault;
  const std::string whole = tau_file({{"main", 10}});
  for (const std::string& text :
       {whole + whole, whole + "see you\n", whole + events.substr(0, 6), whole.substr(0, whole.size() - 25)})
    EXPECT_EQ(vault.run({"import", vault.write("run/profile.0.0.0", text)}).status, 1) << text;
}

TEST(TauRuns, ATimerThatOneRankThrottledIsOneRegion) {
  const std::string critical = "critical (critical begin/end)";
  const std::string located = critical + " [OpenMP location: file:m.c <20, 28>]";
  const Imports vault;
  vault.write("run/profile.0.0.0", tau_file({{"flux()", 3}, {located, 1}}));
  vault.write("run/profile.1.0.0", tau_file({{"flux() [THROTTLED]", 4}, {critical + " [THROTTLED]", 1}}));
  vault.import("run");
  EXPECT_THAT(vault.regions(), ElementsAre(located + " 2", "flux() 7"));
  EXPECT_THAT(vault.warnings(), AllOf(HasSubstr("throttled flux, " + critical), HasSubstr("TAU_THROTTLE=0")));

  // The rank has the located timer too, so the throttled one is another.
  vault.write("other/profile.0.0.0", tau_file({{located, 1}, {critical + " [THROTTLED]", 2}}));
  vault.import("other");
  EXPECT_THAT(vault.regions(), ElementsAre(located + " 1", critical + " [THROTTLED] 2"));
}

TEST(TauRuns, AThrottledTimerKeepsItsCallers) {
  const Imports vault;
  vault.write("run/profile.0.0.0", tau_file({{"main", 6, 10}, {"main => flux", 4}, {"flux [THROTTLED]", 4}}));
  vault.import("run");
  const std::vector<Row> tree = rows(vault, {"tree", "@1"});
  ASSERT_EQ(tree.size(), 2U);
  EXPECT_EQ(tree[1].text("event"), "flux [THROTTLED]");
  EXPECT_EQ(tree[1].number("depth"), 1);
  EXPECT_THAT(vault.warnings(), HasSubstr("throttled flux,"));
}

TEST(TauRuns, AThrottledConstructMatchesTheOnlyOneThatItCanBe) {
  const auto timer = [](const std::string& type) {
    return tau::describe_timer("for (loop body) " + type, EventKind::region);
  };
  const Event a = timer("[OpenMP location: file:a.c <1, 2>]");
  const Event b = timer("[OpenMP location: file:b.c <1, 2>]");
  const Event throttled = timer("[THROTTLED]");
  using Regions = std::vector<const Event*>;
  const auto matches = [&](const Regions& first, const Regions& second) {
    MatchKeys keys;
    for (const Regions& regions : {first, second}) keys.add_trial(regions, std::identity());
    return std::string(keys.of(a) == keys.of(throttled) ? "a" : "") +
           (keys.of(b) == keys.of(throttled) ? "b" : "");
  };
  EXPECT_EQ(matches({&a}, {&throttled}), "a");
  EXPECT_EQ(matches({&throttled}, {&a}), "a");
  EXPECT_EQ(matches({&a, &b}, {&a, &throttled}), "b");
  EXPECT_EQ(matches({&a, &throttled}, {&a, &b}), "b");
  EXPECT_EQ(matches({&a, &b}, {&throttled}), "");
  EXPECT_EQ(matches({&throttled}, {&a, &b}), "");
}

TEST(TauRuns, ASummaryGivesItsSums) {
  const auto statistic = [](std::string_view name, int scale) {
    return fmt::format(
        "<profile_xml><derivedentity id=\"{0}\"/><derivedprofile derivedentity=\"{0}\">"
        "<derivedinterval_data metrics=\"0 \">\n0 {1} {1} {1}000000 {2}000000\n1 {1} 0 {3}000000 {3}000000\n"
        "</derivedinterval_data><derivedatomic_data>\n</derivedatomic_data></derivedprofile></profile_xml>\n",
        name, scale, 4 * scale, 3 * scale);
  };
  const std::string head =
      "<profile_xml><definitions thread=\"*\"><metric id=\"0\"><name>TIME</name></metric><event "
      "id=\"0\"><name>main"
      "</name></event><event id=\"1\"><name>solve</name></event></definitions>"
      "<thread id=\"0.0.0.1\" node=\"0\" context=\"0\" thread=\"0\"/></profile_xml>\n";
  const Imports vault;
  vault.write("tauprofile.xml", head + statistic("total", 4) + statistic("mean_all", 1));
  vault.import("tauprofile.xml");
  EXPECT_THAT(vault.regions(), ElementsAre("main 4", "solve 12"));
  EXPECT_EQ(vault.number("max(calls)", "profile"), 4);
  EXPECT_TRUE(vault.select("runtime_s", "trial").at(0).is_null("runtime_s"));
  EXPECT_THAT(vault.run({"import", vault.write("cut.xml", head)}).err, HasSubstr("cut off"));
}

TEST(TauRuns, DumpsAreATrialUnlessTheRunFinished) {
  const Imports vault;
  vault.write("run/dump.0.0.0", tau_file({{"solve", 10}}));
  vault.write("run/dump.1.0.0", tau_file({{"solve", 5}}));
  vault.import("run/dump.1.0.0");
  EXPECT_THAT(vault.regions(), ElementsAre("solve 15"));
  EXPECT_THAT(vault.warnings(), HasSubstr("last dump"));

  vault.write("run/profile.0.0.0", tau_file({{"solve", 20}}));
  vault.import("run");
  EXPECT_THAT(vault.regions(), ElementsAre("solve 20"));

  vault.write("dated/dump__Thu-Feb-29-23:59:00-2024__.0.0.0", tau_file({{"solve", 1}}));
  vault.write("dated/dump__Fri-Mar-1-00:01:00-2024__.0.0.0", tau_file({{"solve", 121}}));
  vault.import("dated");
  EXPECT_THAT(vault.regions(), ElementsAre("solve 121"));
}

}  // namespace
}  // namespace perfvault::testing
