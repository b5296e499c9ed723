#include "engine/balance/rank_groups.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "engine/balance/clustering.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::string_view analysis = "grouping ranks";
constexpr std::size_t most_clustered_regions = 64;
constexpr std::size_t most_distinct_regions = 5;
constexpr double least_distinct_share = 0.02;  // of the group's work
constexpr std::size_t most_mapped_regions = 18;
constexpr double fewest_samples = 100;  // of a rank's work; with fewer, chance alone makes mixes differ
/// Ranks that hardly work differ by their set-up code, which is of no account.
constexpr double least_work = 0.02;  // of the run time

std::vector<const RegionCost*> working_regions(const RankProfile& profile) {
  std::vector<const RegionCost*> regions;
  for (const RegionCost& region : profile.regions) {
    if (region.is(Activity::working)) regions.push_back(&region);
  }
  return regions;
}

/// The smaller regions share the last place.
Profiles profiles_of(const RankProfile& profile) {
  const auto regions = working_regions(profile);
  const std::size_t named = std::min(regions.size(), most_clustered_regions);
  Profiles profiles{named + 1};
  profiles.costs.reserve(profile.ranks.size() * profiles.places);
  for (std::size_t rank = 0; rank < profile.ranks.size(); ++rank) {
    double rest = profile.threads[profile.ranks[rank].busiest][Activity::working];
    for (std::size_t place = 0; place < named; ++place)
      rest -= profiles.costs.emplace_back(regions[place]->by_rank[rank]);
    profiles.costs.push_back(std::max(rest, 0.0));
  }
  return profiles;
}

bool has_enough_work(const RankProfile& profile) {
  const Statistics work = statistics(profile.work);
  return work.max >= least_work * profile.runtime && work.mean >= fewest_samples * profile.sample_period;
}

RankGroup describe_group(const RankProfile& profile, std::vector<std::size_t> members) {
  RankGroup group{std::move(members)};
  std::vector<double> work;
  for (const std::size_t member : group.members) {
    group.ranks.push_back(profile.ranks[member].number);
    work.push_back(profile.work[member]);
  }
  group.work = statistics(work);
  for (const RegionCost* region : working_regions(profile)) {
    double inside = 0;
    for (const std::size_t member : group.members) inside += region->by_rank[member];
    const double outside =
        std::max(0.0, std::accumulate(region->by_rank.begin(), region->by_rank.end(), -inside));
    const double mean = inside / static_cast<double>(work.size());
    const double elsewhere = outside / static_cast<double>(profile.ranks.size() - work.size());
    if (mean < 2 * elsewhere || mean - elsewhere <= least_distinct_share * group.work.mean) continue;
    group.regions.push_back({region->name, region->label, mean, elsewhere});
  }
  std::stable_sort(group.regions.begin(), group.regions.end(),
                   [](auto& a, auto& b) { return a.mean - a.mean_elsewhere > b.mean - b.mean_elsewhere; });
  group.regions.resize(std::min(group.regions.size(), most_distinct_regions));
  return group;
}

/// The regions that set each group apart, and then the largest others; waits last.
RankMap map_of(const RankProfile& profile, const std::vector<RankGroup>& groups) {
  std::vector<std::size_t> order;
  for (const RankGroup& group : groups) order.insert(order.end(), group.members.begin(), group.members.end());
  while (order.size() < profile.ranks.size()) order.push_back(order.size());

  std::vector<const RegionCost*> shown;
  const auto show = [&](const RegionCost& region) {
    if (std::find(shown.begin(), shown.end(), &region) == shown.end()) shown.push_back(&region);
  };
  for (const RankGroup& group : groups) {
    for (std::size_t at = 0; at < std::min(group.regions.size(), most_mapped_regions / groups.size()); ++at) {
      show(*std::find_if(profile.regions.begin(), profile.regions.end(),
                         [&](const RegionCost& region) { return region.label == group.regions[at].label; }));
    }
  }
  std::vector<std::pair<double, const RegionCost*>> by_sum;
  for (const RegionCost& region : profile.regions)
    by_sum.emplace_back(-std::accumulate(region.by_rank.begin(), region.by_rank.end(), 0.0), &region);
  std::sort(by_sum.begin(), by_sum.end());
  for (const auto& [negated_sum, region] : by_sum) {
    if (shown.size() < most_mapped_regions && negated_sum < 0) show(*region);
  }
  std::stable_partition(shown.begin(), shown.end(),
                        [](const RegionCost* region) { return region->is(Activity::working); });

  RankMap map;
  for (const std::size_t rank : order) map.ranks.push_back(profile.ranks[rank].number);
  for (const RegionCost* region : shown) {
    RankMap::Row& row = map.rows.emplace_back(RankMap::Row{region->label});
    for (const std::size_t rank : order) row.values.push_back(region->by_rank[rank]);
  }
  return map;
}

}  // namespace

std::vector<RankGroup> find_rank_groups(const RankProfile& profile) {
  if (!has_enough_work(profile)) return {};
  auto kinds = find_kinds(profiles_of(profile));
  if (kinds.size() < 2) return {};
  std::vector<RankGroup> groups;
  for (auto& members : kinds) groups.push_back(describe_group(profile, std::move(members)));
  return groups;
}

RankGroups rank_groups(TrialView& trial, const AnalysisOptions& options) {
  Measure measure(trial, options.metric);
  const RankProfile profile = rank_profile(measure, options.rules, analysis);
  const std::string label = trial.info().label();
  if (profile.ranks.size() < 2)
    throw NotAvailable(fmt::format("{} is not available for {}: it has one rank", analysis, label));

  RankGroups result{trial.info(), profile.metric, profile.unit, find_rank_groups(profile), unknown,
                    {},           profile.notes};
  result.map = map_of(profile, result.groups);
  if (result.groups.empty()) {
    result.notes.push_back(
        fmt::format("The {} of {} form no groups: {}.", counted(profile.ranks.size(), "rank"), label,
                    has_enough_work(profile) ? "none stand apart by the work that they do"
                                             : "too little work was measured to tell them apart"));
    return result;
  }
  double highest_mean = 0;
  for (const RankGroup& group : result.groups) highest_mean = std::max(highest_mean, group.work.mean);
  result.balance_between = statistics(profile.work).mean / highest_mean;
  if (result.groups.size() == most_kinds)
    result.notes.push_back(fmt::format("The search stops at {} groups; there may be more.", most_kinds));
  return result;
}

Table rank_groups_table(const RankGroups& result) {
  Table table{trial_fields(Audience::programs,
                           {{"group", "Group", Style::id},
                            {"size", "Size", Style::count},
                            {"ranks", "", Style::text, Audience::programs},
                            {"first_ranks", "Ranks", Style::sentence, Audience::people},
                            for_programs("event"),
                            {"regions", "Set apart by", Style::sentence},
                            for_programs("metric"),
                            for_programs("unit"),
                            {"work_mean", "Mean work", Style::quantity, Audience::all, result.unit},
                            {"work_max", "Max", Style::quantity, Audience::all, result.unit},
                            {"load_balance", "Balance", Style::percent},
                            {"load_balance_between", "Between", Style::percent}}),
              {},
              result.notes};
  for (const RankGroup& group : result.groups) {
    std::vector<std::string> labels;
    for (const DistinctRegion& region : group.regions) labels.push_back(region.label);
    table.rows.push_back(trial_row(
        result.trial,
        {count_value(table.rows.size() + 1), count_value(group.ranks.size()), ranges(group.ranks, SIZE_MAX),
         ranges(group.ranks, 6), labels.empty() ? Value() : group.regions[0].event,
         text_or_null(join(labels, ", ")), result.metric, result.unit, group.work.mean, group.work.max,
         group.load_balance(), result.balance_between}));
  }
  return table;
}

}  // namespace perfvault
