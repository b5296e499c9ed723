#include "schema/statistics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "schema/parallel.hpp"
#include "schema/text.hpp"

namespace perfvault {
namespace {

/// Below this many cells, starting other threads costs more than it saves.
constexpr std::size_t cells_worth_sharing = 200'000;

RegionStatistics region_statistics(const Trial& trial, const Metric& metric, EventIndex event,
                                   const Column& column) {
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
  }
  if (const auto calls = trial.calls.find(event); calls != trial.calls.end()) {
    region.calls = statistics(calls->second.exclusive).sum;
  }
  return region;
}

void add_to_totals(MetricSummary& summary, const Metric& metric, const Column& column, bool has_exclusive) {
  const auto irregular = [](double value) { return !(value >= 0 && value < HUGE_VAL); };
  std::int64_t count = 0;
  for (std::size_t cell = 0; cell < column.size(); ++cell) {
    double& total = summary.thread_totals[metric.sums_only ? 0 : column.threads[cell]];
    if (metric.additive) {
      total += column.exclusive[cell];
      count += (has_exclusive && irregular(column.exclusive[cell])) || irregular(column.inclusive[cell]);
    } else {
      total = std::fmax(total, column.inclusive[cell]);
      count += !std::isfinite(column.inclusive[cell]);
    }
  }
  summary.irregular_values += count;
}

}  // namespace

Statistics statistics(std::span<const double> values, std::size_t population) {
  const std::size_t absent = population - values.size();
  Statistics result{.sum = 0, .min = absent > 0 ? 0 : HUGE_VAL, .max = absent > 0 ? 0 : -HUGE_VAL};
  for (const double value : values) {
    result.sum += value;
    result.min = std::min(result.min, value);
    result.max = std::max(result.max, value);
  }
  if (population == 0 || !std::isfinite(result.sum)) return {};
  // Rounding must not put the mean of equal values beside them.
  result.mean = std::clamp(result.sum / static_cast<double>(population), result.min, result.max);

  // A second pass, since sums of squares cancel badly when threads are alike.
  double squares = static_cast<double>(absent) * result.mean * result.mean;
  for (const double value : values) squares += (value - result.mean) * (value - result.mean);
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
    if (trial.events[entry.first].kind != EventKind::region || entry.second.size() == 0) continue;
    regions.push_back(&entry);
    cells += entry.second.size();
  }
  // A source that gives inclusive values only has nothing irregular about it.
  const bool has_exclusive = std::any_of(regions.begin(), regions.end(), [](const auto* region) {
    const auto& exclusive = region->second.exclusive;
    return !std::all_of(exclusive.begin(), exclusive.end(), [](double value) { return std::isnan(value); });
  });
  summary.regions.resize(regions.size());
  const auto work = [&](std::size_t task) {
    if (task > 0) {
      summary.regions[task - 1] =
          region_statistics(trial, metric, regions[task - 1]->first, regions[task - 1]->second);
      return;
    }
    for (const auto* region : regions) add_to_totals(summary, metric, region->second, has_exclusive);
  };
  if (cells >= cells_worth_sharing) {
    parallel_for(regions.size() + 1, work);
  } else {
    for (std::size_t task = 0; task <= regions.size(); ++task) work(task);
  }

  for (double& total : summary.thread_totals) total = std::isfinite(total) ? total : unknown;
  if (metric.additive) {
    const Statistics totals = statistics(summary.thread_totals);
    summary.total_sum = totals.sum;
    summary.total_max = metric.sums_only ? unknown : totals.max;
  } else {
    for (const double total : summary.thread_totals) summary.total_max = std::fmax(summary.total_max, total);
  }
  return summary;
}

}  // namespace perfvault
