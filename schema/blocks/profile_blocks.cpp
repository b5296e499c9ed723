#include "schema/blocks/profile_blocks.hpp"

#include <algorithm>

#include "schema/base/parallel.hpp"
#include "schema/folded_cells.hpp"

namespace perfvault {
namespace {

/// A block closes at this many cells: enough to compress well, few enough to decode for one event.
/// A column of a quarter as many gets a block to itself.
constexpr std::size_t cells_per_block = 16384;
constexpr auto rising = BlockEncoder::Order::rising;

struct ColumnRun {
  BlockKey key;
  std::vector<Cells::const_pointer> columns;
};

void plan_runs(std::vector<ColumnRun>& runs, const Trial& trial, const Cells& cells, std::int64_t owner) {
  for (const EventKind kind : {EventKind::region, EventKind::path, EventKind::overlay}) {
    bool open = false;
    for (const auto& entry : cells) {
      const std::size_t size = cell_count(entry.second);
      if (trial.events[entry.first].kind != kind || size == 0) continue;
      if (!open || size >= cells_per_block / 4)
        runs.push_back({{.kind = std::string(word(kind)), .owner = owner, .first = entry.first}});
      ColumnRun& run = runs.back();
      run.columns.push_back(&entry);
      run.key.last = entry.first;
      run.key.items += static_cast<std::int64_t>(size);
      open = run.key.items < static_cast<std::int64_t>(cells_per_block) && size < cells_per_block / 4;
    }
  }
}

template <class Number>
void append(std::vector<Number>& to, const std::vector<Number>& from) {
  to.insert(to.end(), from.begin(), from.end());
}

/// The run's cells, one column after another. Valid until the next call on this thread.
const Column& joined_cells(const ColumnRun& run) {
  if (run.columns.size() == 1) return unfolded(run.columns[0]->second);
  thread_local Column joined;
  joined.threads.clear();
  joined.exclusive.clear();
  joined.inclusive.clear();
  for (const auto* entry : run.columns) {
    const Column& column = unfolded(entry->second);
    append(joined.threads, column.threads);
    append(joined.exclusive, column.exclusive);
    append(joined.inclusive, column.inclusive);
  }
  return joined;
}

Block encode(const ColumnRun& run) {
  std::vector<std::uint32_t> events, sizes;
  for (const auto* entry : run.columns) {
    events.push_back(entry->first);
    sizes.push_back(static_cast<std::uint32_t>(cell_count(entry->second)));
  }
  const Column& cells = joined_cells(run);
  thread_local BlockEncoder encoder;
  encoder.add_indexes(events, rising);
  encoder.add_indexes(sizes);
  encoder.add_indexes(cells.threads, rising);
  encoder.add_reals(cells.exclusive);
  encoder.add_reals(cells.inclusive);
  return encoder.finish(run.key);
}

constexpr double Counter::Cell::*counter_reals[] = {&Counter::Cell::min, &Counter::Cell::max,
                                                    &Counter::Cell::mean, &Counter::Cell::sum_squares};

Block encode(std::span<const Counter> counters, std::size_t first) {
  std::vector<std::string> names;
  std::vector<std::uint32_t> sizes, threads;
  std::vector<std::int64_t> samples;
  for (const Counter& counter : counters) {
    names.push_back(counter.name);
    sizes.push_back(static_cast<std::uint32_t>(counter.cells.size()));
    for (const auto& cell : counter.cells) {
      threads.push_back(cell.thread);
      samples.push_back(cell.samples);
    }
  }
  BlockEncoder encoder;
  encoder.add_texts(names);
  encoder.add_indexes(sizes);
  encoder.add_indexes(threads, rising);
  encoder.add_integers(samples);
  for (const auto member : counter_reals) {
    std::vector<double> values;
    for (const Counter& counter : counters) {
      for (const auto& cell : counter.cells) values.push_back(cell.*member);
    }
    encoder.add_reals(values);
  }
  return encoder.finish({.kind = std::string(counters_kind),
                         .first = static_cast<std::int64_t>(first),
                         .last = static_cast<std::int64_t>(first + counters.size() - 1),
                         .items = static_cast<std::int64_t>(threads.size())});
}

/// Calls `visit` with each of a spread's six values, in the order of their arrays.
template <class Visit>
void for_each_spread_value(Visit visit) {
  for (const auto range : {&RankSpread::exclusive, &RankSpread::inclusive}) {
    for (const auto value : {&RankSpread::Range::min, &RankSpread::Range::mean, &RankSpread::Range::max})
      visit([&](auto& spread) -> auto& { return spread.*range.*value; });
  }
}

Block encode(const RankSpreads& spreads, std::int64_t metric) {
  std::vector<EventIndex> events;
  std::vector<std::int64_t> ranks;
  for (const auto& [event, spread] : spreads) {
    events.push_back(event);
    ranks.push_back(spread.ranks.value_or(-1));
  }
  BlockEncoder encoder;
  encoder.add_indexes(events, rising);
  encoder.add_integers(ranks);
  for_each_spread_value([&](auto value_of) {
    std::vector<double> values;
    for (const auto& entry : spreads) values.push_back(value_of(entry.second));
    encoder.add_reals(values);
  });
  return encoder.finish({.kind = std::string(spreads_kind),
                         .owner = metric,
                         .first = events.front(),
                         .last = events.back(),
                         .items = std::ssize(events)});
}

void expect(bool holds) {
  if (!holds) fail_block("its arrays do not fit each other or the trial");
}

void expect_cells(const std::vector<std::uint32_t>& sizes, const std::vector<ThreadIndex>& threads,
                  std::size_t thread_count) {
  std::size_t cells = 0;
  for (const auto size : sizes) cells += size;
  expect(cells == threads.size());
  expect(std::all_of(threads.begin(), threads.end(),
                     [&](ThreadIndex thread) { return thread < thread_count || thread == whole_trial; }));
}

}  // namespace

void write_profile_blocks(const Trial& trial) {
  std::vector<ColumnRun> runs;
  plan_runs(runs, trial, trial.calls, calls_owner);
  for (std::size_t metric = 0; metric < trial.metrics.size(); ++metric) {
    plan_runs(runs, trial, trial.metrics[metric].cells, static_cast<std::int64_t>(metric));
    if (const RankSpreads& spreads = trial.metrics[metric].spreads; !spreads.empty())
      trial.blocks->add(encode(spreads, static_cast<std::int64_t>(metric)));
  }
  parallel_for(runs.size(), [&](std::size_t run) { trial.blocks->add(encode(runs[run])); });

  for (std::size_t first = 0, end = 0; first < trial.counters.size(); first = end) {
    for (std::size_t cells = 0; end < trial.counters.size() && cells < cells_per_block; ++end) {
      cells += trial.counters[end].cells.size() + 1;
    }
    trial.blocks->add(encode(std::span(trial.counters).subspan(first, end - first), first));
  }
}

Block totals_block(MetricIndex metric, std::span<const double> thread_totals) {
  BlockEncoder encoder;
  encoder.add_reals(thread_totals);
  return encoder.finish({.kind = std::string(thread_totals_kind),
                         .owner = metric,
                         .items = static_cast<std::int64_t>(thread_totals.size())});
}

Block events_block(const std::vector<Event>& events) {
  EventList list;
  for (const Event& event : events) {
    list.ids.push_back(event.id);
    list.groups.push_back(event.groups);
  }
  BlockEncoder encoder;
  encoder.add_integers(list.ids, rising);
  encoder.add_texts(list.groups);
  return encoder.finish(
      {.kind = std::string(events_kind), .items = static_cast<std::int64_t>(events.size())});
}

void read_columns(const Block& block, std::size_t thread_count, const ColumnVisitor& visit) {
  BlockDecoder decoder(block);
  const auto events = decoder.indexes();
  const auto sizes = decoder.indexes();
  const Column joined{decoder.indexes(), decoder.reals(), decoder.reals()};
  expect(events.size() == sizes.size() && joined.exclusive.size() == joined.size() &&
         joined.inclusive.size() == joined.size());
  expect_cells(sizes, joined.threads, thread_count);

  Column column;
  std::ptrdiff_t first = 0;
  for (std::size_t at = 0; at < events.size(); ++at) {
    expect(events[at] >= block.key.first && events[at] <= block.key.last);
    const std::ptrdiff_t end = first + sizes[at];
    column.threads.assign(joined.threads.begin() + first, joined.threads.begin() + end);
    column.exclusive.assign(joined.exclusive.begin() + first, joined.exclusive.begin() + end);
    column.inclusive.assign(joined.inclusive.begin() + first, joined.inclusive.begin() + end);
    visit(events[at], column);
    first = end;
  }
}

std::vector<Counter> read_counters(const Block& block, std::size_t thread_count) {
  BlockDecoder decoder(block);
  const auto names = decoder.texts();
  const auto sizes = decoder.indexes();
  const auto threads = decoder.indexes();
  const auto samples = decoder.integers();
  expect(names.size() == sizes.size() && samples.size() == threads.size());
  expect_cells(sizes, threads, thread_count);

  std::vector<Counter::Cell> cells;
  for (std::size_t at = 0; at < threads.size(); ++at) cells.push_back({threads[at], samples[at]});
  for (const auto member : counter_reals) {
    const auto values = decoder.reals();
    expect(values.size() == cells.size());
    for (std::size_t at = 0; at < cells.size(); ++at) cells[at].*member = values[at];
  }
  std::vector<Counter> counters;
  auto first = cells.begin();
  for (std::size_t at = 0; at < names.size(); ++at) {
    counters.push_back({names[at], {first, first + sizes[at]}});
    first += sizes[at];
  }
  return counters;
}

RankSpreads read_spreads(const Block& block) {
  BlockDecoder decoder(block);
  const auto events = decoder.indexes();
  const auto ranks = decoder.integers();
  expect(ranks.size() == events.size());
  RankSpreads spreads;
  for (std::size_t at = 0; at < events.size(); ++at) {
    expect(events[at] >= block.key.first && events[at] <= block.key.last);
    spreads[events[at]].ranks = ranks[at] < 0 ? std::nullopt : std::optional(ranks[at]);
  }
  for_each_spread_value([&](auto value_of) {
    const auto values = decoder.reals();
    expect(values.size() == events.size());
    for (std::size_t at = 0; at < events.size(); ++at) value_of(spreads[events[at]]) = values[at];
  });
  return spreads;
}

std::vector<double> read_totals(const Block& block) { return BlockDecoder(block).reals(); }

EventList read_event_list(const Block& block) {
  BlockDecoder decoder(block);
  EventList list{decoder.integers(), decoder.texts()};
  expect(list.ids.size() == list.groups.size());
  return list;
}

}  // namespace perfvault
