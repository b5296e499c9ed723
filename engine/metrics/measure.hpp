#pragma once

#include "engine/trial_view.hpp"

namespace perfvault {

class MetricExpression;

/// A row of a flat profile, in the measure's unit. Statistics are over all the trial's threads.
struct RegionSummary {
  const Event* region = nullptr;  // lives as long as the reader and the focus; copy what a result keeps
  std::optional<std::int64_t> threads_present;
  double calls = unknown;
  /// The one figure for all threads: a sum; for a ratio, the ratio of sums; for a level, its highest value.
  double exclusive = unknown;
  double inclusive = unknown;
  Statistics exclusive_statistics;  // unknown for a ratio
  Statistics inclusive_statistics;
};

/// What `--metric` means for one trial: a metric, a named metric or an expression. Gives values in its unit.
class Measure {
 public:
  /// An empty `metric` is time; in a trial without time it is the first metric, and a note says so.
  /// Throws NotAvailable, with the nearest names, if the trial lacks it.
  Measure(TrialView& trial, std::string_view metric);
  ~Measure();

  TrialView& trial() const { return trial_; }
  const std::string& name() const { return name_; }
  const std::string& unit() const { return unit_; }
  bool additive() const { return additive_; }
  bool sums_only() const { return sums_only_; }
  /// False within a region of a flat profile: its totals are exact, but their regions and activities unknown.
  bool knows_callees() const { return knows_callees_; }
  /// What a reader of its values must be told. Pass these on in every result.
  const std::vector<std::string>& notes() const { return notes_; }

  /// Each throws NotAvailable, in words that name the `analysis`.
  void require_additive(std::string_view analysis) const;
  void require_threads(std::string_view analysis) const;
  void require_callees(std::string_view analysis) const;

  /// Over all threads and regions; for a ratio, the ratio of sums; for a level, its highest value.
  double sum();
  /// The run's one figure. For a time it is the largest thread total (unknown with sums only), otherwise
  /// `sum()`. In an expression with a tag, which is a figure of the whole run, times likewise stand for the
  /// run's.
  double total();
  /// A value a thread; with sums only, one value.
  std::vector<double> thread_totals();

  /// Visits the columns of one kind in event order. With `wanted`, which rises, it reads those blocks only.
  void scan(EventKind kind, const ColumnVisitor& visit, const std::vector<EventIndex>* wanted = nullptr);
  Column column(EventIndex event);

  /// From the statistics table, so they cost the same for any number of threads.
  std::vector<RegionSummary> regions();
  /// The one figures (`exclusive`, `inclusive`, `calls`) of these regions together, by their ids in the
  /// store. Nothing if the trial has none of them.
  std::optional<RegionSummary> regions_together(std::span<const std::int64_t> event_ids);

 private:
  double combine(std::span<const double> values);
  RegionSummary summary_of(const RegionStatistics& stored, const StoredMetric& metric) const;
  void scan_expression(EventKind kind, const ColumnVisitor& visit, const std::vector<EventIndex>* wanted);

  TrialView& trial_;
  std::string name_;
  std::string unit_;
  bool additive_ = true;
  bool sums_only_ = false;
  bool knows_callees_ = true;
  std::vector<std::string> notes_;
  std::vector<const StoredMetric*> inputs_;
  std::unique_ptr<MetricExpression> expression_;  // null for a plain metric
};

/// The trials with this focus, if there is one, and each with its run time in it.
std::vector<TrialInfo> focus_trials(StoreReader& reader, std::vector<TrialInfo> trials,
                                    const std::shared_ptr<Focus>& focus);

}  // namespace perfvault
