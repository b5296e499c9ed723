#include "engine/regression/matched_regions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/metrics/metric_expression.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {

std::size_t RegionMatcher::function_of(const Event& region) {
  const auto known = by_id_.find(region.id);
  return known != by_id_.end() ? known->second : match(region);
}

std::size_t RegionMatcher::match(const Event& region) {
  const auto [entry, is_new] = by_key_.try_emplace(keys_.of(region), functions_.size());
  if (is_new) functions_.push_back({&region});
  const auto [known, is_first] = by_id_.try_emplace(region.id, entry->second);
  if (!is_first && known->second == entry->second) return known->second;
  if (!is_first) std::erase(functions_[known->second].event_ids, region.id);
  functions_[entry->second].event_ids.push_back(region.id);
  return known->second = entry->second;
}

/// Which function a throttled timer is shows only beside the other regions of its trial.
void RegionMatcher::match_new(const std::vector<RegionSummary>& regions) {
  std::vector<const Event*> unseen;
  for (const RegionSummary& one : regions) {
    if (profiled_.insert(one.region->id).second) unseen.push_back(one.region);
  }
  if (!unseen.empty()) keys_.add_trial(regions, &RegionSummary::region);
  for (const Event* region : unseen) match(*region);
}

std::vector<std::string> RegionMatcher::labels(const std::vector<std::size_t>& functions) const {
  std::vector<const Event*> regions;
  regions.reserve(functions.size());
  for (const std::size_t function : functions) regions.push_back(&region(function));
  return region_labels(regions);
}

const std::vector<const Event*>& RegionMatcher::all_regions() {
  if (all_regions_) return *all_regions_;
  for (const Event* region : all_regions_.emplace(reader_.regions())) function_of(*region);
  return *all_regions_;
}

std::vector<MatchedRegion> RegionMatcher::profile(Measure& measure) {
  const std::vector<RegionSummary> regions = measure.regions();
  match_new(regions);
  std::vector<std::pair<std::size_t, const RegionSummary*>> sorted;
  sorted.reserve(regions.size());
  for (const RegionSummary& one : regions) sorted.emplace_back(function_of(*one.region), &one);
  std::ranges::sort(sorted);

  std::vector<MatchedRegion> matched;
  for (auto next = sorted.begin(); next != sorted.end();) {
    const std::size_t function = next->first;
    RegionSummary all = *next->second;
    functions_[function].region = all.region;
    std::vector<std::int64_t> ids;
    for (; next != sorted.end() && next->first == function; ++next) ids.push_back(next->second->region->id);
    if (ids.size() > 1) all = measure.regions_together(ids).value_or(all);
    matched.push_back({function, all.calls, all.exclusive, all.inclusive, all.exclusive_statistics.max});
  }
  return matched;
}

std::optional<MatchedRegion> RegionMatcher::find(Measure& measure, std::size_t function) {
  constexpr std::size_t most_look_ups = 200;  // a function that moves often has an id for each line
  all_regions();
  if (functions_[function].event_ids.size() > most_look_ups) {
    const auto regions = profile(measure);
    const auto found = std::ranges::find(regions, function, &MatchedRegion::function);
    return found == regions.end() ? std::nullopt : std::optional(*found);
  }
  const auto all = measure.regions_together(functions_[function].event_ids);
  if (!all) return std::nullopt;
  return MatchedRegion{function, all->calls, all->exclusive, all->inclusive};
}

std::vector<std::size_t> RegionMatcher::named(std::string_view typed, const std::vector<TrialInfo>& trials) {
  // Another application's exact name must not hide the name that these trials have.
  const auto readings = readings_of_name(all_regions(), typed);
  std::size_t best = readings.size() == 1 ? 0 : readings.size();
  for (auto trial = trials.begin(); trial != trials.end() && best > 0; ++trial) {
    const std::vector<Event> events = reader_.events(*trial);
    const auto is_in_trial = [&](const Event* region) {
      return std::ranges::find(events, region->id, &Event::id) != events.end();
    };
    for (std::size_t at = 0; at < best; ++at) {
      if (std::ranges::any_of(readings[at], is_in_trial)) best = at;
    }
  }
  std::set<std::size_t> functions;
  for (const Event* region : readings[best < readings.size() ? best : 0]) {
    const std::size_t function = function_of(*region);
    functions_[function].region = region;
    functions.insert(function);
  }
  return {functions.begin(), functions.end()};
}

bool has_wall_times_only(Measure& measure) { return measure.sums_only() && measure.total() == measure.sum(); }

double processors_sharing(Measure& measure) {
  if (measure.unit() != "s" || !measure.additive() || has_wall_times_only(measure)) return 1;
  const TrialInfo& trial = measure.trial().info();
  const std::int64_t count = trial.processors > 0 ? *trial.processors : trial.threads.value_or(0);
  return count > 0 && (!measure.sums_only() || !trial.threads) ? static_cast<double>(count) : unknown;
}

bool are_comparable(const Measure& a, const Measure& b) {
  return a.unit() == b.unit() && a.additive() == b.additive() &&
         (a.unit() == "s" || a.name() == b.name() || lower_case(a.name()) == lower_case(b.name()));
}

void expect_comparable(const Measure& first, const Measure& other, std::vector<std::string>& notes) {
  if (!are_comparable(first, other)) {
    throw NotAvailable(
        fmt::format("{} has {} ({}) and {} has {} ({}), which cannot be compared; choose a metric that "
                    "both have with {}",
                    first.trial().info().label(), first.name(), first.unit(), other.trial().info().label(),
                    other.name(), other.unit(), mention("metric")));
  }
  if (lower_case(first.name()) != lower_case(other.name()))
    add_notes(notes,
              {fmt::format("Time is {} in some trials and {} in others.", first.name(), other.name())});
}

std::optional<bool> is_higher_better(const Measure& measure) {
  for (const StoredMetric& metric : measure.trial().metrics()) {
    if (metric.name == measure.name()) return is_rate(metric);
  }
  return MetricExpression(measure.trial(), measure.name()).higher_is_better();
}

std::string ask_for_direction(std::string_view metric) {
  return fmt::format("'{}' does not show which way is worse; give {} or {}", metric,
                     mention("better", "lower"), mention("better", "higher"));
}

}  // namespace perfvault
