#include "engine/upkeep/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/trial_fields.hpp"
#include "schema/store/packed_trial.hpp"
#include "schema/store/query.hpp"
#include "schema/store/upkeep.hpp"
#include "schema/trace/timed_blocks.hpp"
#include "schema/trace/trace_blocks.hpp"

namespace perfvault {
namespace {

/// Another compiler may round a sum differently from the one that stored it.
bool agree(double a, double b, double scale = 0) {
  return a == b || (std::isnan(a) && std::isnan(b)) ||
         std::abs(a - b) <= 1e-9 * std::max({std::abs(a), std::abs(b), scale});
}

bool agree(const Statistics& a, const Statistics& b) {
  return agree(a.sum, b.sum) && agree(a.min, b.min) && agree(a.max, b.max) &&
         agree(a.stddev, b.stddev, std::abs(a.max));
}

void expect(bool holds, std::string_view problem) {
  if (!holds) fail_block(problem);
}

void check_blocks(StoreReader& reader, const TrialInfo& info, std::size_t events) {
  std::map<std::string, std::int64_t, std::less<>> items;
  for (const BlockEntry& entry : reader.find_blocks(info, {})) {
    const Block block = reader.block(entry);
    try {
      if (!check_trace_block(block, events)) BlockDecoder{block};
    } catch (const DamagedBlock& damage) {
      fail_block(fmt::format("block {}, of kind '{}': {}", entry.id, entry.key.kind, damage.what()));
    }
    items[entry.key.kind] += entry.key.items;
  }
  for (const LineKinds& kinds : {trace_kinds, gauge_kinds}) {
    expect(items[std::string(kinds.records)] == items[std::string(kinds.index)],
           fmt::format("blocks of its {} are missing", kinds.records));
  }
}

void check_statistics(const std::vector<RegionStatistics>& stored, const MetricSummary& computed,
                      const std::vector<Event>& events, const std::string& metric) {
  expect(stored.size() == computed.regions.size(),
         fmt::format("the statistics of {} and its blocks hold different regions", metric));
  for (const RegionStatistics& region : computed.regions) {
    const Event& event = events[static_cast<std::size_t>(region.event)];
    const auto row = std::partition_point(stored.begin(), stored.end(),
                                          [&](auto& other) { return other.event < event.id; });
    if (row != stored.end() && row->event == event.id && row->threads_present == region.threads_present &&
        agree(row->calls, region.calls) && agree(row->exclusive, region.exclusive) &&
        agree(row->inclusive, region.inclusive)) {
      continue;
    }
    fail_block(fmt::format("the statistics of {} for '{}' differ from its blocks", metric, event.name));
  }
}

void check_paths(StoreReader& reader, const TrialInfo& info, const StoredMetric& metric,
                 const std::vector<double>& totals) {
  std::vector<double> sums(totals.size()), sizes(totals.size());
  reader.scan(info, metric.index, EventKind::path, [&](EventIndex, const Column& column) {
    for (std::size_t cell = 0; cell < column.size(); ++cell) {
      const std::size_t thread = metric.sums_only ? 0 : column.threads[cell];
      sums.at(thread) += column.exclusive[cell];
      sizes[thread] += std::abs(column.exclusive[cell]);
    }
  });
  if (info.call_tree != CallTree::complete || !metric.additive) return;
  for (std::size_t thread = 0; thread < totals.size(); ++thread) {
    if (std::isnan(totals[thread]) || agree(sums[thread], totals[thread], sizes[thread])) continue;
    fail_block(fmt::format("the paths' {} does not add up to the total of thread {}", metric.name, thread));
  }
}

Cells read_regions(StoreReader& reader, const TrialInfo& info, std::int64_t owner) {
  Cells cells;
  reader.scan(info, owner, EventKind::region,
              [&](EventIndex event, const Column& column) { cells.emplace(event, column); });
  return cells;
}

void check_metric(StoreReader& reader, const TrialInfo& info, const Trial& trial,
                  const StoredMetric& metric) {
  const MetricSummary computed = summarise(trial, {metric, read_regions(reader, info, metric.index),
                                                   metric.total_max, reader.spreads(info, metric.index)});
  const std::vector<double> totals = reader.thread_totals(info, metric);
  const bool adds_up = std::equal(totals.begin(), totals.end(), computed.thread_totals.begin(),
                                  [](double a, double b) { return agree(a, b); });
  expect(
      adds_up && agree(metric.total_sum, computed.total_sum) && agree(metric.total_max, computed.total_max),
      fmt::format("the regions' {} does not add up to the threads' totals", metric.name));
  if (metric.name == info.time_metric && !std::isnan(info.runtime_s)) {
    expect(agree(info.runtime_s, metric.total_max / metric.stored_per_unit),
           "its run time differs from its blocks");
  }
  check_statistics(reader.region_statistics(info, metric.index), computed, trial.events, metric.name);
  check_paths(reader, info, metric, totals);
}

}  // namespace

std::vector<Damage> check_file(StoreReader& reader) {
  std::vector<Damage> damage;
  try {
    for (Query query(reader.connection(), "PRAGMA integrity_check(20)"); query.next();) {
      if (query.bytes(0) != "ok") damage.push_back({std::nullopt, query.text(0)});
    }
    for (const TrialId id : lost_trials(reader))
      damage.push_back(
          {std::nullopt, fmt::format("it has rows of a trial @{} that it does not list", number(id))});
  } catch (const SqliteError& error) {
    damage.push_back({std::nullopt, error.what()});
  }
  return damage;
}

std::optional<Damage> check_trial(StoreReader& reader, const TrialInfo& trial) {
  try {
    const Trial skeleton{.threads = reader.threads(trial),
                         .events = reader.events(trial),
                         .calls = read_regions(reader, trial, calls_owner),
                         .ranks = trial.ranks};
    check_blocks(reader, trial, skeleton.events.size());
    const auto metrics = reader.metrics(trial);
    expect(metrics.size() == reader.find_blocks(trial, {thread_totals_kind}).size(), "a metric is missing");
    for (const StoredMetric& metric : metrics) check_metric(reader, trial, skeleton, metric);
    reader.counters(trial);
    check_timed_blocks(reader, trial);
    read_verified_rows(reader, trial);
    return std::nullopt;
  } catch (const DamagedTrial& error) {
    return Damage{trial, error.reason};
  } catch (const Error& error) {
    return Damage{trial, error.what()};
  }
}

Table damage_table(const std::vector<Damage>& damage) {
  Table table{trial_fields(Audience::all, {{"application", "Application", Style::name},
                                           {"experiment", "Experiment", Style::name},
                                           {"problem", "Problem", Style::sentence}})};
  for (const auto& [trial, problem] : damage) {
    table.rows.push_back(trial ? trial_row(*trial, {trial->application, trial->experiment, problem})
                               : std::vector<Value>{{}, {}, {}, {}, problem});
  }
  return table;
}

}  // namespace perfvault
