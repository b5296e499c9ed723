// One region's, or one calling context's, value on every thread.
#pragma once

#include "engine/metrics/measure.hpp"
#include "engine/table.hpp"
#include "engine/tree/call_graph.hpp"

namespace perfvault {

enum class CostKind : std::uint8_t { exclusive, inclusive };

struct ThreadValuesOptions {
  std::string metric;
  Detail detail = Detail::frames;
  /// By default inclusive for a context and for a region with no cost of its own, otherwise exclusive.
  std::optional<CostKind> cost;
  bool processors_only = false;
  bool sorted = false;  // the largest value first
};

struct ThreadValue {
  Thread thread;
  bool present = false;  // otherwise its values are 0, or unknown if the metric does not add up
  double exclusive = 0;
  double inclusive = 0;
  double calls = unknown;
  double value = 0;  // the chosen one of the two
};

struct ThreadValues {
  TrialInfo trial;
  std::string event, label;
  std::int64_t event_id = 0;
  std::string metric, unit;
  CostKind cost = CostKind::exclusive;
  bool sorted = false;
  std::vector<ThreadValue> rows;
  Statistics statistics;  // of the finite values
  std::vector<std::string> notes;
};

/// `event` is as for `find_context`. Reads that event's blocks only.
ThreadValues thread_values(TrialView& trial, std::string_view event, const ThreadValuesOptions& options);
/// The first `limit` rows; 0 for all.
Table thread_values_table(const ThreadValues& values, std::size_t limit = 0);

/// From `low` up to but without `high`. The last bin includes its `high`.
struct HistogramBin {
  double low = 0;
  double high = 0;
  std::vector<std::int64_t> ranks;  // rising, one for each thread
};

/// Equal bins from the least finite value to the greatest; one bin if they are equal. With `bins` of 0,
/// the square root of the number of threads, from 5 to 30.
std::vector<HistogramBin> histogram(const ThreadValues& values, std::size_t bins);
Table histogram_table(const ThreadValues& values, const std::vector<HistogramBin>& bins);

}  // namespace perfvault
