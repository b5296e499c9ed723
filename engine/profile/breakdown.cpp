#include "engine/profile/breakdown.hpp"

#include <algorithm>
#include <cmath>

#include "engine/event_names.hpp"
#include "engine/processors.hpp"
#include "schema/base/error.hpp"

namespace perfvault {
namespace {

struct RegionShares {
  const Event* region = nullptr;
  std::map<std::size_t, double> by_row;
  double largest = 0;
};

std::array<double, activity_count> activity_shares(Measure& measure, const ActivityRules& rules,
                                                   std::vector<std::string>& notes) {
  std::array<double, activity_count> shares{};
  double total = 0;
  try {
    for (const ThreadActivity& thread :
         processor_activity(measure, rules, "a division by activity", notes).processors) {
      total += thread.total;
      for (std::size_t part = 0; part < activity_count; ++part) shares[part] += thread.parts[part];
    }
  } catch (const NotAvailable&) {
    total = unknown;
  }
  for (double& share : shares) share /= total;
  return shares;
}

}  // namespace

Breakdown breakdown(StoreReader& reader, const std::vector<TrialInfo>& trials, const AnalysisOptions& options,
                    std::size_t most_regions) {
  Breakdown result;
  std::map<std::string, RegionShares> by_key;
  for_each_available(reader, trials, result.notes, [&](TrialView& trial) {
    Measure measure(trial, options.metric);
    measure.require_additive("a division by region");
    const double sum = measure.sum();
    if (!(sum > 0 && std::isfinite(sum))) throw NotAvailable(trial.info().label() + " has no known total.");
    for (const RegionSummary& summary : measure.regions()) {
      if (!std::isfinite(summary.exclusive)) continue;
      RegionShares& shares = by_key[match_key(*summary.region)];
      shares.region = summary.region;
      shares.largest = std::max(shares.largest, shares.by_row[result.rows.size()] += summary.exclusive / sum);
    }
    std::vector<std::string> notes = measure.notes();
    result.rows.push_back({trial.info(), activity_shares(measure, options.rules, notes)});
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
    for (std::size_t row = 0; row < result.rows.size(); ++row)
      result.rows[row].regions.push_back(shares->by_row[row]);
  }
  result.regions = region_labels(regions);
  return result;
}

}  // namespace perfvault
