#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "schema/base/error.hpp"
#include "schema/trace/trace_line.hpp"
#include "schema/trace/trace_summary.hpp"
#include "schema/trace/trace_writer.hpp"
#include "schema/trial.hpp"

namespace perfvault {
namespace {

using Random = std::mt19937_64;
using Totals = std::map<EventIndex, std::int64_t>;
constexpr std::int64_t epoch_ns = 1'700'000'000'000'000'000;

std::int64_t below(Random& random, std::int64_t limit) {
  return static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(limit));
}

struct Shape {
  std::size_t records;
  std::int64_t events;
  bool bursts = false;
};

/// Times that often repeat, and in a bursty trace nearly all lie in a few short spells.
std::vector<std::int64_t> random_times(Random& random, const Shape& shape) {
  std::vector<std::int64_t> times;
  std::int64_t time = epoch_ns;
  for (std::size_t i = 0; i < shape.records; ++i) {
    times.push_back(time);
    if (below(random, 5) > 0) time += below(random, 1000);
    if (shape.bursts && below(random, 9000) == 0) time += 1'000'000'000;
  }
  return times;
}

/// A trial of one thread and one ready queue, with what was written to them.
struct Written {
  Trial trial;
  TraceRecords trace;
  GaugeValues gauge;
  std::optional<SpoolBlocks> blocks;
  std::size_t fetched = 0;
  BlockSource source = [this](const BlockKey& key) {
    ++fetched;
    return blocks->source()(key);
  };

  Written(Random& random, const Shape& shape) {
    trial.threads.resize(1);
    trial.events.resize(static_cast<std::size_t>(shape.events));
    trial.gauges.push_back({.ready_tasks = true});
    trace.times_ns = random_times(random, shape);
    trace.end_ns = trace.times_ns.back() + 7;
    TraceWriter writer(*trial.blocks, 0);
    for (const std::int64_t time : trace.times_ns) {
      trace.events.push_back(static_cast<EventIndex>(below(random, shape.events + 1) - 1));
      writer.add(time, trace.events.back());
    }
    writer.finish(trace.end_ns);
    GaugeWriter queue(*trial.blocks, 0);
    for (const std::int64_t time : random_times(random, {shape.records * 3 / 4 + 1, 0, shape.bursts})) {
      gauge.times_ns.push_back(time + 300);
      gauge.values.push_back(static_cast<double>(below(random, 2) * below(random, 100'000)));
      queue.add(gauge.times_ns.back(), gauge.values.back());
    }
    queue.finish();
    write_ready_totals(trial);
    blocks.emplace(*trial.blocks, [](const BlockKey&) { return true; });
  }

  TraceLine line() const { return {source, *blocks->index_key(trace_kinds, 0), trial.events.size()}; }
  GaugeLine queue() const { return {source, *blocks->index_key(gauge_kinds, 0)}; }

  TimeSpan window(Random& random) const {
    const auto pick = [&] {
      return trace.times_ns[random() % trace.times_ns.size()] + below(random, 3) * (below(random, 800) - 400);
    };
    const std::int64_t a = pick();
    const std::int64_t b = pick();
    return {std::min(a, b), std::max(a, b) + 1};
  }

  /// Calls `visit(event, queue length, nanoseconds)` for every piece of the window.
  template <class Visit>
  void replay(TimeSpan window, Visit visit) const {
    const std::int64_t* const records = trace.times_ns.data();
    const std::int64_t* const values = gauge.times_ns.data();
    const std::size_t record_count = trace.times_ns.size();
    const std::size_t value_count = gauge.times_ns.size();
    std::size_t r = 0;
    std::size_t v = 0;
    for (std::int64_t time = window.from_ns; time < window.to_ns;) {
      while (r < record_count && records[r] <= time) ++r;
      while (v < value_count && values[v] <= time) ++v;
      std::int64_t next = window.to_ns;
      if (r < record_count) next = std::min(next, records[r]);
      if (v < value_count) next = std::min(next, values[v]);
      const bool traced = r > 0 && time < *trace.end_ns;
      if (traced) next = std::min(next, *trace.end_ns);
      visit(traced ? std::optional(trace.events[r - 1]) : std::nullopt, v > 0 ? gauge.values[v - 1] : 0.0,
            next - time);
      time = next;
    }
  }
};

Totals added_up(const EventTimes& times) {
  Totals totals;
  for (std::size_t i = 0; i < times.events.size(); ++i) {
    totals[times.events[i]] += static_cast<std::int64_t>(times.ns[i]);
  }
  std::erase_if(totals, [](const auto& entry) { return entry.second == 0; });
  return totals;
}

class TraceShapes : public ::testing::TestWithParam<Shape> {
 protected:
  Random random_{GetParam().records};
  Written written_{random_, GetParam()};
};

INSTANTIATE_TEST_SUITE_P(Trace, TraceShapes,
                         ::testing::Values(Shape{1, 3}, Shape{4096, 3}, Shape{4097, 3}, Shape{16384, 20},
                                           Shape{40'000, 5000}, Shape{70'000, 6, true}),
                         [](const auto& shape) { return std::to_string(shape.param.records); });

TEST_P(TraceShapes, KeepsEveryRecordAndValue) {
  const TraceRecords trace = read_trace(*written_.trial.blocks, 0);
  EXPECT_EQ(trace.times_ns, written_.trace.times_ns);
  EXPECT_EQ(trace.events, written_.trace.events);
  EXPECT_EQ(trace.end_ns, written_.trace.end_ns);
  const GaugeValues gauge = read_gauge(*written_.trial.blocks, 0);
  EXPECT_EQ(gauge.times_ns, written_.gauge.times_ns);
  EXPECT_EQ(gauge.values, written_.gauge.values);
  written_.trial.blocks->for_each(
      [&](const Block& block) { EXPECT_TRUE(check_trace_block(block, written_.trial.events.size())); });
}

TEST_P(TraceShapes, WindowsAddUpExactly) {
  TraceLine line = written_.line();
  GaugeLine queue = written_.queue();
  for (int round = 0; round < 14; ++round) {
    TimeSpan window = written_.window(random_);
    if (round == 0 || round == 1) window.from_ns = epoch_ns - 5;
    if (round == 0 || round == 2) window.to_ns = *written_.trace.end_ns + 5000;
    Totals always;
    Totals while_ready;
    double peak = 0;
    double integral = 0;
    written_.replay(window, [&](std::optional<EventIndex> event, double length, std::int64_t ns) {
      if (event) always[*event] += ns;
      if (event && length > 0) while_ready[*event] += ns;
      peak = std::max(peak, length);
      integral += length * static_cast<double>(ns);
    });
    ASSERT_EQ(added_up(line.times(window)), always);
    ASSERT_EQ(added_up(line.times(window, &queue)), while_ready);
    EXPECT_EQ(queue.statistics(window).peak, peak);
    EXPECT_NEAR(queue.statistics(window).mean, integral / static_cast<double>(window.length_ns()), 1e-6);
  }
}

TEST_P(TraceShapes, FindsTheLastRecordAtOrBeforeATime) {
  TraceLine line = written_.line();
  const auto& times = written_.trace.times_ns;
  for (int round = 0; round < 50; ++round) {
    const std::int64_t time = written_.window(random_).from_ns;
    const auto after = static_cast<std::size_t>(std::ranges::upper_bound(times, time) - times.begin());
    const auto record = line.at(time);
    ASSERT_EQ(record.has_value(), after > 0 && time <= written_.trace.end_ns);
    if (!record) continue;
    EXPECT_EQ(record->time_ns, times[after - 1]);
    EXPECT_EQ(record->event, written_.trace.events[after - 1]);
  }
}

TEST_P(TraceShapes, SummariesCoverTheLineWithinTheirBlur) {
  TraceLine line = written_.line();
  const std::int64_t blur_ns = line.span().length_ns() / 300;
  std::int64_t reached = epoch_ns;
  std::array<double, 2> halves{};
  const auto half = [&](EventIndex event) { return event < GetParam().events / 2 ? 0U : 1U; };
  line.scan(line.span(), blur_ns, [&](const TraceSteps& steps) {
    EXPECT_EQ(std::exchange(reached, steps.edges.back()), steps.edges.front());
    for (std::size_t step = 0; step + 1 < steps.edges.size(); ++step) {
      const std::int64_t ns = steps.edges[step + 1] - steps.edges[step];
      std::size_t events = 0;
      steps.for_each_event(step, [&](EventIndex event, double share) {
        ++events;
        halves[half(event)] += share * static_cast<double>(ns);
      });
      ASSERT_LE(events, ns > blur_ns ? 1 : events_per_step);
    }
  });
  EXPECT_EQ(reached, written_.trace.end_ns);
  std::array<double, 2> exact{};
  written_.replay(line.span(), [&](std::optional<EventIndex> event, double, std::int64_t ns) {
    exact[half(event.value())] += static_cast<double>(ns);
  });
  EXPECT_THAT(halves, ::testing::Pointwise(::testing::DoubleNear(0.01 * (exact[0] + exact[1])), exact));
}

TEST_P(TraceShapes, GaugeSummariesKeepEveryPeak) {
  const GaugeLine queue = written_.queue();
  GaugeSteps coarse;
  queue.scan(queue.span(), queue.span().length_ns() / 20,
             [&](const GaugeSteps& steps) { append(coarse, steps); });
  for (std::size_t step = 0; step < coarse.values.size(); step += coarse.values.size() / 20 + 1) {
    if (coarse.edges[step] == coarse.edges[step + 1]) continue;
    EXPECT_EQ(coarse.values[step], queue.statistics({coarse.edges[step], coarse.edges[step + 1]}).peak);
  }
  EXPECT_LE(coarse.values.size(), records_per_block);
}

TEST(Trace, ReadsFewBlocksHoweverManyRecords) {
  for (const bool bursts : {false, true}) {
    Random random(5);
    Written written(random, {600'000, 3000, bursts});
    for (int round = 0; round < 20; ++round) {
      const TimeSpan window = written.window(random);
      written.fetched = 0;
      written.line().times(window);
      EXPECT_LE(written.fetched, 8U);
      written.fetched = 0;
      written.line().scan(window, window.length_ns() / 1000, [](const TraceSteps&) {});
      EXPECT_LE(written.fetched, 16U);
    }
  }
}

TEST(Trace, GroupsLeaveLongStepsAlone) {
  std::vector<std::int64_t> edges{0};
  for (int i = 1; i <= 3000; ++i) edges.push_back(edges.back() + (i % 1000 == 0 ? 1'000'000'000 : 10));
  const Grouping grouping = group_steps(edges, 64);
  EXPECT_LE(grouping.cuts.size(), 65U);
  EXPECT_LE(grouping.blur_ns, 700);  // 30,000 ns of short steps in 61 groups need 500
}

TEST(Trace, AHeavyEventKeepsItsShareAmongManyLightOnes) {
  TraceSteps steps{.edges = {0}};
  for (EventIndex event = 0; event < 101; ++event) {
    steps.events.push_back(event);
    steps.edges.push_back(steps.edges.back() + (event == 37 ? 150 : 1));
  }
  const TraceSteps summary = summarise(steps, {{0, 101}, 250});
  ASSERT_EQ(summary.events.size(), events_per_step);
  const auto heavy =
      static_cast<std::size_t>(std::ranges::find(summary.events, 37U) - summary.events.begin());
  EXPECT_NEAR(summary.shares.at(heavy), 0.6 * TraceSteps::whole_share, 1);
}

TEST(Trace, AStepOfFewEventsKeepsEachOnesShare) {
  std::mt19937_64 random(2);
  for (std::size_t records = 1; records < 400; records += 1 + records / 8) {
    TraceSteps steps{.edges = {0}};
    std::map<EventIndex, double> ns;
    for (EventIndex event = no_event; steps.events.size() < records;) {
      if (random() % 2 == 0) event = static_cast<EventIndex>(random() % events_per_step) - 1;
      const auto length = static_cast<std::int64_t>(1 + random() % 1000);
      steps.events.push_back(event);
      steps.edges.push_back(steps.edges.back() + length);
      ns[event] += static_cast<double>(length);
    }
    std::map<EventIndex, double> shares;
    summarise(steps, {{0, records}}).for_each_event(0, [&](EventIndex event, float share) {
      shares[event] += share;
    });
    for (const auto& [event, time] : ns) {
      EXPECT_NEAR(shares[event], time / static_cast<double>(steps.edges.back()),
                  1.01 / TraceSteps::whole_share);
    }
    EXPECT_EQ(shares.size(), ns.size());
  }
}

TEST(Trace, TakesMoreRecordsAtOneTimeThanABlockHolds) {
  BlockSpool spool;
  TraceWriter writer(spool, 0);
  for (EventIndex i = 0; i < 20'000; ++i) writer.add(5, i % 7);
  writer.add(9, 0);
  writer.finish();
  const SpoolBlocks blocks(spool, [](const BlockKey&) { return true; });
  TraceLine line(blocks.source(), *blocks.index_key(trace_kinds, 0), 7);
  EXPECT_EQ(line.at(5).value().event, 19'999U % 7);
  EXPECT_EQ(line.at(99).value().time_ns, 9);
  EXPECT_EQ(added_up(line.times({0, 8})), (Totals{{19'999 % 7, 3}}));
  EXPECT_EQ(read_trace(spool, 0).end_ns, std::nullopt);
}

TEST(Trace, RefusesTimesThatGoBackOrOverflow) {
  for (const std::int64_t second : {std::int64_t{4}, std::numeric_limits<std::int64_t>::max()}) {
    BlockSpool spool;
    TraceWriter writer(spool, 0);
    writer.add(5, 0);
    writer.add(second, 0);
    EXPECT_THROW(writer.finish(), Error);
  }
}

TEST(Trace, RefusesBlocksWithUnsoundContent) {
  const BlockKey key = steps_key(trace_kinds, 0, 0, 0, 2);
  EXPECT_TRUE(check_trace_block(encode(TraceSteps{{1, 2, 3}, {4, no_event}}, key), 5));
  EXPECT_THROW(check_trace_block(encode(TraceSteps{{1, 2, 3}, {5, 0}}, key), 5), DamagedBlock);
  EXPECT_THROW(check_trace_block(encode(TraceSteps{{1, 3, 2}, {0, 0}}, key), 5), DamagedBlock);
  EXPECT_THROW(check_trace_block(encode(TraceSteps{{1, 2}, {0}}, key), 5), DamagedBlock);
  const BlockKey summary = steps_key(trace_kinds, 0, 1, 0, 9000);
  EXPECT_THROW(check_trace_block(encode(TraceSteps{{1, 2}, {0}, {2}, {255}}, summary), 5), DamagedBlock);
  EXPECT_FALSE(check_trace_block(encode(TraceSteps{{1, 2}, {0}}, {.kind = "other"}), 5));
}

}  // namespace
}  // namespace perfvault
