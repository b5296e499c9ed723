#include "engine/scaling/study_regions.hpp"

#include <fmt/core.h>

#include "engine/event_names.hpp"
#include "schema/base/error.hpp"

namespace perfvault {

std::vector<StudyRegion> study_regions(StoreReader& reader, const std::vector<TrialInfo>& runs,
                                       const AnalysisOptions& options) {
  std::map<std::string, StudyRegion> by_key;
  MatchKeys keys;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    TrialView trial(reader, runs[run]);
    const std::vector<RegionSummary> summaries = Measure(trial, options.metric_or_time()).regions();
    keys.add_trial(summaries, &RegionSummary::region);
    for (const RegionSummary& summary : summaries) {
      StudyRegion& matched = by_key[keys.of(*summary.region)];
      matched.region = *summary.region;
      matched.exclusive.resize(runs.size());
      matched.inclusive.resize(runs.size());
      matched.exclusive[run] += summary.exclusive;
      matched.inclusive[run] += summary.inclusive;
    }
  }
  std::vector<const Event*> named;
  for (const auto& entry : by_key) named.push_back(&entry.second.region);
  const auto labels = region_labels(named);
  std::vector<StudyRegion> regions;
  for (auto& entry : by_key) {
    entry.second.label = labels[regions.size()];
    regions.push_back(std::move(entry.second));
  }
  return regions;
}

void for_each_study(const Scaling& scaling, std::string_view analysis, std::vector<std::string>& notes,
                    const std::function<void(const ScalingSeries&)>& analyse) {
  std::vector<std::string> refusals;
  for (const ScalingSeries& series : scaling.series) {
    if (series.points.size() > 1) {
      analyse(series);
      continue;
    }
    refusals.push_back(
        fmt::format("{} is not available for {}: it needs runs on two processor counts, and all have {}",
                    analysis, series.name(), series.points[0].processors));
  }
  if (!refusals.empty() && refusals.size() == scaling.series.size()) throw NotAvailable(refusals[0]);
  for (const std::string& refusal : refusals) notes.push_back("The " + refusal + ".");
}

}  // namespace perfvault
