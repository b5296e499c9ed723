// From ranks' files to a trial, on figures that are written out here.
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cerrno>

#include "importers/sampled/rank_file.hpp"
#include "recorder/launchers.hpp"
#include "recorder/sampler/perf_events.hpp"
#include "schema/base/error.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

/// 4 s of a main thread, and a thread of the MPI library that sleeps throughout.
sampled::RankFile rank_with(std::int64_t rank, double work_s) {
  return {.rank = rank,
          .ranks = 2,
          .frequency = 199,
          .wall_ns = 4e9,
          .user_ns = 3e9,
          .peak_bytes = 1e6 * static_cast<double>(rank + 1),
          .samples = {.functions = {{"main", "/bin/app"},
                                    {"_Z5relaxi", "/bin/app"},
                                    {"MPI_Wait", "/lib/libmpi.so.40"},
                                    {"<blocked>"},
                                    {"", "/lib/libopen-pal.so.40"}},
                      .nodes = {{-1, 0}, {0, 1}, {0, 2}, {2, 3}, {-1, 4}, {4, 3}},
                      .threads = {{.cpu_ns = {{1, work_s * 1e9}, {2, (3 - work_s) * 1e9}},
                                   .blocked_ns = {{3, 0.5e9}},
                                   .preempted_ns = 0.25e9},
                                  {.cpu_ns = {{4, 1e6}}, .blocked_ns = {{5, 3.9e9}}}},
                      .taken = 597}};
}

Outcome import_ranks(const Vault& vault, const std::vector<sampled::RankFile>& files) {
  int number = 0;
  for (const sampled::RankFile& file : files)
    vault.write("run/rank-" + std::to_string(number++) + ".samples.json", sampled::rank_file_text(file));
  return vault.run({"import", "run"});
}

TEST(RankFiles, GiveTheEfficienciesOfTheMainThreads) {
  const Vault vault;
  const Outcome outcome = import_ranks(vault, {rank_with(1, 1), rank_with(0, 3)});
  EXPECT_THAT(outcome.err, Not(HasSubstr("note:")));
  const Row point = rows(vault, {"scaling", "@1"}).at(0);
  EXPECT_EQ(point.number("processors"), 2);
  EXPECT_DOUBLE_EQ(point.number("runtime_s"), 4);
  EXPECT_DOUBLE_EQ(point.number("load_balance"), 2.0 / 3);
  EXPECT_DOUBLE_EQ(point.number("parallel_efficiency"), 0.5);

  std::map<std::string, double> sums;
  for (const Row& row :
       query(vault,
             "select event, sum(inclusive) as value from measurement where metric = 'real_time' group by 1"))
    sums[row.text("event")] = row.number("value");
  const std::map<std::string, double> expected{{"main", 7},
                                               {"relax(int)", 4},
                                               {"MPI_Wait", 3},
                                               {"<blocked>", 1},
                                               {"<preempted>", 0.5},
                                               {"<not running>", 0.5},
                                               {"<unknown in libopen-pal.so.40>", 0.002}};
  EXPECT_EQ(sums, expected);
}

TEST(RankFiles, CountOnceBesideTheirPackedCopies) {
  const Vault vault;
  vault.write("run/rank-0.samples.json.gz", gzipped(sampled::rank_file_text(rank_with(0, 3))));
  import_ranks(vault, {rank_with(0, 3), rank_with(1, 1)});
  EXPECT_EQ(query(vault, "select runtime_s from trial").at(0).number("runtime_s"), 4);
}

TEST(RankFiles, WarnOfWhatTheyLack) {
  const std::vector<std::pair<std::function<void(sampled::RankFile&)>, std::string>> cases{
      {[](auto& file) { file.ranks = 3; }, "Nothing came from rank 2"},
      {[](auto& file) { file.rank = 0; }, "Several launches of rank 0"},
      {[](auto& file) { file.status = 3; }, "did not end with status 0 on rank 1"},
      {[](auto& file) { file.samples.lost_records = 60; }, "dropped records of rank 1"},
      {[](auto& file) { file.user_ns = 9e9; }, "did not see all the CPU time of rank 1"},
      {[](auto& file) { file.samples.hidden_kernel_ns = 1.5e9; }, "25% of the CPU time was in the kernel"},
      {[](auto& file) { file.samples.functions[0].symbol = "<truncated>"; },
       "50% of the CPU time has stacks"},
      {[](auto& file) { file.counts["PAPI_TOT_INS"] = 1; }, "counters are missing on rank 0"},
      {[](auto& file) { file.problem = "it broke"; }, "rank 1 cover only a part of the run, since it broke"},
      {[](auto& file) { file = {.rank = 1, .problem = "it broke"}; },
       "of rank 1 are unknown, since it broke"},
  };
  for (const auto& [change, warning] : cases) {
    sampled::RankFile second = rank_with(1, 1);
    change(second);
    EXPECT_THAT(import_ranks(Vault(), {rank_with(0, 3), second}).err, HasSubstr(warning));
  }
}

TEST(RankFiles, KeepTwoFilesFunctionsOfOneNameApart) {
  sampled::RankFile file = rank_with(0, 1);
  file.samples.functions[1] = {"step", "/bin/app", "src/heat.c", 3};
  file.samples.functions[2] = {"step", "/bin/app", "src/flow.c", 9};
  const Vault vault;
  import_ranks(vault, {file});
  EXPECT_EQ(query(vault, "select 1 from event where kind = 'region' and function = 'step'").size(), 2U);
}

TEST(RankFiles, AreRefusedWhenCutOffOrOutOfRange) {
  const std::string text = sampled::rank_file_text(rank_with(0, 1));
  for (std::size_t size = 0; size < text.size(); size += 7)
    EXPECT_THROW(sampled::parse_rank_file(text.substr(0, size)), Error);
  for (const auto& damage : std::vector<std::function<void(sampled::RankFile&)>>{
           [](auto& file) { file.rank = -1; }, [](auto& file) { file.samples.nodes[1].parent = 1; },
           [](auto& file) { file.samples.nodes[1].function = 5; },
           [](auto& file) { file.samples.threads[0].cpu_ns[6] = 1; },
           [](auto& file) { file.samples.threads[0].blocked_ns[0] = -1; }}) {
    sampled::RankFile file = rank_with(0, 1);
    damage(file);
    EXPECT_THROW(sampled::parse_rank_file(sampled::rank_file_text(file)), Error);
  }
}

RC_GTEST_PROP(RankFiles, CarryAnyNameAndTime, (const std::string& name, std::uint32_t time)) {
  sampled::RankFile file = rank_with(0, 1);
  file.samples.functions[0].symbol = name;
  file.samples.threads[0].cpu_ns[1] = time;
  const std::string text = sampled::rank_file_text(file);
  RC_ASSERT(text.find('\0') == std::string::npos);  // it ends the sampler's answer
  const sampled::RankFile read = sampled::parse_rank_file(text);
  RC_ASSERT(read.samples.threads[0].cpu_ns == file.samples.threads[0].cpu_ns);
  RC_ASSERT(sampled::rank_file_text(read) == text);
}

TEST(SourceName, SpellsSymbolsAsTheirSourceDoes) {
  for (const auto& [symbol, name] :
       std::map<std::string, std::string>{{"_ZN4mesh4fluxEd.isra.0", "mesh::flux(double)"},
                                          {"_ZN4mesh4fluxEd._omp_fn.1", "mesh::flux._omp_fn.1"},
                                          {"solve.cold", "solve"},
                                          {"pthread_create@@GLIBC_2.34", "pthread_create"},
                                          {"__grid_MOD_smooth", "grid::smooth"},
                                          {"grid_mp_smooth_", "grid::smooth"},
                                          {"_QMgridPsmooth", "grid::smooth"},
                                          {"mpi_send_", "mpi_send_"},
                                          {"_Zbroken", "_Zbroken"}}) {
    EXPECT_EQ(sampled::source_name(symbol), name);
  }
}

TEST(Launchers, TheProgramIsFoundPastTheirOptions) {
  using recorder::program_in;
  EXPECT_EQ(program_in({"mpirun", "-np", "4", "--mca", "btl", "true", "/bin/cat", "ls"}), "cat");
  EXPECT_EQ(program_in({"srun", "-J", "test", "perfvault", "wrap", "--", "cat"}), "cat");
  EXPECT_EQ(program_in({"env", "A=1", "mpiexec.hydra", "-wdir", "test", "taskset", "1", "cat"}), "cat");
  EXPECT_EQ(program_in({"cat", "mpirun"}), "cat");
}

TEST(SamplingRefusal, GivesTheCommandThatLiftsDebiansDefault) {
  EXPECT_THAT(recorder::explain_refusal(EACCES, "3"), HasSubstr("sysctl kernel.perf_event_paranoid=2"));
  EXPECT_THAT(recorder::explain_refusal(EPERM, "2"), HasSubstr("a container"));
  EXPECT_THAT(recorder::explain_refusal(EMFILE, "3"), Not(HasSubstr("paranoid")));
}

}  // namespace
}  // namespace perfvault::testing
