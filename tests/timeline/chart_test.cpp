#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "reports/chrome_trace.hpp"
#include "reports/figures/timeline_figure.hpp"
#include "schema/store/query.hpp"
#include "tests/reports/legible.hpp"
#include "tests/timeline/traced_trial.hpp"

namespace perfvault::testing {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST_F(TimelineTest, APixelShowsWhatFilledMostOfIt) {
  // Most records are "often", and one is at every pixel's edge and middle, but "long" takes 70% of the time.
  const EventIndex often = frame("often");
  const EventIndex longer = frame("long");
  TraceWriter writer = add_thread();
  for (std::int64_t time = 0; time < 10'000'000; time += 100) {
    const bool swapped = time >= 6'000'000 && time < 6'500'000;
    for (int i = 0; i < 3; ++i) writer.add(time + 10 * i, swapped ? longer : often);
    writer.add(time + 30, swapped ? often : longer);
  }
  writer.finish(10'000'000);
  const TimelinePicture whole = drawn().picture;
  EXPECT_THAT(runs_in(whole, 0), ElementsAre("long x600", "often x50", "long x350"));
  EXPECT_NEAR(whole.keys[0].share, 0.95 * 0.7 + 0.05 * 0.3, 1e-12);
  EXPECT_NEAR(whole.shares[0], 0.7, 0.01);
  EXPECT_THAT(runs_in(drawn({}, {.from_s = 0.001, .to_s = 0.0010001}).picture, 0),
              ElementsAre("often x300", "long x700"));
}

TEST_F(TimelineTest, ASubtreeOfThousandsOfContextsStillWinsItsPixels) {
  std::vector<EventIndex> leaves;
  for (const char* phase : {"wide", "narrow"}) {
    const EventIndex root = frame(phase);
    for (int i = 0; i < 3000 && leaves.size() < 4000; ++i) {
      leaves.push_back(frame(fmt::format("f{}", i), root));
    }
  }
  std::mt19937 random(1);
  TraceWriter writer = add_thread();
  for (std::int64_t time = 0; time < 2'500'000; ++time) writer.add(time, leaves[random() % 4000]);
  writer.finish(2'500'000);
  const TimelinePicture picture = drawn({.depth = 1}).picture;
  EXPECT_THAT(runs_in(picture, 0), ElementsAre("wide x1000"));
  for (std::size_t column = 0; column < 1000; ++column) ASSERT_NEAR(picture.shares[column * 2], 0.75, 0.05);
  EXPECT_EQ(drawn().picture.keys.back().name, "2,990 others");
}

TEST_F(TimelineTest, ARowOfSeveralThreadsShowsTheirMajorityAndTheStripAllOfThem) {
  const EventIndex work = frame("work");
  const EventIndex wait = frame("MPI_Wait");
  for (int rank = 0; rank < 1200; ++rank) {
    TraceWriter writer = add_thread();
    writer.add(rank < 600 ? 0 : 500, rank % 3 == 0 ? wait : work);  // the first thread of each row waits
    writer.finish(1000);
  }
  const Timeline result = drawn({.colouring = Colouring::activity});
  ASSERT_EQ(result.picture.threads_per_row, 3U);
  EXPECT_THAT(runs_in(result.picture, 0), ElementsAre("working x500"));
  EXPECT_THAT(runs_in(result.picture, 399), ElementsAre("blank x250", "working x250"));
  EXPECT_NEAR(result.picture.shares[1], 1. / 6, 1e-4);
  EXPECT_NEAR(result.picture.shares.back(), 1. / 3, 1e-4);
  EXPECT_TRUE(is_legible(timeline_figure(result)));
}

TEST_F(TimelineTest, TheQueueKeepsAPeakOfOneNanosecondAtAnyZoom) {
  TraceWriter writer = add_thread(ThreadKind::worker);
  writer.add(0, frame("task"));
  writer.finish(300'000'000);
  GaugeWriter queue = add_queue();
  for (std::int64_t i = 0; i < 300'000; ++i) {
    if (i == 123'456) queue.add(i * 1000 - 1, 99);
    queue.add(i * 1000, static_cast<double>(i % 3));
  }
  queue.finish();
  for (const double margin_s : {0.12, 0.01, 1e-6}) {
    const Timeline result = drawn({}, {.from_s = 0.123456 - margin_s, .to_s = 0.123456 + margin_s});
    const std::vector<double>& peaks = result.picture.queue_peaks.at(0);
    EXPECT_EQ(result.queues.at(0).max, 99);
    EXPECT_EQ(peaks[499], 99);
    EXPECT_LE(std::ranges::count(peaks, 99), 2);
  }
  EXPECT_THAT(drawn({}, {.from_s = 0.123456}).picture.queue_peaks[0], Each(2));
}

TEST_F(TimelineTest, TheFigureNamesLanesTasksAndQueues) {
  const EventIndex sleeping = catalog_.add({.name = "Sleeping", .activity = Activity::idle});
  for (int rank = 0; rank < 8; ++rank) {
    TraceWriter writer = add_thread(ThreadKind::worker);
    writer.add(0, frame(rank == 0 ? "<b>&" + std::string(300, 'x') : "gemm"));
    writer.add(750, sleeping);
    writer.finish(1000);
    GaugeWriter queue = add_queue();
    queue.add(500, rank == 7 ? unknown : rank);
    queue.finish();
  }
  const Figure all = timeline_figure(drawn());
  EXPECT_THAT(words_of(all), ::testing::IsSupersetOf({"rank 0", "rank 7", "working  75.0%", "idle  25.0%",
                                                      "the longest of 8 queues"}));
  const Figure tasks = timeline_figure(drawn({.ranks = {{0, 3}}, .colouring = Colouring::task}));
  EXPECT_THAT(words_of(tasks), ::testing::IsSupersetOf({"gemm  56.2%", "rank 3: at most 3, mean 1.50"}));
  EXPECT_TRUE(is_legible(all));
  EXPECT_TRUE(is_legible(tasks));
  EXPECT_LT(figure_height(all, page_text_width), tallest_figure);
  save_figure(all, scratch_.path("all.pdf"));
}

TEST_F(TimelineTest, NoiseOnEveryPixelStaysUnderFiveMegabytes) {
  std::vector<EventIndex> functions;
  for (int i = 0; i < 11; ++i) functions.push_back(frame(fmt::format("f{}", i)));
  std::mt19937 random(1);
  for (int rank = 0; rank < 256; ++rank) {
    TraceWriter writer = add_thread();
    for (int time = 0; time < 1000; ++time) writer.add(time, functions[random() % functions.size()]);
    writer.finish(1000);
  }
  const Figure figure = timeline_figure(drawn());
  for (const char* name : {"noise.svg", "noise.pdf"}) {
    save_figure(figure, scratch_.path(name));
    EXPECT_LT(read_file(scratch_.path(name)).size(), 5'000'000U);
  }
}

TEST_F(TimelineTest, ALoneRecordHasNoTimeAndNoPicture) {
  TraceWriter writer = add_thread();
  writer.add(42, frame("main"));
  writer.finish();
  const Timeline result = drawn();
  EXPECT_THAT(result.lanes.at(0).activity_s, Each(0));
  EXPECT_THAT(words_of(timeline_figure(result)), Contains(HasSubstr("same time")));
}

TEST_F(TimelineTest, DamageNamesTheTrial) {
  TraceWriter writer = add_thread();
  for (int time = 0; time < 10'000; ++time) writer.add(time, frame("main"));
  writer.finish();
  drawn();
  for (const char* damage : {"DELETE FROM stored_block WHERE kind = 'trace' AND first = 4096",
                             "UPDATE stored_block SET last = last + 1 WHERE kind = 'trace-index'",
                             "DELETE FROM stored_block WHERE kind = 'trace-index'"}) {
    store_.write([&](StoreReader& reader) { Query(reader.connection(), damage).run(); });
    EXPECT_THAT([&] { drawn(); }, ::testing::ThrowsMessage<Error>(HasSubstr("t/t/t (@1) is damaged")));
  }
}

std::vector<std::string> slices_of(const nlohmann::json& events, int thread) {
  std::vector<std::string> slices;
  for (const nlohmann::json& event : events) {
    if (event["ph"] == "M" || event.value("tid", 0) != thread) continue;
    slices.push_back(fmt::format("{} {}", event["ts"].get<double>(), event.value("name", "end")));
  }
  return slices;
}

TEST_F(TimelineTest, ChromeTraceNestsFramesAndKeepsTasksApart) {
  const EventIndex main = frame("main");
  const EventIndex odd = frame("a\"b\n", main);
  constexpr std::int64_t start = 1'700'000'000'000'000'000;
  TraceWriter sampled = add_thread();
  sampled.add(start, odd);
  sampled.add(start + 1001, catalog_.place(odd, PathRole::line, "a.c", 3));
  sampled.add(start + 2001, frame("other", main));
  sampled.add(start + 3000, no_event);
  sampled.finish();
  TraceWriter worker = add_thread(ThreadKind::worker);
  for (const int time : {0, 1000}) worker.add(start + time, frame("gemm"));
  worker.finish(start + 2000);
  GaugeWriter queue = add_queue();
  queue.add(start, unknown);
  queue.add(start + 500, 2.5);
  queue.finish();

  const std::string path = scratch_.path("trace.json");
  read([&](TrialView& view) { write_chrome_trace(view, path); });
  const nlohmann::json events = nlohmann::json::parse(read_file(path))["traceEvents"];
  EXPECT_THAT(slices_of(events, 1),
              ElementsAre("0 main", "0 a\"b\n", "2.001 end", "2.001 other", "3 end", "3 end"));
  EXPECT_THAT(slices_of(events, 2), ElementsAre("0 gemm", "1 end", "1 gemm", "2 end"));
  EXPECT_THAT(slices_of(events, 0), ElementsAre("0.5 ready (q)"));
  EXPECT_EQ(events.back()["args"]["value"], 2.5);
}

TEST_F(TimelineTest, TakesACallChainAHundredThousandDeep) {
  EventIndex leaf = no_event;
  for (int depth = 1; depth <= 100'000; ++depth) leaf = frame(depth == 70'000 ? "there" : "f", leaf);
  TraceWriter writer = add_thread();
  writer.add(0, leaf);
  writer.finish(10);
  EXPECT_EQ(drawn({.depth = 70'000}).functions.at(0).key.name, "there");
  const Table stacks = read([](TrialView& view) { return stacks_at(view, 0); });
  EXPECT_EQ(std::get<std::string>(stacks.rows.at(0).back()).size(), 100'000U * 5);
}

}  // namespace
}  // namespace perfvault::testing
