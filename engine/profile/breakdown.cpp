#include "engine/profile/breakdown.hpp"

#include <algorithm>
#include <cmath>

#include "engine/balance/rank_sums.hpp"
#include "engine/event_names.hpp"
#include "engine/processors.hpp"
#include "engine/profile/region_order.hpp"
#include "schema/base/error.hpp"

namespace perfvault {
namespace {

struct RegionShares {
  const Event* region = nullptr;
  std::map<std::size_t, double> by_row;
  double largest = 0;
};

/// The whole is the run time on every processor, so the working share is the parallel efficiency.
void add_activities(Breakdown::Row& row, Measure& measure, const ActivityRules& rules,
                    std::vector<std::string>& notes) try {
  ProcessorActivity activity;
  double runtime = 0, mean_total = 0;
  if (has_ranks_without_threads(row.trial)) {
    const MeanRank mean = mean_rank(measure, rules, notes);
    activity = {{mean.activity}, mean.blind_spot.has_value()};
    runtime = mean.runtime;
  } else {
    activity = processor_activity(measure, rules, "a division by activity", notes);
  }
  for (const ThreadActivity& thread : activity.processors) {
    runtime = std::max(runtime, thread.total);
    mean_total += thread.total / static_cast<double>(activity.processors.size());
  }
  row.activities = mean_parts(activity.processors);
  row.unmeasured = std::max(0.0, 1 - mean_total / runtime);
  for (double& share : row.activities) share /= runtime;
  row.has_blind_spot = activity.has_blind_spot;
  if (std::isnan(unless_blindly_perfect(row.activities[0], row.has_blind_spot))) row.forget_activities();
} catch (const NotAvailable&) {
  row.forget_activities();
}

}  // namespace

Breakdown breakdown(StoreReader& reader, const std::vector<TrialInfo>& trials, const AnalysisOptions& options,
                    std::size_t most_regions) {
  Breakdown result;
  std::map<std::string, RegionShares> by_key;
  MatchKeys keys;
  for_each_available(reader, trials, result.notes, [&](TrialView& trial) {
    Measure measure(trial, options.metric);
    measure.require_additive("a division by region");
    const double sum = measure.sum();
    if (!(sum > 0 && std::isfinite(sum))) throw NotAvailable(trial.info().label() + " has no known total.");
    const std::vector<RegionSummary> summaries = measure.regions();
    keys.add_trial(summaries, &RegionSummary::region);
    for (const RegionSummary& summary : summaries) {
      if (!std::isfinite(summary.exclusive)) continue;
      RegionShares& shares = by_key[keys.of(*summary.region)];
      shares.region = summary.region;
      shares.largest = std::max(shares.largest, shares.by_row[result.rows.size()] += summary.exclusive / sum);
    }
    std::vector<std::string> notes = measure.notes();
    add_activities(result.rows.emplace_back(Breakdown::Row{trial.info()}), measure, options.rules, notes);
    result.metric = measure.name();
    result.unit = measure.unit();
    add_notes(result.notes, notes);
  });

  std::vector<RegionShares*> ranked;
  for (auto& entry : by_key) {
    if (entry.second.largest >= 0.01) ranked.push_back(&entry.second);
  }
  std::stable_sort(ranked.begin(), ranked.end(), [](auto* a, auto* b) { return a->largest > b->largest; });
  ranked.resize(std::min(ranked.size(), most_regions));
  std::vector<const Event*> regions;
  for (RegionShares* shares : ranked) {
    regions.push_back(shares->region);
    result.region_keys.push_back(match_key(*shares->region));
    for (std::size_t row = 0; row < result.rows.size(); ++row)
      result.rows[row].regions.push_back(shares->by_row[row]);
  }
  if (!result.rows.empty()) result.region_order = region_order(reader, result.rows.back().trial);
  result.regions = region_labels(regions);
  return result;
}

}  // namespace perfvault
