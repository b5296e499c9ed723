#include "engine/profile/region_order.hpp"

#include <algorithm>
#include <cmath>

#include "engine/activity.hpp"
#include "engine/event_names.hpp"

namespace perfvault {

std::vector<std::string> region_order(StoreReader& reader, TrialInfo trial) {
  constexpr std::size_t most_regions = 64;
  if (trial.focus) trial = reader.trial(trial.id).value();
  TrialView whole(reader, std::move(trial));
  if (whole.metrics().empty()) return {};
  const std::vector<RegionSummary> regions = Measure(whole, "").regions();
  std::vector<Event> events;
  events.reserve(regions.size());
  for (const RegionSummary& summary : regions) events.push_back(*summary.region);
  const std::vector<EventClass> classes = classify_events(events, {});

  std::map<std::string, double> costs;
  for (std::size_t at = 0; at < regions.size(); ++at) {
    // A timeline names a sample under an MPI call after that call.
    const bool is_call = classes[at].activity == Activity::communication && !classes[at].has(trait::internal);
    costs[match_key(events[at])] += std::fmax(is_call ? regions[at].inclusive : regions[at].exclusive, 0);
  }
  std::vector<std::string> keys;
  keys.reserve(costs.size());
  for (const auto& entry : costs) keys.push_back(entry.first);
  std::ranges::stable_sort(keys, std::greater{}, [&](const std::string& key) { return costs.at(key); });
  keys.resize(std::min(keys.size(), most_regions));
  return keys;
}

}  // namespace perfvault
