#pragma once

#include <span>

#include "schema/trial.hpp"

namespace perfvault {

/// Of one value on many threads. One value that is not finite makes them all unknown.
struct Statistics {
  double sum = unknown;
  double mean = unknown;
  double min = unknown;
  double max = unknown;
  double stddev = unknown;  // population form
};

/// Over `population` places, of which those beyond `values` count as 0.
Statistics statistics(std::span<const double> values, std::size_t population);
inline Statistics statistics(std::span<const double> values) { return statistics(values, values.size()); }
/// With n - 1 below the line. Unknown for fewer than two values.
double sample_stddev(std::span<const double> values);
/// Interpolates between the two nearest values; 0.5 is the median. Unknown for none, or if one is unknown.
double quantile(std::vector<double> values, double fraction);

/// One region's row of a flat profile, in the metric's stored unit.
struct RegionStatistics {
  std::int64_t event = 0;                       // its id in a store; before that, its index in the trial
  std::optional<std::int64_t> threads_present;  // unknown with sums only
  double calls = unknown;
  Statistics exclusive;
  Statistics inclusive;
};

/// What the store keeps of a metric besides its cells, in its stored unit.
struct MetricSummary {
  std::vector<double>
      thread_totals;  // the sum of the regions' exclusive values; of a level, its highest value
  double total_sum = unknown;
  double total_max = unknown;
  std::int64_t irregular_values = 0;  // regions' values that are negative, infinite or not a number
  std::vector<RegionStatistics> regions;
};

std::string irregular_values_note(std::string_view metric, std::int64_t count);

/// The columns must be in thread order.
MetricSummary summarise(const Trial& trial, const MetricValues& values);

}  // namespace perfvault
