// The explorer's pictures and stacks, against values worked from the calls that a trace was made of.
#include <map>
#include <random>

#include "engine/timeline/stretches.hpp"
#include "engine/timeline/timeline_overlays.hpp"
#include "engine/timeline/zoom_pictures.hpp"
#include "schema/trace/timed_blocks.hpp"
#include "tests/timeline/traced_trial.hpp"

namespace perfvault::testing {
namespace {

struct MadeCall {
  std::string name;
  std::size_t depth = 0;
  std::int64_t from_ns = 0, to_ns = 0;
};

/// One thread's calls in the order of their entry, and the innermost function of each nanosecond.
struct MadeThread {
  std::vector<MadeCall> calls;
  std::string running;  // ' ' outside the trace
};

FocusRequest focus_on(TimeSpan window) {
  return {.from_s = static_cast<double>(window.from_ns) / 1e9,
          .to_s = static_cast<double>(window.to_ns) / 1e9};
}

class ZoomTest : public TimelineTest {
 protected:
  TimelinePicture lanes(PictureSize size, const FocusRequest& focus = {},
                        const TimelineOptions& options = {}) {
    return read([&](TrialView& view) { return lanes_picture(TraceScope(view, options), options, size); },
                focus);
  }
};

class RandomCallsTest : public ZoomTest, public ::testing::WithParamInterface<unsigned> {
 protected:
  std::int64_t below(std::int64_t end) {
    return static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(end));
  }

  /// Functions with names of one letter call each other and themselves, and now and then one runs for long.
  void make_threads(std::size_t count, std::int64_t length_ns) {
    for (std::size_t thread = 0; thread < count; ++thread) {
      TraceWriter writer = add_thread();
      MadeThread& made = made_.emplace_back();
      made.running.assign(thread == 0 ? 0 : static_cast<std::size_t>(below(length_ns / 4)), ' ');
      std::vector<std::pair<std::size_t, EventIndex>> open;
      const auto now = [&] { return std::ssize(made.running); };
      while (now() < length_ns) {
        if (open.size() < 2 || (open.size() < 5 && below(2) == 0)) {
          const std::string name(1, static_cast<char>('a' + below(3)));
          open.emplace_back(made.calls.size(), frame(name, open.empty() ? no_event : open.back().second));
          made.calls.push_back({name, open.size(), now(), length_ns});
        } else {
          made.calls[open.back().first].to_ns = now();
          open.pop_back();
        }
        writer.add(now(), open.back().second);
        const std::int64_t ns = std::min(1 + below(below(500) == 0 ? 3000 : 6), length_ns - now());
        made.running.append(static_cast<std::size_t>(ns), made.calls[open.back().first].name[0]);
      }
      writer.finish(length_ns);
    }
  }

  /// Nanoseconds of each function on some threads.
  std::map<char, double> time_in(std::size_t first, std::size_t count, TimeSpan span) const {
    std::array<double, 128> ns{};
    for (std::size_t thread = first; thread < std::min(first + count, made_.size()); ++thread) {
      const char* const running = made_[thread].running.c_str();
      const std::int64_t end = std::min<std::int64_t>(span.to_ns, std::ssize(made_[thread].running));
      for (std::int64_t time = std::max<std::int64_t>(span.from_ns, 0); time < end; ++time)
        ++ns[static_cast<unsigned char>(running[time])];
    }
    return {{' ', ns[' ']}, {'a', ns['a']}, {'b', ns['b']}, {'c', ns['c']}};
  }

  static char shown_at(const TimelinePicture& picture, std::size_t row, std::size_t column) {
    const std::uint8_t key = picture.pixels.at(row * picture.columns + column);
    return key == TimelinePicture::untraced ? ' ' : picture.keys.at(key).name.at(0);
  }

  /// A window of whole nanoseconds to each column.
  TimeSpan random_window(std::int64_t length_ns, std::int64_t columns) {
    const std::int64_t width = columns * (1 + below(length_ns / columns) / (1 + below(8)));
    const std::int64_t from_ns = below(length_ns - width + 1);
    return {from_ns, from_ns + width};
  }

  std::mt19937_64 random_{GetParam()};
  std::vector<MadeThread> made_;
};

INSTANTIATE_TEST_SUITE_P(Seeds, RandomCallsTest, ::testing::Values(1U, 2U, 3U));

TEST_P(RandomCallsTest, APixelOfRecordsShowsWhatFilledMostOfItAndSharesAreExact) {
  make_threads(11, 6000);  // too short for summaries
  for (int round = 0; round < 10; ++round) {
    const std::int64_t columns = 1 + below(90);
    const TimeSpan window = random_window(6000, columns);
    const PictureSize size{static_cast<std::size_t>(columns), static_cast<std::size_t>(1 + below(14))};
    const TimelinePicture picture = lanes(size, focus_on(window));
    ASSERT_LE(picture.rows(), size.rows);
    ASSERT_GE(picture.rows() * picture.threads_per_row, 11U);
    const std::int64_t width = window.length_ns() / columns;
    for (std::size_t column = 0; column < size.columns; ++column) {
      const std::int64_t left = window.from_ns + static_cast<std::int64_t>(column) * width;
      for (std::size_t row = 0; row < picture.rows(); ++row) {
        const auto ns = time_in(row * picture.threads_per_row, picture.threads_per_row, {left, left + width});
        for (const auto& other : ns) ASSERT_GE(ns.at(shown_at(picture, row, column)), other.second);
      }
      const auto ns = time_in(0, 11, {left, left + width});
      for (std::size_t key = 0; key < picture.keys.size(); ++key) {
        ASSERT_NEAR(picture.shares[column * picture.keys.size() + key],
                    ns.at(picture.keys[key].name[0]) / static_cast<double>(11 * width), 1e-4);
      }
    }
  }
}

TEST_P(RandomCallsTest, ASummaryMovesTimeByAPixelAtMost) {
  make_threads(64, 40'000);  // enough for the coarsest steps that are allowed
  ASSERT_GT(made_[0].calls.size(), static_cast<std::size_t>(records_per_block) / 2);
  for (const std::int64_t columns : {40, 160}) {
    const std::int64_t width = 32'000 / columns, from_ns = below(8000);
    const TimelinePicture picture =
        lanes({static_cast<std::size_t>(columns), 64}, focus_on({from_ns, from_ns + 32'000}));
    for (std::size_t row = 0; row < 64; row += 7) {
      for (std::size_t column = 0; column < picture.columns; ++column) {
        const std::int64_t left = from_ns + static_cast<std::int64_t>(column) * width;
        const double at_most =
            time_in(row, 1, {left - width, left + 2 * width}).at(shown_at(picture, row, column));
        ASSERT_GE(at_most, 0.24 * static_cast<double>(width)) << "row " << row << ", column " << column;
      }
    }
    const auto ns = time_in(0, 64, {from_ns, from_ns + 32'000});
    for (const TimelinePicture::Key& key : picture.keys)
      EXPECT_NEAR(key.share, ns.at(key.name[0]) / (64 * 32'000), 0.004);
  }
}

TEST_P(RandomCallsTest, AStackHasTheCallsThatWereOpenWithTheirEnds) {
  make_threads(1, 100'000);
  const std::int64_t from_ns = below(99'000);
  const TimelinePicture picture = read(
      [](TrialView& view) {
        return calls_picture(TraceScope(view, {}), 0, {1000, 10});
      },
      focus_on({from_ns, from_ns + 1000}));
  for (int round = 0; round < 30; ++round) {
    const std::int64_t time_ns = round % 2 == 0 ? below(100'000) : from_ns + below(1000);
    std::vector<std::string> expected, found;
    std::string names, drawn;
    for (const MadeCall& call : made_[0].calls) {
      if (time_ns < call.from_ns || time_ns >= call.to_ns) continue;
      expected.push_back(fmt::format("{} {}-{}", call.name, call.from_ns, call.to_ns));
      names += call.name;
    }
    read([&](TrialView& view) {
      const TraceScope scope(view, {});
      for (const FrameStretch& stretch : stretches_at(scope, 0, time_ns, 100)) {
        found.push_back(fmt::format("{} {}-{}", view.events()[scope.stacks.region(stretch.frame)].name,
                                    stretch.from_ns.value_or(-1), stretch.to_ns.value_or(-1)));
      }
    });
    ASSERT_EQ(found, expected);
    if (round % 2 == 0) continue;
    for (std::size_t row = 0; row < picture.rows(); ++row)
      drawn += shown_at(picture, row, static_cast<std::size_t>(time_ns - from_ns));
    ASSERT_EQ(drawn, names + std::string(picture.rows() - names.size(), ' '));
  }
}

TEST_P(RandomCallsTest, TheLongestStretchIsTheLongestOutermostCall) {
  make_threads(4, 60'000);
  const TimeSpan window{below(20'000), 40'000 + below(20'000)};
  const LongestStretches found =
      read([](TrialView& view) { return longest_stretches(view, "b", {}); }, focus_on(window));
  ASSERT_EQ(found.threads.size(), 4U);
  EXPECT_TRUE(std::ranges::is_sorted(found.threads, std::greater{}, &LongestStretches::OfThread::longest_s));
  for (const LongestStretches::OfThread& thread : found.threads) {
    TimeSpan longest;
    std::int64_t sum_ns = 0, busy_until = 0;
    std::size_t count = 0;
    for (const MadeCall& call : made_[static_cast<std::size_t>(thread.thread.rank)].calls) {
      if (call.name != "b" || call.from_ns < busy_until) continue;
      busy_until = call.to_ns;
      const TimeSpan cut{std::max(call.from_ns, window.from_ns), std::min(call.to_ns, window.to_ns)};
      if (cut.length_ns() <= 0) continue;
      ++count;
      sum_ns += cut.length_ns();
      if (cut.length_ns() > longest.length_ns()) longest = cut;
    }
    EXPECT_EQ(thread.stretches, count);
    EXPECT_NEAR(thread.sum_s * 1e9, static_cast<double>(sum_ns), 1e-3);
    EXPECT_NEAR(thread.from_s * 1e9, static_cast<double>(longest.from_ns), 1e-3);
    EXPECT_NEAR(thread.to_s * 1e9, static_cast<double>(longest.to_ns), 1e-3);
  }
}

TEST_F(ZoomTest, TasksInARowAreApartAndSamplesInARowAreOne) {
  const EventIndex task = frame("task");
  for (const bool sampled : {false, true}) {
    TraceWriter writer = add_thread();
    for (const int time : {0, 10, 40}) writer.add(time, task);
    writer.add(60, no_event);
    writer.finish(sampled ? std::nullopt : std::optional<std::int64_t>(60));
  }
  const LongestStretches found = read([](TrialView& view) { return longest_stretches(view, "task", {}); });
  ASSERT_EQ(found.threads.size(), 2U);
  EXPECT_EQ(found.threads[0].thread.rank, 1);
  EXPECT_DOUBLE_EQ(found.threads[0].longest_s, 60e-9);
  EXPECT_DOUBLE_EQ(found.threads[1].longest_s, 30e-9);
  EXPECT_EQ(found.threads[1].stretches, 3U);
  const auto stack = read([](TrialView& view) { return stretches_at(TraceScope(view, {}), 0, 20, 0); });
  EXPECT_EQ(stack.at(0).from_ns, 10);
  EXPECT_EQ(stack.at(0).to_ns, 40);
}

TEST_F(ZoomTest, AnEndBeyondReachIsUnknown) {
  const EventIndex main = frame("main"), step = frame("step", main);
  TraceWriter writer = add_thread();
  for (int time = 0; time < 20'000; ++time) writer.add(time, time % 2 == 0 ? main : step);
  writer.finish(20'000);
  const auto stack = read([](TrialView& view) { return stretches_at(TraceScope(view, {}), 0, 5001, 1); });
  ASSERT_EQ(stack.size(), 2U);
  EXPECT_EQ(stack[0].from_ns, 0);
  EXPECT_EQ(stack[0].to_ns, std::nullopt);
  EXPECT_EQ(stack[1].to_ns, 5002);
}

TEST_F(ZoomTest, MoreFunctionsThanKeysShareTheLastKey) {
  TraceWriter writer = add_thread();
  for (int time = 0; time < 300; ++time) writer.add(time, frame(fmt::format("f{}", time)));
  writer.finish(300);
  const std::vector<std::string> runs = runs_in(lanes({300, 1}), 0);
  EXPECT_EQ(runs.front(), "f0 x1");
  EXPECT_EQ(runs.back(), "50 others x50");
}

TEST_F(ZoomTest, TooManyArrowsLeaveThoseOfThePreferredThreadOrNone) {
  const EventIndex main = frame("main");
  for (int rank = 0; rank < 3; ++rank) {
    TraceWriter writer = add_thread();
    writer.add(0, main);
    writer.finish(1000);
  }
  TimedWriter<Link> links(*trial_.blocks);
  for (std::int64_t time = 0; time < 1000; time += 100)
    links.add({{0, time, time + 1, main, main}, {1, time, time + 10, main, main}});
  links.add({{1, 500, 501, main, main}, {2, 400, 520, main, main}});
  links.finish();
  const auto arrows = [&](std::size_t most, std::optional<std::size_t> preferred, const FocusRequest& focus) {
    return read(
        [&](TrialView& view) {
          return arrows_in(TraceScope(view, {}),
                           preferred ? std::optional(view.threads()[*preferred].id) : std::nullopt, most);
        },
        focus);
  };
  EXPECT_EQ(arrows(11, {}, {}).links.size(), 11U);
  EXPECT_EQ(arrows(10, {}, {}).shown, Arrows::Shown::none);
  EXPECT_EQ(arrows(10, 2, {}).shown, Arrows::Shown::preferred);
  EXPECT_EQ(arrows(10, 2, {}).links.size(), 1U);
  EXPECT_EQ(arrows(10, 1, {}).shown, Arrows::Shown::none);
  EXPECT_EQ(arrows(10, {}, focus_on({405, 505})).links.size(), 3U);
}

}  // namespace
}  // namespace perfvault::testing
