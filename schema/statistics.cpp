#include "schema/statistics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "schema/base/parallel.hpp"
#include "schema/base/text.hpp"
#include "schema/folded_cells.hpp"

namespace perfvault {
namespace {

/// Below this many cells, starting other threads costs more than it saves.
constexpr std::size_t cells_worth_sharing = 200'000;

using Pair = double __attribute__((vector_size(16)));

/// Visits values four at a time, as two pairs, since a single running sum waits for each addition. Returns
/// those that are left over.
template <class Visit>
std::span<const double> for_each_pair(std::span<const double> values, Visit visit) {
  for (; values.size() >= 4; values = values.subspan(4)) {
    visit(0, Pair{values[0], values[1]});
    visit(1, Pair{values[2], values[3]});
  }
  return values;
}

double total(const std::array<Pair, 2>& sums) {
  return (sums[0][0] + sums[0][1]) + (sums[1][0] + sums[1][1]);
}

double finite_sum(std::span<const double> values) {
  std::array<Pair, 2> sums{};
  const auto rest = for_each_pair(values, [&](std::size_t lane, Pair pair) { sums[lane] += pair; });
  const double sum = std::accumulate(rest.begin(), rest.end(), total(sums));
  return std::isfinite(sum) && !values.empty() ? sum : unknown;
}

/// As with threads, a rank that lacks the region counts as 0.
void add_spread(RegionStatistics& region, const RankSpread& spread, std::optional<std::int64_t> ranks) {
  region.threads_present = spread.ranks;
  const auto add = [&](Statistics& values, const RankSpread::Range& range) {
    values.max = range.max;
    if (ranks && spread.ranks) values.min = *spread.ranks < *ranks ? std::min(range.min, 0.0) : range.min;
  };
  add(region.exclusive, spread.exclusive);
  add(region.inclusive, spread.inclusive);
}

RegionStatistics region_statistics(const Trial& trial, const MetricValues& values, EventIndex event,
                                   const Column& cells) {
  const Metric& metric = values.metric;
  const Column& column = unfolded(cells);
  // A level is not 0 where it was not read.
  const std::size_t population = metric.additive && !metric.sums_only ? trial.threads.size() : column.size();
  RegionStatistics region{.event = event,
                          .threads_present = static_cast<std::int64_t>(column.size()),
                          .exclusive = statistics(column.exclusive, population),
                          .inclusive = statistics(column.inclusive, population)};
  if (metric.sums_only && metric.additive) {
    region = {.event = event,
              .exclusive = {.sum = region.exclusive.sum},
              .inclusive = {.sum = region.inclusive.sum}};
    if (const auto spread = values.spreads.find(event); spread != values.spreads.end())
      add_spread(region, spread->second, trial.ranks);
  }
  if (const auto calls = trial.calls.find(event); calls != trial.calls.end())
    region.calls = finite_sum(unfolded(calls->second).exclusive);
  return region;
}

void add_to_totals(std::vector<double>& totals, const Metric& metric, const Column& column) {
  for (std::size_t cell = 0; cell < column.size(); ++cell) {
    double& total = totals[metric.sums_only ? 0 : column.threads[cell]];
    total = metric.additive ? total + column.exclusive[cell] : std::fmax(total, column.inclusive[cell]);
  }
}

std::int64_t count_irregular(const Metric& metric, const Column& column, bool has_exclusive) {
  const auto irregular = [&](double value) {
    return !std::isfinite(value) || (metric.additive && value < 0);
  };
  std::int64_t count = 0;
  for (std::size_t cell = 0; cell < column.size(); ++cell) {
    count += (metric.additive && has_exclusive && irregular(column.exclusive[cell])) ||
             irregular(column.inclusive[cell]);
  }
  return count;
}

}  // namespace

Statistics statistics(std::span<const double> values, std::size_t population) {
  const std::size_t absent = population - values.size();
  const double start = absent > 0 || values.empty() ? 0 : values.front();
  std::array<Pair, 2> sums{};
  std::array<Pair, 2> least{Pair{start, start}, Pair{start, start}};
  std::array<Pair, 2> most = least;
  const auto rest = for_each_pair(values, [&](std::size_t lane, Pair pair) {
    sums[lane] += pair;
    least[lane] = pair < least[lane] ? pair : least[lane];
    most[lane] = pair > most[lane] ? pair : most[lane];
  });
  Statistics result{.sum = total(sums),
                    .min = std::min({least[0][0], least[0][1], least[1][0], least[1][1]}),
                    .max = std::max({most[0][0], most[0][1], most[1][0], most[1][1]})};
  for (const double value : rest) {
    result.sum += value;
    result.min = std::min(result.min, value);
    result.max = std::max(result.max, value);
  }
  if (population == 0 || !std::isfinite(result.sum)) return {};
  // Rounding must not put the mean of equal values beside them.
  result.mean = std::clamp(result.sum / static_cast<double>(population), result.min, result.max);

  // A second pass, since sums of squares cancel badly when threads are alike.
  sums = {};
  for_each_pair(values, [&](std::size_t lane, Pair pair) {
    sums[lane] += (pair - result.mean) * (pair - result.mean);
  });
  double squares = total(sums) + static_cast<double>(absent) * result.mean * result.mean;
  for (const double value : rest) squares += (value - result.mean) * (value - result.mean);
  result.stddev = std::isfinite(squares) ? std::sqrt(squares / static_cast<double>(population)) : unknown;
  return result;
}

double sample_stddev(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  return count < 2 ? unknown : statistics(values).stddev * std::sqrt(count / (count - 1));
}

double quantile(std::vector<double> values, double fraction) {
  if (values.empty() ||
      std::any_of(values.begin(), values.end(), [](double value) { return std::isnan(value); })) {
    return unknown;
  }
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(position);
  std::nth_element(values.begin(), below, values.end());
  const double beyond = position - std::floor(position);
  return beyond == 0 ? *below : std::lerp(*below, *std::min_element(below + 1, values.end()), beyond);
}

std::string irregular_values_note(std::string_view metric, std::int64_t count) {
  return fmt::format(
      "{} has {} that are negative, infinite or unknown. Negative ones count as they are; "
      "the others make their sums and means unknown.",
      metric, counted(static_cast<std::size_t>(count), "value"));
}

MetricSummary summarise(const Trial& trial, const MetricValues& values) {
  const Metric& metric = values.metric;
  MetricSummary summary;
  summary.thread_totals.assign(metric.sums_only ? 1 : trial.threads.size(), metric.additive ? 0 : unknown);

  std::vector<Cells::const_pointer> regions;
  std::size_t cells = 0;
  for (const auto& entry : values.cells) {
    if (trial.events[entry.first].kind != EventKind::region || cell_count(entry.second) == 0) continue;
    regions.push_back(&entry);
    cells += cell_count(entry.second);
  }
  // A source that gives inclusive values only has nothing irregular about it.
  const bool has_exclusive = std::any_of(regions.begin(), regions.end(), [](const auto* region) {
    const auto& exclusive = unfolded(region->second).exclusive;
    return !std::all_of(exclusive.begin(), exclusive.end(), [](double value) { return std::isnan(value); });
  });
  summary.regions.resize(regions.size());
  const auto work = [&](std::size_t task) {
    if (task > 0) {
      summary.regions[task - 1] =
          region_statistics(trial, values, regions[task - 1]->first, regions[task - 1]->second);
      return;
    }
    for (const auto* region : regions) add_to_totals(summary.thread_totals, metric, unfolded(region->second));
  };
  if (cells >= cells_worth_sharing) {
    parallel_for(regions.size() + 1, work);
  } else {
    for (std::size_t task = 0; task <= regions.size(); ++task) work(task);
  }

  for (std::size_t index = 0; index < regions.size(); ++index) {
    const RegionStatistics& region = summary.regions[index];
    if (region.exclusive.min >= 0 && region.inclusive.min >= 0) continue;  // false too if one is not finite
    summary.irregular_values += count_irregular(metric, unfolded(regions[index]->second), has_exclusive);
  }
  for (double& total : summary.thread_totals) total = std::isfinite(total) ? total : unknown;
  if (metric.additive) {
    const Statistics totals = statistics(summary.thread_totals);
    summary.total_sum = totals.sum;
    summary.total_max = metric.sums_only ? values.total_max : totals.max;
  } else {
    for (const double total : summary.thread_totals) summary.total_max = std::fmax(summary.total_max, total);
  }
  return summary;
}

}  // namespace perfvault
