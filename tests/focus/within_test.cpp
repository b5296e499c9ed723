// --within, --from and --to, as a user gives them.
#include "tests/focus/stacks.hpp"
#include "tests/support/gromacs.hpp"
#include "tests/support/paje_samples.hpp"

namespace perfvault::testing {
namespace {

/// Start-up, with a wait of its own, and then a solver that works and waits.
StackSeconds solver_rank(double startup, double work, double wait) {
  return {{{"main"}, 1},
          {{"main", "setup"}, startup},
          {{"main", "setup", "MPI_Barrier()"}, 3},
          {{"main", "solve"}, 0},
          {{"main", "solve", "kernel"}, work},
          {{"main", "solve", "MPI_Barrier()"}, wait}};
}

TEST(Within, LeavesTheStartUpOutOfScalingAndSql) {
  const Vault vault;
  import_ranks(vault, "one", {solver_rank(20, 16, 0)}, 2);
  import_ranks(vault, "two", {solver_rank(20, 10, 0), solver_rank(20, 6, 4)}, 2);
  const Row two = rows(vault, {"scaling", "app/runs", "--within", "solve"}).at(1);
  EXPECT_NEAR(two.number("runtime_s"), 10, 1e-9);
  EXPECT_NEAR(two.number("speedup"), 1.6, 1e-9);
  EXPECT_NEAR(two.number("parallel_efficiency"), 0.8, 1e-9);
  EXPECT_THAT(listed(query(vault, "select * from top('@2') where arg_within = 'solve'"), "exclusive"),
              ElementsAre("kernel 16", "MPI_Barrier 4", "solve 0"));
  EXPECT_THAT(vault.output({"diagnose", "app/runs", "--within", "solve"}),
              AllOf(HasSubstr("--within solve"), Not(HasSubstr("setup"))));
}

TEST(Within, AGateSeesTheRegionAlone) {
  const Vault vault;
  import_ranks(vault, "before", {solver_rank(100, 10, 0)}, 2);
  import_ranks(vault, "after", {solver_rank(90, 15, 0)}, 2);
  EXPECT_EQ(vault.run({"compare", "@1", "@2", "--fail-above", "5"}).status, 0);
  EXPECT_EQ(vault.run({"compare", "@1", "@2", "--fail-above", "5", "--within", "solve"}).status, 3);
  EXPECT_NEAR(rows(vault, {"history", "app/runs", "--within", "solve"}).at(1).number("value"), 15, 1e-9);

  import_ranks(vault, "without", {{{{"main"}, 7}}}, 2);
  const Outcome lacking = vault.run({"compare", "@1", "@3", "--fail-above", "5", "--within", "solve"});
  EXPECT_EQ(lacking.status, 1);
  EXPECT_THAT(lacking.err, HasSubstr("(@3), there is no region 'solve'"));
  EXPECT_THAT(vault.run({"history", "app/runs", "--within", "solve"}).err, HasSubstr("Left out"));
}

TEST(Within, AFlatProfileGivesTotalsAndBoundsAndNoEfficiency) {
  const Vault vault;
  import_ranks(vault, "one", {solver_rank(2, 16, 0)}, 1);
  import_ranks(vault, "two", {solver_rank(2, 10, 0), solver_rank(2, 6, 4)}, 1);
  const Row two = rows(vault, {"scaling", "app/runs", "--within", "solve"}).at(1);
  EXPECT_NEAR(two.number("speedup"), 1.6, 1e-9);
  EXPECT_TRUE(two.is_null("parallel_efficiency"));
  const Outcome imbalance = vault.run({"imbalance", "@2", "--within", "solve"});
  EXPECT_EQ(imbalance.status, 1);
  EXPECT_THAT(imbalance.err, HasSubstr("no call paths"));
  // Each rank has 6 s outside, and 13 s and 9 s of work in all: at least 7 + 3, and at most 10 + 9, of 20.
  const Outcome top = vault.run({"top", "@2", "--within", "solve"});
  EXPECT_THAT(top.out, HasSubstr("<called by solve>"));
  EXPECT_THAT(top.err, AllOf(HasSubstr("between 50% and 95%"), HasSubstr("at least 20% is kernel")));
  // Nothing ran outside main, so there all is known.
  EXPECT_EQ(listed(rows(vault, {"top", "@2", "--within", "main"}), "exclusive"),
            listed(rows(vault, {"top", "@2"}), "exclusive"));
}

TEST(Within, SaysHowMuchShortChainsLeaveToAnEstimate) {
  const Vault vault;
  import_ranks(vault, "run",
               {{{{"main"}, 10},
                 {{"main", "a"}, 20},
                 {{"main", "a", "x"}, 10},
                 {{"main", "a", "x", "y"}, 30},
                 {{"main", "b"}, 10},
                 {{"main", "b", "x"}, 10},
                 {{"main", "b", "x", "y"}, 10}}},
               2);
  EXPECT_THAT(listed(rows(vault, {"top", "@1", "--within", "a"}), "exclusive"),
              ElementsAre("y 30", "a 20", "x 10"));
  EXPECT_THAT(vault.run({"top", "@1", "--within", "a"}).err,
              HasSubstr("50% of it is divided among the callees by estimate"));
  EXPECT_THAT(listed(rows(vault, {"tree", "@1", "--within", "x"}), "inclusive"), ElementsAre("x 60", "y 40"));
  EXPECT_THAT(listed(rows(vault, {"tree", "@1", "--within", "b => x"}), "inclusive"),
              ElementsAre("x 20", "y 10"));
}

/// Rank 0: f (1 s), g in it (1 s), f in that (2 s), g (1 s), f (1 s), a barrier (4 s). Rank 1 waits
/// throughout.
void import_recursion(const Vault& vault) {
  vault.output(
      {"import",
       vault.write(
           "run.trace",
           paje_definitions() +
               "1 T 0 Thread\n3 S T State\n7 0 a T 0 rank-0\n7 0 b T 0 rank-1\n11 0 b S MPI_Barrier\n"
               "11 0 a S f\n11 1 a S g\n11 2 a S f\n12 4 a S\n12 5 a S\n12 6 a S\n11 6 a S MPI_Barrier\n"
               "8 10 a T\n8 10 b T\n")});
}

TEST(Within, ARecursionThatCrossesItsEdgeCountsFromThere) {
  const Vault vault;
  import_recursion(vault);
  EXPECT_THAT(listed(rows(vault, {"tree", "@1", "--within", "g", "--callers", "f"}), "inclusive"),
              ElementsAre("f 2", "g 2"));
  EXPECT_EQ(rows(vault, {"threads", "@1", "f", "--within", "g"}).at(0).number("inclusive"), 2);
  const Row lane = rows(vault, {"timeline", "@1", "--within", "g"}).at(0);
  EXPECT_EQ(lane.number("working_s"), 4);
  EXPECT_EQ(lane.number("outside_s"), 6);
}

TEST(Window, LimitsAnAnalysisOfTheProfile) {
  const Vault vault;
  import_recursion(vault);
  EXPECT_THAT(listed(rows(vault, {"top", "@1", "--from", "3", "--to", "7500ms"}), "exclusive"),
              ElementsAre("MPI_Barrier 6", "f 2", "g 1"));
  const Row point = rows(vault, {"scaling", "@1", "--from", "2", "--to", "7"}).at(0);
  EXPECT_EQ(point.number("runtime_s"), 5);
  EXPECT_NEAR(point.number("parallel_efficiency"), 0.4, 1e-9);
}

TEST(Window, NamesWhatItCannotDo) {
  const Vault vault;
  import_recursion(vault);
  import_ranks(vault, "profile", {solver_rank(1, 1, 1)}, 2);
  EXPECT_THAT(vault.run({"top", "@1", "--from", "11"}).err, HasSubstr("ends at 10 s"));
  EXPECT_THAT(vault.run({"top", "@2", "--to", "1"}).err, HasSubstr("has no trace"));
  EXPECT_THAT(vault.run({"top", "@1", "--to", "1", "--metric", "ipc"}).err, HasSubstr("no other metric"));
  EXPECT_THAT(vault.run({"top", "@1", "--from", "8", "--within", "g"}).err,
              HasSubstr("no time within g from 8 s"));
  EXPECT_EQ(vault.run({"top", "@1", "--from", "3", "--to", "2"}).status, 2);
}

TEST(WithinCorpus, GromacsScalesByItsLongestTimeInDoMd) {
  SKIP_WITHOUT_CORPUS();
  const Vault vault;
  import_gromacs(vault);
  const auto longest =
      query(vault, "select inclusive_max from profile where event like '% do_md(%' order by trial_id");
  const auto points = rows(vault, {"scaling", "gromacs/strong", "--within", "do_md"});
  ASSERT_EQ(points.size(), 8);
  ASSERT_EQ(longest.size(), 8);
  for (std::size_t at = 0; at < points.size(); ++at) {
    const double seconds = longest[at].number("inclusive_max");
    EXPECT_NEAR(points[at].number("runtime_s"), seconds, 1e-6 * seconds);
    EXPECT_NEAR(points[at].number("speedup"), longest[0].number("inclusive_max") / seconds, 1e-4);
    EXPECT_TRUE(points[at].is_null("load_balance"));
  }
}

TEST(WithinCorpus, Papi6HasTotalsThoughNoExclusiveValues) {
  SKIP_WITHOUT_CORPUS();
  const Imports vault;
  vault.import(corpus_path("papi/openmp-6.0"));
  const double longest =
      vault.number("inclusive_max", "profile", "and event = 'step' and metric = 'real_time_nsec'");
  EXPECT_NEAR(rows(vault, {"history", "@1", "--within", "step"}).at(0).number("value"), longest, 1e-9);
}

}  // namespace
}  // namespace perfvault::testing
