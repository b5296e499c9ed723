#pragma once

#include "engine/experiments/unlike_runs.hpp"
#include "engine/regression/followed_value.hpp"
#include "engine/table.hpp"

namespace perfvault {

struct HistoryOptions : FollowOptions {
  std::string order_by;  // a tag, else a metadata key; empty: the date
  std::vector<std::string> group_by;
  std::optional<bool> higher_is_better;  // otherwise told from the metric
};

struct HistoryRun {
  TrialInfo trial;
  std::size_t series = 0;
  std::string order_value;  // of the tag that orders them
  double value = unknown;   // unknown also where the region is absent
};

/// Runs that should take the same time: one experiment, processor count, group and kind of value.
struct RunSeries {
  std::string label;  // what sets it apart from the others; of a lone one, its experiment
  std::string group;  // "compiler=gcc, mesh=large"
  std::string metric, unit;
  std::string quantity;  // what a value is: "Run time", "Exclusive time per processor"
  bool higher_is_better = false;
  bool direction_known = true;
  std::vector<std::size_t> runs;  // those with a value, as positions in `History::runs`
  std::string unlike;             // if a setting splits them into levels, the sentence that says so
};

struct History {
  std::optional<Event> region;
  std::string order_by;
  bool numeric_order = false;    // every `order_value` is a number
  std::vector<HistoryRun> runs;  // in order
  std::vector<RunSeries> series;
  std::string unmeasured;  // a trial without a value that is the newest of its experiment
  std::vector<std::string> notes;

  /// Empty if the series differ in it.
  std::string unit() const;
  std::vector<double> values(const RunSeries& one) const;
  Pool pool(const RunSeries& one) const;
  /// As a number if all are; NULL where the order is by date.
  Value order_value(const HistoryRun& run) const;
};

History history(StoreReader& reader, const std::vector<TrialInfo>& trials, const HistoryOptions& options);
Table history_table(const History& history);

}  // namespace perfvault
