#include <gmock/gmock.h>

#include "examples/simulate/simulation.hpp"
#include "schema/store/packed_trial.hpp"
#include "tests/importers/tau/reading.hpp"

namespace perfvault::tau::testing {
namespace {

/// All that a store would get of the cells.
std::vector<std::string> packed_facts(const std::string& path, bool may_fold) {
  const PackedTrial packed = pack(read_source(recognise(path), {.is_for_packing = may_fold}));
  std::vector<std::string> facts{notes_of(packed.trial.notes), std::string(word(packed.info.call_tree))};
  packed.trial.blocks->for_each([&](const Block& block) { facts.push_back(std::to_string(block.checksum)); });
  for (const Thread& thread : packed.trial.threads) facts.push_back(thread.name + thread.reason);
  for (const MetricSummary& summary : packed.summaries) {
    for (const RegionStatistics& region : summary.regions) {
      facts.push_back(fmt::format("{} {} {} {} {}", region.event, region.threads_present.value_or(-1),
                                  region.calls, region.exclusive.sum, region.inclusive.stddev));
    }
  }
  return facts;
}

/// Long columns, and all that makes the reader change them: a timer that some ranks throttled, samples to
/// sum, a negative value, a sleeping helper, and contexts, which put the files in another order than the
/// threads.
void write_awkward_run(const Scratch& scratch, int contexts) {
  for (int file = 0; file < 120; ++file) {
    const int rank = file / 4, thread = file % 4 / contexts;
    const auto line = [&](const std::string& name, int value) {
      return fmt::format("\"{0}\" 1 0 {1} {1} 0 GROUP=\"TAU_USER\"\n", name, value);
    };
    std::string lines = line(rank % 2 == 0 ? "flux" : "flux [THROTTLED]", 1000 + file) + line("odd", -1);
    for (const int place : {1, 2, 3}) lines += line(fmt::format("[SAMPLE] f [{{f.c}} {{{}}}]", place), file);
    if (file % 4 == 3) lines = line("nanosleep", 1000);
    scratch.write(fmt::format("profile.{}.{}.{}", rank, file % contexts, thread),
                  fmt::format("{} templated_functions_MULTI_TIME\n# Name Calls Subrs Excl Incl ProfileCalls "
                              "#\n{}0 aggregates\n",
                              file % 4 == 3 ? 1 : 5, lines));
  }
}

TEST(TauFolding, ChangesNothingThatIsStored) {
  for (const int contexts : {1, 2}) {
    const Scratch scratch;
    write_awkward_run(scratch, contexts);
    const std::vector<std::string> plain = packed_facts(scratch.folder(), false);
    for (const char* sign : {"throttled flux", "[SUMMARY]", "negative", "asleep"})
      EXPECT_THAT(plain, ::testing::Contains(::testing::HasSubstr(sign)));
    EXPECT_EQ(packed_facts(scratch.folder(), true), plain);
  }
}

TEST(TauFolding, KeepsAnExportedCallTree) {
  Trial trial = simulation::simulate({.ranks = 70});
  trial.metadata.push_back({"perfvault format", "otf2"});
  const Scratch scratch;
  const std::string path = scratch.write("run.ppk", tau_ppk(trial));
  EXPECT_EQ(packed_facts(path, true), packed_facts(path, false));
}

TEST(TauFolding, IsOnlyForPacking) {
  const Scratch scratch;
  const std::string path = scratch.write("run.ppk", tau_ppk(simulation::simulate({.ranks = 70})));
  EXPECT_NE(read_source(recognise(path), {.is_for_packing = true}).calls.begin()->second.folded, nullptr);
  EXPECT_EQ(read(path).calls.begin()->second.size(), 70U);
}

}  // namespace
}  // namespace perfvault::tau::testing
