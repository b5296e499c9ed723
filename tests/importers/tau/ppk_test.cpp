#include <gmock/gmock.h>

#include <filesystem>

#include "importers/common/event_catalog.hpp"
#include "importers/tau/tau.hpp"
#include "tests/importers/tau/reading.hpp"

namespace perfvault::tau::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

std::string big_endian(std::uint64_t bits, int size) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>(bits >> (8 * size));
  return bytes;
}

std::string ints(std::initializer_list<int> values) {
  std::string bytes;
  for (const int value : values) bytes += big_endian(static_cast<std::uint32_t>(value), 4);
  return bytes;
}

std::string reals(std::initializer_list<double> values) {
  std::string bytes;
  for (const double value : values) bytes += big_endian(std::bit_cast<std::uint64_t>(value), 8);
  return bytes;
}

std::string text(const std::string& value) { return big_endian(value.size(), 2) + value; }

/// A file spelled out from the format's description, not by the writer. Rank 1 comes first.
struct Packed {
  std::string versions = ints({2, 1});
  std::string header = ints({3}) + "abc" + ints({1}) + text("Hostname") + text("a") + ints({1, 1, 0, 0, 2}) +
                       text("Hostname") + text("b") + text("Starting Timestamp") + text("1700000000000001");
  std::string definitions = ints({1}) + text("TIME") + ints({2}) + text("TAU_USER") + text("MPI") +
                            ints({3}) + text("main  ") + ints({1, 0}) + text("MPI_Send()") + ints({2, 1, 0}) +
                            text("main   => MPI_Send()") + ints({0, 1}) + text("bytes");
  std::string thread_count = ints({2});
  std::string rank_1 = ints({1, 0, 0, 3, 0}) + reals({1, 4, 6, 10}) + ints({1}) + reals({4, 0, 4, 4}) +
                       ints({2}) + reals({4, 0, 4, 4}) + ints({1, 0, 4}) + reals({1, 7, 3, 60});
  std::string rank_0 = ints({0, 0, 0, 1, 0}) + reals({1, 0, 9, 9}) + ints({0});

  std::string bytes() const {
    return std::string("\0P\0P\0K", 6) + versions + ints({static_cast<int>(header.size())}) + header +
           definitions + thread_count + rank_1 + rank_0;
  }
};

const Facts packed_values{
    {"TIME/region/main/rank 0", "9 9"},        {"TIME/region/main/rank 1", "6 10"},
    {"TIME/region/MPI_Send()/rank 1", "4 4"},  {"TIME/path/main => MPI_Send()/rank 1", "4 4"},
    {"calls/region/main/rank 0", "1 0"},       {"calls/region/main/rank 1", "1 4"},
    {"calls/region/MPI_Send()/rank 1", "4 0"}, {"calls/path/main => MPI_Send()/rank 1", "4 0"},
    {"counter/bytes/rank 1", "4 1 7 3 60"}};

TEST(TauPpk, ReadsEveryPart) {
  const Trial trial = read_bytes(gzipped(Packed().bytes()));
  EXPECT_EQ(trial.format, "tau-ppk");
  EXPECT_EQ(values_of(trial), packed_values);
  EXPECT_EQ(trial.call_tree, CallTree::chains);
  EXPECT_EQ(trial.events[1].groups, "MPI | TAU_USER");
  EXPECT_EQ(trial.threads[0].host, "a");
  EXPECT_EQ(trial.threads[1].host, "b");
  EXPECT_EQ(trial.started_us, 1700000000000001);
  EXPECT_EQ(notes_of(trial.notes), "");
  EXPECT_EQ(read_bytes(Packed().bytes()).content_hash, trial.content_hash);
}

TEST(TauPpk, SkipsTheHeaderOfVersion1) {
  const Trial trial = read_bytes(Packed{.versions = ints({1, 1}), .header = "anything"}.bytes());
  EXPECT_EQ(values_of(trial), packed_values);
  EXPECT_FALSE(trial.started_us);
}

TEST(TauPpk, RefusesWhatItCannotTrust) {
  const auto refused = [](const Packed& packed) { return refusal_of_bytes(packed.bytes()); };
  EXPECT_THAT(refused({.versions = ints({3, 3})}), HasSubstr("version 3"));
  EXPECT_THAT(refused({.thread_count = ints({2'000'000'000})}), HasSubstr("threads"));
  EXPECT_THAT(refused({.thread_count = ints({-1})}), HasSubstr("-1 threads"));
  EXPECT_THAT(refused({.thread_count = ints({0})}), HasSubstr("no threads"));
  EXPECT_THAT(refused({.rank_0 = ints({1, 0, 0, 0, 0})}), HasSubstr("thread 1.0.0 twice"));
  EXPECT_THAT(refused({.rank_0 = ints({0, 0, 0, 4})}), HasSubstr("4 rows for 3 timers"));
  EXPECT_THAT(refused({.rank_0 = ints({0, 0, 0, 1, 3}) + reals({1, 0, 9, 9})}), HasSubstr("timer number 3"));
}

TEST(TauPpk, RefusesEveryTruncation) {
  const Scratch scratch;
  for (const std::string& whole : {Packed().bytes(), gzipped(Packed().bytes())}) {
    const std::string path = scratch.write("cut.ppk", whole);
    for (std::size_t size = whole.size(); size-- > 0;) {
      std::filesystem::resize_file(path, size);
      EXPECT_NE(refusal(path), "accepted") << size;
    }
  }
  EXPECT_THAT(refusal_of_bytes(Packed().bytes().substr(0, 300)), HasSubstr("cut off in its threads' values"));
}

TEST(TauPpk, SumsSamplesByFunctionOnce) {
  const Trial trial = tau_sampler();
  EXPECT_EQ(values_of(trial).at("TIME/overlay/[SUMMARY] f [{f.c}]/rank 1"), "7.5 7.5");
  EXPECT_EQ(values_of(read_bytes(tau_ppk(trial))), values_of(trial));
}

TEST(TauPpk, WarnsWhereRegionsDoNotAddUp) {
  const auto notes = [](double calls_from_main, double main_exclusive) {
    const std::string rank_0 = ints({0, 0, 0, 2, 0}) + reals({1, calls_from_main, main_exclusive, 10}) +
                               ints({1}) + reals({1, 0, 4, 4}) + ints({0});
    return notes_of(read_bytes(Packed{.rank_0 = rank_0}.bytes()).notes);
  };
  EXPECT_EQ(notes(1, 6), "");
  EXPECT_THAT(notes(1, 2), AllOf(HasSubstr("warning: on 1 thread"), HasSubstr("rank 0")));
  EXPECT_THAT(notes(1, 10), HasSubstr("does not add up"));
  EXPECT_EQ(notes(0, 10), "") << "two roots";
}

/// main -> loop -> two calls of solve, on a CPU thread and a GPU stream with the same numbers.
Trial sampled_trial() {
  Trial trial{.format = "hpctoolkit-v4", .started_us = 1700000000000000, .call_tree = CallTree::complete};
  trial.threads = {{.name = "rank 0", .host = "a"},
                   {.name = "rank 0 GPU", .kind = ThreadKind::gpu, .host = "a"}};
  EventCatalog catalog(trial.events);
  const EventIndex main = catalog.region("main");
  const EventIndex solve = catalog.add({.name = "a => b", .activity = Activity::idle});
  const EventIndex root = catalog.frame(no_event, main);
  const EventIndex loop = catalog.place(root, PathRole::loop, "main.c", 3);
  const EventIndex first = catalog.frame(root, solve);
  const EventIndex second = catalog.frame(loop, solve);
  const EventIndex line = catalog.place(second, PathRole::line, "solve.c", 9);
  Cells cells;
  cells[main].add(0, 1, 8);
  cells[main].add(1, 2, 2);
  cells[solve].add(0, 7, 7);
  cells[root].add(0, 0, 8);
  cells[loop].add(0, 1, 6);
  cells[first].add(0, 2, 2);
  cells[second].add(0, 1, 5);
  cells[line].add(0, 4, 4);
  trial.metrics.push_back({{.name = "REALTIME (sec)", .unit = "s", .clock = Clock::wall}, cells});
  return trial;
}

TEST(TauPpkWriter, TranslatesOtherFormats) {
  Trial trial = sampled_trial();
  trial.metrics.push_back({{.name = "peak_memory", .additive = false}});
  trial.metrics.push_back({{.name = "sums", .sums_only = true}});
  const Scratch scratch;
  EXPECT_THAT(notes_of(write_ppk(trial, scratch.path("out.ppk"))),
              AllOf(HasSubstr("written as TIME, in microseconds"),
                    HasSubstr("left out the metric peak_memory"), HasSubstr("left out the metric sums"),
                    HasSubstr("changed 1 event name"), HasSubstr("no call counts")));
  const Trial back = read(scratch.path("out.ppk"));
  EXPECT_EQ(values_of(back), (Facts{{"TIME/region/main/rank 0", "1000000 8000000"},
                                    {"TIME/region/main/rank 0 GPU", "2000000 2000000"},
                                    {"TIME/region/a -> b/rank 0", "7000000 7000000"},
                                    {"TIME/path/main/rank 0", "1000000 8000000"},
                                    {"TIME/path/main/rank 0 GPU", "2000000 2000000"},
                                    {"TIME/path/main => a -> b/rank 0", "7000000 7000000"}}));
  EXPECT_EQ(back.threads[1].kind, ThreadKind::gpu);
  EXPECT_EQ(back.threads[1].host, "a");
  EXPECT_EQ(back.events[1].activity, Activity::idle);
  EXPECT_EQ(back.started_us, trial.started_us);
  EXPECT_EQ(notes_of(back.notes), "");
}

TEST(TauPpkWriter, KeepsTimesAndCountsApart) {
  Trial trial = sampled_trial();
  trial.metrics.push_back({{.name = "CPUTIME (sec)", .unit = "s", .clock = Clock::cpu}});
  trial.metrics.push_back({{.name = "GKER (sec)", .unit = "s", .clock = Clock::other}});
  trial.metrics.push_back({{.name = "time steps"}});
  const Trial back = read_bytes(tau_ppk(trial));
  ASSERT_EQ(back.metrics.size(), 4U);
  for (std::size_t i = 0; i < 4; ++i)
    EXPECT_EQ(back.metrics[i].metric.clock, trial.metrics[i].metric.clock) << i;
}

TEST(TauPpkWriter, RefusesSumsAndLeavesOutOverlongChains) {
  Trial sums = sampled_trial();
  sums.metrics[0].metric.sums_only = true;
  EXPECT_THROW(tau_ppk(sums), Error);
  EXPECT_THAT(notes_of(pack_ppk(tau_recursion(14000), [](std::string_view) {})),
              HasSubstr("left out 1 call path"));
}

}  // namespace
}  // namespace perfvault::tau::testing
