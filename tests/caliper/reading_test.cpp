#include <regex>

#include "tests/formats/reading.hpp"

#include <fmt/core.h>
#include <rapidcheck.h>

#include <cmath>

#include "schema/base/text.hpp"
#include "tests/support/caliper_files.hpp"

namespace perfvault::testing {
namespace {

std::map<std::string, Cost> path_costs(const Trial& trial, std::optional<ThreadIndex> thread = {},
                                       std::size_t metric = 0) {
  return costs_of(trial, metric, thread, EventKind::path);
}

std::optional<RankSpread> spread_at(const Trial& trial, std::string_view name, EventKind kind) {
  for (const auto& [event, spread] : trial.metrics.at(0).spreads) {
    if (trial.events[event].kind != kind) continue;
    if ((kind == EventKind::path ? path_name(trial.events, event) : trial.events[event].name) == name)
      return spread;
  }
  return std::nullopt;
}

/// Node 20 is main, and node 21 its callee f. Attributes 30, 31, ... have these names.
std::string stream_with(const std::vector<std::string>& attributes, const std::string& records) {
  std::string text =
      "__rec=node,id=12,attr=10,data=268,parent=3\n__rec=node,id=13,attr=8,data=anything,parent=12\n"
      "__rec=node,id=20,attr=13,data=main\n__rec=node,id=21,attr=13,data=f,parent=20\n";
  for (std::size_t at = 0; at < attributes.size(); ++at)
    text += fmt::format("__rec=node,id={},attr=8,data={},parent=5\n", 30 + at, attributes[at]);
  return text + records + "__rec=globals\n";
}

TEST(CaliperSpot, KeepsExtremesAndInventsNoThreads) {
  CaliperRun run = uneven_run(4, 8, 4);
  run.push_back({{"MPI_Gather"}, {0.04, -1, -1, -1}});
  const Trial trial = trial_in(spot_file(run, {{"launchdate", "1700000000"}, {"Compiler Name", "a,b=c\\"}}));
  EXPECT_TRUE(trial.threads.empty());
  EXPECT_EQ(trial.ranks, 4);
  EXPECT_EQ(trial.started_us, 1'700'000'000'000'000);
  EXPECT_EQ(trial.metadata.at(0).value, "a,b=c\\");
  ASSERT_EQ(trial.metrics.size(), 1U);
  EXPECT_EQ(trial.metrics[0].total_max, 13.5);
  EXPECT_EQ(costs_of(trial).at("halo"), (Cost{2, 16}));
  EXPECT_EQ(costs_of(trial).at("MPI_Wait"), (Cost{15, 15}));

  const RankSpread solve = spread_at(trial, "solve", EventKind::region).value_or(RankSpread{});
  EXPECT_EQ(solve.exclusive.min, 8);
  EXPECT_EQ(solve.exclusive.mean, 9);
  EXPECT_EQ(solve.exclusive.max, 12);
  const RankSpread halo = spread_at(trial, "main => halo", EventKind::path).value_or(RankSpread{});
  EXPECT_EQ(halo.inclusive.max, 5);
  EXPECT_TRUE(std::isnan(halo.exclusive.max)) << "maxima cannot be subtracted";
  EXPECT_FALSE(spread_at(trial, "MPI_Wait", EventKind::region)) << "nor added";
  EXPECT_EQ(spread_at(trial, "MPI_Gather", EventKind::path).value_or(RankSpread{}).ranks, 1);
}

TEST(CaliperSpot, RunTimeIsABoundWhereNoRegionSpansTheRun) {
  const Trial trial = trial_in(spot_file({{{}, {1, 1}}, {{"read"}, {3, 1}}, {{"solve"}, {4, 8}}}));
  EXPECT_EQ(trial.metrics[0].total_max, 9);
  EXPECT_EQ(costs_of(trial).at("<outside regions>"), (Cost{2, 2}));
  EXPECT_THAT(notes_of(trial), HasSubstr("lower bound"));
}

TEST(CaliperSpot, TakesTheSumBehindTheMeanWhereItHasNoOther) {
  const std::string text = spot_file(uneven_run(4, 8, 4), {{"mpi.world.size", ""}});
  const Trial trial = trial_in(with_each(text, "data=sum#inclusive#sum#time.duration", "data=unrelated"));
  EXPECT_EQ(trial.ranks, 4);
  EXPECT_EQ(trial.metrics.at(0).total_max, 13.5);
  EXPECT_EQ(costs_of(trial).at("halo"), (Cost{2, 16}));
}

TEST(CaliperSpot, BridgesAMissingRecordAndClampsRounding) {
  const std::vector<std::string> inclusive{"sum#inclusive#sum#time.duration"};
  const std::string g = "__rec=node,id=22,attr=13,data=g,parent=21\n__rec=ctx,ref=22,attr=30,data=2.5\n";
  const auto with_main = [&](const char* seconds) {
    return trial_in(stream_with(inclusive, g + "__rec=ctx,ref=20,attr=30,data=" + seconds + "\n"));
  };
  EXPECT_EQ(costs_of(with_main("4")),
            (std::map<std::string, Cost>{{"main", {1.5, 4}}, {"f", {0, 2.5}}, {"g", {2.5, 2.5}}}));
  EXPECT_EQ(costs_of(with_main("2.499999")).at("main"), (Cost{0, 2.5}));
  EXPECT_THAT(notes_of(with_main("2.499999")), Not(HasSubstr("warning")));
  EXPECT_THAT(notes_of(with_main("1")), HasSubstr("less than the regions inside them, by 60%"));
}

TEST(CaliperReading, AllThreeLayoutsGiveTheValuesOfAnyRun) {
  EXPECT_TRUE(rc::check([] {
    const std::vector<std::string> names{"a", "b,c=d", "e\\n", "f\ng"};
    const auto ranks = *rc::gen::inRange<std::size_t>(1, 5);
    std::map<std::vector<std::string>, std::vector<double>> tree;
    for (int count = *rc::gen::inRange(1, 6); count > 0; --count) {
      std::vector<std::string> path;
      for (int depth = *rc::gen::inRange(1, 5); depth > 0; --depth) {
        path.push_back(*rc::gen::elementOf(names));
        tree[path].resize(ranks);
        for (double& seconds : tree[path]) seconds = *rc::gen::inRange(1, 1000) / 8.0;
      }
    }
    CaliperRun run;
    for (const auto& [path, seconds] : tree) run.push_back({path, seconds});
    const Trial cali = trial_in(cali_file(run)), json = trial_in(json_split_file(run));
    for (ThreadIndex rank = 0; rank < ranks; ++rank) {
      const auto costs = path_costs(cali, rank);
      RC_ASSERT(costs == path_costs(json, rank));
      for (const auto& [path, seconds] : tree)
        RC_ASSERT(costs.at(join(path, " => ")).exclusive == seconds[rank]);
    }
    RC_ASSERT(path_costs(trial_in(spot_file(run))) == path_costs(cali));
  }));
}

TEST(CaliperReading, TellsTheUnit) {
  const auto ticks = [](const std::string& name, const std::string& value,
                        const ImportOptions& options = {}) {
    return trial_in(stream_with({name}, "__rec=ctx,ref=20,attr=30,data=" + value + "\n"), options)
        .metrics.at(0)
        .metric.stored_per_unit;
  };
  EXPECT_EQ(ticks("sum#time.duration", "1.5e-05"), 1);
  EXPECT_EQ(ticks("sum#time.duration", "1500.000000"), 1e6);
  EXPECT_EQ(ticks("sum#time.duration", "1500", {.seconds_per_time_unit = 1}), 1);
  EXPECT_EQ(ticks("sum#time.duration.ns", "1500"), 1e9);
  EXPECT_EQ(ticks("scale#sum#time.duration.ns", "15"), 1);
}

TEST(CaliperReading, AddsRecordsAndKeepsOnlyCosts) {
  const std::string record = "__rec=ctx,ref=21,attr=30=31=32=33=34=35=36,data=0.25=3=12=7=100=9=0.2\n";
  const Trial trial =
      trial_in(stream_with({"sum#time.duration", "sum#region.count", "count", "aggregate.slot",
                            "sum#papi.PAPI_TOT_INS", "max#Reps", "max#time.duration"},
                           record + record));
  ASSERT_EQ(trial.metrics.size(), 2U);
  EXPECT_EQ(trial.threads.size(), 1U);
  EXPECT_EQ(costs_of(trial).at("main"), (Cost{0, 0.5}));
  EXPECT_EQ(trial.metrics[1].metric.name, "PAPI_TOT_INS");
  EXPECT_EQ(costs_of(trial, 1).at("f").exclusive, 200);
  for (const auto& [event, column] : trial.calls) {
    const bool is_callee = named(trial.events, event).name == "f";
    EXPECT_EQ((Cost{column.exclusive.at(0), column.inclusive.at(0)}), (is_callee ? Cost{6, 0} : Cost{0, 6}));
  }
  EXPECT_EQ(trial.calls.size(), 4U);
  EXPECT_THAT(notes_of(trial), HasSubstr("does not add up: Reps."));
}

TEST(CaliperReading, PutsAKernelUnderItsLaunch) {
  const Trial trial = trial_in(
      stream_with({"scale#sum#cupti.host.duration", "iscale#cupti.activity.duration", "cupti.kernel.name"},
                  "__rec=node,id=40,attr=32,data=axpy<a\\,b>\n__rec=ctx,ref=21,attr=30,data=1\n"
                  "__rec=ctx,ref=40=21,attr=31,data=3\n__rec=ctx,ref=40=20,attr=31,data=5\n"));
  EXPECT_EQ(trial.metrics.at(1).metric.clock, Clock::other);
  EXPECT_EQ(total_of(costs_of(trial)), 1);
  EXPECT_EQ(path_costs(trial, {}, 1).at("main => f => axpy<a,b>").exclusive, 3);
  EXPECT_EQ(path_costs(trial, {}, 1).at("main => axpy<a,b>").exclusive, 2);
}

TEST(CaliperReading, AddsUpAnEventTraceAndKeepsThreadsApart) {
  const Trial trial =
      trial_in(stream_with({"time.duration.ns", "omp.thread.id", "mpi.rank", "event.end#anything"},
                           "__rec=ctx,ref=20,attr=30,data=5\n__rec=ctx,ref=21,attr=30=31=32,data=7=1=3\n__"
                           "rec=ctx,ref=20,attr=30=32,data=6=3\n"));
  ASSERT_EQ(trial.threads.size(), 2U);
  EXPECT_EQ(trial.threads[1].name, "rank 3 thread 1");
  EXPECT_EQ(costs_of(trial, 0, 0).at("main"), (Cost{11, 11}));
  EXPECT_EQ(costs_of(trial, 0, 1).at("main"), (Cost{0, 7}));
  EXPECT_THAT(notes_of(trial), HasSubstr("added up to a profile"));
}

TEST(CaliperReading, RefusesDamageByItsPlace) {
  const auto refusal = [](const std::string& records) {
    return refusal_of(stream_with({"sum#time.duration", "mpi.rank"}, records));
  };
  EXPECT_THAT(refusal("__rec=node,id=40,attr=13,data=x,parent=40\n"),
              HasSubstr("line 7: node 40 is used before"));
  EXPECT_THAT(refusal("__rec=ctx,attr=20,data=1\n"), HasSubstr("node 20 is used as an attribute"));
  EXPECT_THAT(refusal("__rec=ctx,attr=30=31,data=1\n"), HasSubstr("2 attributes and 1 value"));
  EXPECT_THAT(refusal("__rec=ctx,attr=30,data=fast\n"), HasSubstr("'fast', which is not a number"));
  EXPECT_THAT(refusal("__rec=ctx,attr=30=31,data=1=1e12\n"), HasSubstr("mpi.rank is '1e12'"));
  EXPECT_THAT(refusal("__rec=node,id=21,attr=13,data=other\n"), HasSubstr("as when files are joined"));
  EXPECT_THAT(refusal(""), HasSubstr("CALI_CONFIG=spot"));
  EXPECT_EQ(
      refusal("__rec=node,id=9000000000000,attr=13,data=x\n__rec=ctx,ref=9000000000000,attr=30,data=1\n"),
      "it was accepted");

  const std::string json = json_split_file({{{"main", "f"}, {1.5}}});
  EXPECT_THAT(refusal_of(with_each(json, R"("parent":0)", R"("parent":1)")),
              HasSubstr("node 2: '1' is the index of no earlier node"));
  EXPECT_THAT(refusal_of(with_each(json, "[0,1.5,1]", "[0,1.5]")),
              HasSubstr("row 1: it is not a list of 3 cells"));
  EXPECT_THAT(refusal_of(with_each(json, "1.5", "1e999")), HasSubstr("too large"));
}

TEST(CaliperReading, ReadsFilesAsTheyAreSaved) {
  const CaliperRun run = uneven_run(2, 8, 4);
  for (const std::string& text : {spot_file(run), json_split_file(run)}) {
    for (const std::string& saved :
         {gzipped(text), with_each(text, "\n", "\r\n"), "\xEF\xBB\xBF\n" + text + "\n\n"})
      EXPECT_EQ(path_costs(trial_in(saved)), path_costs(trial_in(text)));
  }
  const std::string with_points =
      std::regex_replace(json_split_file(run), std::regex(R"(("parent": ?\d+))"), "$1.0");
  ASSERT_NE(with_points, json_split_file(run));
  EXPECT_EQ(path_costs(trial_in(with_points)), path_costs(trial_in(json_split_file(run))));
  EXPECT_EQ(trial_in(json_split_file(uneven_run(2000, 8, 4))).threads.size(), 2000U)
      << "the columns lie beyond the prefix";
}

TEST(CaliperReading, NoCutPassesForTheWholeFile) {
  const std::string stream = stream_with(
      {"sum#time.duration.ns"}, "__rec=ctx,ref=20,attr=30,data=25\n__rec=ctx,ref=21,attr=30,data=75\n");
  for (const std::string& text : {stream, json_split_file({{{"main"}, {1.5, 2}}, {{"main", "f"}, {3, 4}}})}) {
    const Scratch scratch;
    const auto whole = path_costs(trial_in(text));
    for (std::size_t size = 0; size < text.size(); ++size) {
      const std::string cut = scratch.write(std::to_string(size), text.substr(0, size));
      try {
        const Trial trial = read_source(recognise(cut), {});
        const std::string notes = notes_of(trial);
        EXPECT_THAT(notes, HasSubstr("cut off")) << size;
        if (notes.find("warning") == std::string::npos) {
          EXPECT_EQ(path_costs(trial), whole) << size;
        }
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), HasSubstr(cut));
      }
    }
  }
}

}  // namespace
}  // namespace perfvault::testing
