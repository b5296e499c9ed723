#include <fmt/core.h>

#include <cmath>

#include "examples/simulate/noise.hpp"
#include "examples/simulate/simulation.hpp"
#include "schema/base/error.hpp"

namespace perfvault::simulation {
namespace {

/// The copies of a source thread `t` are the threads t, t + period, t + 2 period and so on, below `count`.
struct Tiling {
  std::size_t period = 0;
  std::size_t count = 0;

  /// Calls `visit(item, copy)` for each copy of each item's thread.
  template <class ThreadOf, class Visit>
  void for_each_copy(std::size_t items, ThreadOf thread_of, Visit visit) const {
    for (std::size_t offset = 0; offset < count; offset += period) {
      for (std::size_t item = 0; item < items; ++item) {
        const std::size_t copy = offset + thread_of(item);
        if (thread_of(item) != whole_trial && copy < count) visit(item, static_cast<ThreadIndex>(copy));
      }
    }
  }
};

std::string copy_of_host(const std::string& host, std::size_t round) {
  return round == 0 || host.empty() ? host : fmt::format("{}-{}", host, round);
}

std::vector<Thread> tile_threads(const std::vector<Thread>& source, int ranks) {
  std::vector<Thread> threads;
  for (std::int64_t rank = -1;;) {
    const std::size_t index = threads.size() % source.size();
    if (index == 0 || source[index].rank != source[index - 1].rank) ++rank;
    if (rank == ranks) return threads;
    Thread thread = source[index];
    thread.rank = rank;
    thread.name = fmt::format("rank {} thread {}", rank, thread.thread);
    thread.host = copy_of_host(thread.host, threads.size() / source.size());
    threads.push_back(std::move(thread));
  }
}

Cells tile_cells(const Cells& source, const Tiling& tiling) {
  Cells cells;
  for (const auto& entry : source) {
    const Column& from = entry.second;
    Column& to = cells[entry.first];
    tiling.for_each_copy(
        from.size(), [&](std::size_t i) { return from.threads[i]; },
        [&](std::size_t i, ThreadIndex copy) { to.add(copy, from.exclusive[i], from.inclusive[i]); });
  }
  return cells;
}

/// Whole numbers stay whole, as measured ones are.
double scaled(double value, double factor) {
  return value == std::round(value) ? std::round(value * factor) : value * factor;
}

void add_noise(const Trial& trial, Cells& cells, double noise, std::uint64_t seed) {
  const auto noisy = [&](EventIndex index, ThreadIndex thread, double value) {
    const Event& event = trial.events[index];
    return scaled(value, jitter(noise, seed, thread, event.kind == EventKind::path ? event.region : index));
  };
  std::vector<double> before(trial.threads.size());
  std::vector<double> after(trial.threads.size());
  for (const auto& [event, column] : cells) {
    if (trial.events[event].kind != EventKind::region) continue;
    for (std::size_t i = 0; i < column.size(); ++i) {
      before[column.threads[i]] += column.exclusive[i];
      after[column.threads[i]] += noisy(event, column.threads[i], column.exclusive[i]);
    }
  }
  // What a timer's callees cost changes as the rest of its thread does, which is exact for a root.
  for (auto& [event, column] : cells) {
    for (std::size_t i = 0; i < column.size(); ++i) {
      const ThreadIndex thread = column.threads[i];
      const double exclusive = noisy(event, thread, column.exclusive[i]);
      const double rest = before[thread] - column.exclusive[i];
      const double factor = rest > 0 ? (after[thread] - exclusive) / rest : 1;
      column.inclusive[i] = exclusive + scaled(column.inclusive[i] - column.exclusive[i], factor);
      column.exclusive[i] = exclusive;
    }
  }
}

std::vector<Metadata> tile_metadata(const std::vector<Metadata>& source, const Tiling& tiling) {
  std::vector<Metadata> metadata;
  for (const Metadata& item : source) {
    if (item.thread == whole_trial && item.key != "Simulated") metadata.push_back(item);
  }
  metadata.push_back({"Simulated", "tiled from a smaller run by perfvault-simulate"});
  tiling.for_each_copy(
      source.size(), [&](std::size_t i) { return source[i].thread; },
      [&](std::size_t i, ThreadIndex copy) {
        const Metadata& item = source[i];
        const bool is_host = item.key == "Hostname" || item.key == "Node Name";
        metadata.push_back(
            {item.key, is_host ? copy_of_host(item.value, copy / tiling.period) : item.value, copy});
      });
  return metadata;
}

}  // namespace

Trial tile(const Trial& source, int ranks, double noise, std::uint64_t seed) {
  if (ranks < 1) throw UsageError("a run needs at least one rank");
  if (source.threads.empty()) throw Error("a trial without threads cannot be tiled");
  Trial trial{.format = source.format,
              .started_us = source.started_us,
              .call_tree = source.call_tree,
              .threads = tile_threads(source.threads, ranks),
              .events = source.events};
  const Tiling tiling{source.threads.size(), trial.threads.size()};
  trial.calls = tile_cells(source.calls, tiling);
  for (const MetricValues& values : source.metrics) {
    trial.metrics.push_back({values.metric, tile_cells(values.cells, tiling)});
    add_noise(trial, trial.metrics.back().cells, noise, seed);
  }
  for (const Counter& from : source.counters) {
    Counter& to = trial.counters.emplace_back(Counter{.name = from.name});
    tiling.for_each_copy(
        from.cells.size(), [&](std::size_t i) { return from.cells[i].thread; },
        [&](std::size_t i, ThreadIndex copy) { to.cells.emplace_back(from.cells[i]).thread = copy; });
  }
  trial.metadata = tile_metadata(source.metadata, tiling);
  return trial;
}

}  // namespace perfvault::simulation
