#include <filesystem>

#include "schema/base/text.hpp"
#include "tests/formats/reading.hpp"
#include "tests/formats/simulated_inputs.hpp"
#include "tests/support/flat_trials.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

using Costs = std::map<std::string, Cost>;

double trials_stored(const Vault& vault) {
  return query(vault, "SELECT count(*) AS n FROM trial").at(0).number("n");
}

TEST(TableRuns, RowsOfRanksAndRegionsGatherByTheirTags) {
  const NamedRuns found = runs_in(
      "size,Rank,host,timer,calls,seconds,date\n"
      "64,1,b,solve,10,3,2026-03-15\n64,0,a,solve,10,1,2026-03-15\n128,0,a,solve,20,8,2026-03-16\n"
      "64,0,a,halo,5,2,2026-03-15\n128,2,a,solve,20,NA,2026-03-16\n");
  ASSERT_EQ(found.runs.size(), 2);
  const Trial& small = found.runs[0].trial;
  EXPECT_EQ(found.runs[0].tags, (Tags{{"size", "64"}}));
  EXPECT_EQ(costs_of(small, 0, 0), (Costs{{"solve", {1, 1}}, {"halo", {2, 2}}}));
  EXPECT_EQ(costs_of(small, 0, 1), (Costs{{"solve", {3, 3}}}));
  EXPECT_EQ(small.threads.at(1).host, "b");
  EXPECT_EQ(small.calls.begin()->second.exclusive, (std::vector<double>{10, 10}));
  EXPECT_EQ(small.started_us, 1'773'532'800'000'000);
  EXPECT_EQ(notes_of(small), "");
  EXPECT_THAT(notes_of(found.runs[1].trial), HasSubstr("warning: Rank 1 is missing"));
  EXPECT_THAT(notes_of(found.runs[1].trial),
              HasSubstr("warning: The table lacks 1 time of this run, the first in line 6"));
}

TEST(TableRuns, ATimerWithinAnotherCountsOnce) {
  EXPECT_EQ(costs_of(trial_in("region,time\nTotal,10\nsolve,6\nsolve/halo,2\nI/O,3\n")),
            (Costs{{"Total", {1, 10}}, {"solve", {4, 6}}, {"solve/halo", {2, 2}}, {"I/O", {3, 3}}}));
  const std::string nested = "region,time\nsolve,8\nhalo,5\ntotal,10\n";
  EXPECT_THAT(refusal_of(nested),
              HasSubstr("line 4: 'total' took 10 s, but the regions within it add up to 13 s"));
  EXPECT_EQ(costs_of(trial_in(nested, {.table = {.outer_regions = {{"halo", "solve"}}}})),
            (Costs{{"total", {2, 10}}, {"solve", {3, 8}}, {"halo", {5, 5}}}));
  EXPECT_THAT(refusal_of(nested, {.table = {.outer_regions = {{"total", "solve"}}}}),
              HasSubstr("within itself"));
  EXPECT_EQ(costs_of(trial_in("region,time\nmain,5\nf,4\n", {.table = {.total_region = "main"}}))["main"],
            (Cost{1, 5}));
  EXPECT_EQ(costs_of(trial_in("region,exclusive,inclusive\ntotal,1,5\nf,4,4\n"))["total"], (Cost{1, 5}));
}

TEST(TableRuns, SeveralTimeColumnsAreRegions) {
  const Trial trial = trial_in(
      "n,setup_ms,solve (s),total,bytes sent\n4,500,2,3,1024\n",
      {.table = {.time_columns = {"setup", "Solve (s)", "total"}, .metric_columns = {"bytes sent"}}});
  EXPECT_EQ(costs_of(trial), (Costs{{"setup", {0.5, 0.5}}, {"solve", {2, 2}}, {"total", {0.5, 3}}}));
  EXPECT_EQ(trial.metrics.at(0).total_max, 3);
  EXPECT_EQ(costs_of(trial, 1), (Costs{{"total", {1024, 1024}}}));
  EXPECT_EQ(trial.metrics.at(1).metric.unit, "B");
}

TEST(TableRuns, AMeasurementDoesNotTakeARunApart) {
  const std::string text = "job,rank,time,cells\n7,0,1,100\n7,1,2,200\n";
  EXPECT_THAT(refusal_of(text), HasSubstr("the rows that agree in 'cells' have no rank or region in common"));
  const NamedRuns named = runs_in(text, {.table = {.run_columns = {"job"}}});
  ASSERT_EQ(named.runs.size(), 1);
  EXPECT_EQ(named.runs[0].name, "7");
  EXPECT_THAT(join(named.notes, "\n"), HasSubstr("left out 'cells'"));
  EXPECT_EQ(runs_in(with_each(text, "job", "run")).runs.size(), 1);
  EXPECT_EQ(total_of(costs_of(trial_in(text, {.table = {.metric_columns = {"cells"}}}), 1)), 300);
  EXPECT_EQ(runs_in(text, {.table = {.tag_columns = {"rank"}}}).runs.size(), 2);
}

TEST(TableRuns, RepeatedRowsAreAddedOnlyOnRequest) {
  const std::string text = "job,step,region,time\n7,1,f,1\n7,2,f,2\n";
  EXPECT_THAT(refusal_of(text, {.table = {.run_columns = {"job"}}}),
              HasSubstr("line 3: it has the run, rank and region of line 2; they differ in 'step'"));
  EXPECT_EQ(costs_of(trial_in(text, {.table = {.summed_columns = {"step"}}})), (Costs{{"f", {3, 3}}}));
}

TEST(TableRuns, CountingFromOneMissesNoRank) {
  const Trial trial = trial_in("rank,thread,time\n1,1,1\n1,2,1\n2,1,1\n");
  EXPECT_EQ(notes_of(trial), "");
  EXPECT_EQ(trial.threads.at(0).thread, 0);
}

TEST(TableImport, RunTimesGiveASpeedupButNoParallelEfficiency) {
  const Vault vault;
  vault.output({"import", "--app", "a", "--time-column", "t", "--time-unit", "ms",
                vault.write("times.csv", "ranks,t\n1,8000\n4,2500\n8,\n")});
  const std::vector<Row> points = rows(vault, {"scaling", "a", "--processors-from", "ranks"});
  ASSERT_EQ(points.size(), 2);
  EXPECT_EQ(points[1].text("trial"), "times-2");
  EXPECT_DOUBLE_EQ(points[1].number("speedup"), 3.2);
  for (const char* key : {"load_balance", "communication_efficiency", "parallel_efficiency"})
    EXPECT_TRUE(points[1].is_null(key)) << key;
}

TEST(TableImport, ATableThatGrewAddsOnlyItsNewRuns) {
  const Vault vault;
  vault.output({"import", vault.write("times.csv", "n,time\n1,5\n1,5\n2,3\n")});
  EXPECT_EQ(trials_stored(vault), 3);
  vault.output({"import", vault.write("renamed.txt", "time;n\n3;2\n5,0;1\n5;1\n5;1\n")});
  EXPECT_EQ(trials_stored(vault), 4);
}

TEST(TableImport, OneBadRowStoresNoRun) {
  const Vault vault;
  const Outcome outcome =
      vault.run({"import", vault.write("times.csv", simulated_timer_table(300, 1, 1) + "x,gcc,0,f,1,?\n")});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("times.csv: line 302"));
  EXPECT_FALSE(std::filesystem::exists(vault.store()));
}

TEST(TableImport, ATableBesideOtherRunsIsReadOnlyOnRequest) {
  const Vault vault;
  vault.write("runs/times.csv.gz", gzipped("n,time\n1,5\n2,3\n"));
  vault.output({"import", "--app", "alone", vault.path("runs")});
  EXPECT_EQ(trials_stored(vault), 2);
  vault.write("runs/perf.txt", simulated_perf_text(1));
  EXPECT_THAT(vault.run({"import", "--app", "beside", vault.path("runs")}).err, HasSubstr("skipped 1 file"));
  EXPECT_EQ(trials_stored(vault), 3);
  vault.output({"import", "--app", "asked", "--time-column", "time", vault.path("runs")});
  EXPECT_EQ(trials_stored(vault), 6);
}

TEST(TableImport, AnExportImportsToTheSameValues) {
  const Vault vault, again;
  Trial trial =
      flat_trial({{"=f(a, \"b\"); c", {0.1, 1.0 / 3}}, {"MPI_Wait()", {2e-9, 0}}, {"this => that", {1, 1}}});
  add_count(trial, "PAPI_TOT_INS", {{"MPI_Wait()", {9007199254740991, 0}}});
  store_trial(vault, std::move(trial), "a/e/-first");
  vault.output({"import", "--app", "a", "--experiment", "e", vault.write("t.csv", "time\n1.5\n")});
  vault.output({"export", "a", "-o", vault.path("all.csv")});
  again.output({"import", "--app", "a", vault.path("all.csv")});
  EXPECT_EQ(again.output({"export", "a", "-o", "-", "--format", "csv"}), read_file(vault.path("all.csv")));
  const std::vector<Row> trials = query(again, "SELECT name, ranks, runtime_s FROM trial ORDER BY id");
  EXPECT_EQ(trials.at(0).text("name"), "-first");
  EXPECT_EQ(trials.at(0).number("ranks"), 2);
  EXPECT_DOUBLE_EQ(trials.at(0).number("runtime_s"), 4.0 / 3);
  EXPECT_EQ(trials.at(1).number("runtime_s"), 1.5);
}

TEST(TableImport, AnExportOfPathsGivesTheTreeAndItsRegions) {
  const std::string headings =
      "trial_id,trial,thread,rank,thread_number,event,metric,unit,calls,exclusive,inclusive\n";
  const auto row = [](std::string_view path, int exclusive, int inclusive) {
    return fmt::format("1,t,rank 0,0,0,{},TIME,s,,{},{}\n", path, exclusive, inclusive);
  };
  const Trial trial = trial_in(headings + row("main", 1, 7) + row("main => loop at a.c:3", 2, 6) +
                               row("main => loop at a.c:3 => f", 4, 4));
  EXPECT_EQ(costs_of(trial), (Costs{{"main", {3, 7}}, {"f", {4, 4}}}));
  EXPECT_THAT(refusal_of(headings + row("main => f", 1, 3) + row("f => g", 2, 2)),
              HasSubstr("do not form a whole tree"));
  EXPECT_THAT(refusal_of(headings + row("f", 1, 1) + row("f", 1, 1)),
              HasSubstr("line 3: 'f' under 'event' is there twice"));
}

TEST(TableImport, AnExportOfRegionsWarnsOfWhatMpiCalled) {
  const auto notes_with = [](int in_library) {
    return trial_in(
               fmt::format(
                   "trial_id,trial,thread,rank,thread_number,event,metric,unit,calls,exclusive,inclusive\n"
                   "1,t,rank 0,0,0,main,TIME,s,,4,{0}\n1,t,rank 0,0,0,MPI_Recv,TIME,s,,1,{1}\n1,t,rank "
                   "0,0,0,progress,TIME,s,,{2},{2}\n",
                   5 + in_library, 1 + in_library, in_library))
        .notes;
  };
  const auto warning =
      ::testing::Field(&Note::message, HasSubstr("the parallel efficiency can be far too high"));
  EXPECT_THAT(notes_with(5), ::testing::Contains(warning));
  EXPECT_THAT(notes_with(0), ::testing::Not(::testing::Contains(warning)));
}

TEST(TableImport, CubesExtremesDoNotSpoilAnExportedTree) {
  const Trial trial = trial_in(
      "trial_id,trial,thread,rank,thread_number,event,metric,unit,calls,exclusive,inclusive\n"
      "1,t,rank 0,0,0,main,time,s,1,1,3\n1,t,rank 0,0,0,main => f,time,s,2,2,2\n"
      "1,t,rank 0,0,0,main,max_time,s,1,3,3\n1,t,rank 0,0,0,main => f,max_time,s,2,1.5,1.5\n");
  EXPECT_EQ(costs_of(trial), (Costs{{"main", {1, 3}}, {"f", {2, 2}}}));
  EXPECT_FALSE(trial.metrics.at(1).metric.additive);
}

}  // namespace
}  // namespace perfvault::testing
