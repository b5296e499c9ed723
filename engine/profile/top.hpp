#pragma once

#include "engine/activity.hpp"
#include "engine/table.hpp"

namespace perfvault {

enum class TopOrder : std::uint8_t { usual, exclusive, inclusive, calls };

struct TopOptions : AnalysisOptions {
  /// `usual` is by exclusive value. A ratio is ranked by time, since trivial regions have the extreme ratios.
  TopOrder order = TopOrder::usual;
  std::size_t limit = 20;  // 0: all
  /// Gives each row the activity that most of its cost has, for which the call tree must be read.
  bool activity_by_context = false;
};

struct TopRow {
  Event region;
  std::string label;
  Activity activity = Activity::working;
  RegionSummary values;             // without its `region`
  double share = unknown;           // see `Top::share_of`
  Statistics exclusive, inclusive;  // over the processors, whereas those of `values` are over all threads
  bool off_processors = false;      // then those two are over the threads that have the region
  double rank = 0;                  // what the rows are sorted by
  /// Of repeats: over the runs, of each one's mean over the processors, or else of its one figure.
  Statistics exclusive_runs, inclusive_runs;
  std::size_t runs_present = 1;
  double helpers_exclusive = 0, helpers_inclusive = 0;  // the parts of `values` that lie on helper threads

  std::string marked_label() const { return off_processors ? label + " *" : label; }
};

/// A flat profile.
struct Top {
  TrialInfo trial;
  std::string metric, unit;
  bool additive = true;
  bool sums_only = false;
  double sum = unknown;
  std::size_t regions = 0;  // before the limit
  std::vector<TopRow> rows;
  std::vector<std::string> notes;
  std::size_t processors = 0;
  std::size_t runs = 1;  // of several, `trial` is the last, and every figure a mean
  bool of_samples = false;
  double helpers_sum = 0;

  /// Of the cost on processors and GPU streams: a helper thread sleeps for the whole run, and would lead.
  double share_of(const TopRow& row, bool inclusive) const;
  bool by_thread() const { return additive && !sums_only && trial.threads > 1; }
};

Top top(TrialView& trial, const TopOptions& options);
Top top_of_repeats(StoreReader& reader, const std::vector<TrialInfo>& trials, const TopOptions& options);
/// Sorts the rows, keeps the first `limit` (0: all), and gives them their shares.
void rank_rows(Top& profile, std::size_t limit);

Table top_table(const Top& profile);
/// A whole number, unless it is a mean.
Value calls_value(double calls);

/// Each task's count and mean duration on CPUs beside those on GPUs, largest total first.
Table top_by_device(TrialView& trial, const TopOptions& options);
std::vector<Field> device_fields(const std::string& unit);

}  // namespace perfvault
