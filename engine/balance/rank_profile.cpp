#include "engine/balance/rank_profile.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "engine/metrics/named_metrics.hpp"

namespace perfvault {
namespace {

constexpr double usual_cycles_per_second = 2e9;
constexpr double usual_sample_period_s = 0.005;
constexpr double slight_work = 0.05;  // of the run time

void find_main_and_busiest(RankTeam& rank, const RankProfile& profile) {
  const auto work = [&](ThreadIndex thread) { return profile.threads[thread][Activity::working]; };
  const auto talk = [&](ThreadIndex thread) { return profile.threads[thread][Activity::communication]; };
  rank.main = std::ranges::max(rank.threads, {}, talk);
  rank.busiest = std::ranges::max(rank.threads, {}, work);
  // Whichever thread calls MPI stands for the rank, however little it works.
  if (talk(rank.main) > work(rank.busiest) && work(rank.busiest) < slight_work * profile.runtime)
    rank.busiest = rank.main;
}

void add_summaries(RankProfile& profile, const std::vector<Event>& events,
                   const std::vector<RegionSummary>& summaries) {
  std::unordered_map<std::int64_t, const RegionSummary*> by_id;
  for (const RegionSummary& summary : summaries) by_id.emplace(summary.region->id, &summary);
  for (RegionCost& region : profile.regions) {
    const auto found = by_id.find(events[region.event].id);
    if (found == by_id.end()) continue;
    const RegionSummary& summary = *found->second;
    region.calls = summary.calls;
    region.inclusive = summary.inclusive;
    region.is_outermost = !profile.sampled && region.is(Activity::working) &&
                          summary.exclusive < summary.inclusive &&
                          summary.inclusive_statistics.max >= 0.999 * profile.runtime;
  }
}

/// Profiles seldom state their period. A coarse one shows: costs are whole multiples of the least, which
/// recurs.
double evident_sample_period(const std::vector<RegionCost>& regions) {
  constexpr std::size_t fewest_single_samples = 3;
  double least = HUGE_VAL;
  for (const RegionCost& region : regions) {
    for (const double cost : region.by_thread) least = cost > 0 ? std::min(least, cost) : least;
  }
  std::size_t singles = 0, doubles = 0;
  for (const RegionCost& region : regions) {
    for (const double cost : region.by_thread) {
      const double samples = std::round(cost / least);
      if (std::abs(cost / least - samples) > 1e-3) return 0;
      singles += samples == 1 ? 1 : 0;
      doubles += samples == 2 ? 1 : 0;
    }
  }
  return singles >= fewest_single_samples && doubles > 0 ? least : 0;
}

double sample_period_of(const RankProfile& profile) {
  if (!profile.sampled || profile.per_second == 0) return 0;
  // Round wall times are more likely a table of timers.
  return std::max(usual_sample_period_s * profile.per_second,
                  profile.is_wall_clock ? 0 : evident_sample_period(profile.regions));
}

void sum_up_ranks(RankProfile& profile) {
  for (const RankTeam& rank : profile.ranks) {
    double& work = profile.work.emplace_back(std::max(0.0, profile.threads[rank.busiest][Activity::working]));
    const ThreadActivity& main = profile.threads[rank.main];
    if (rank.threads.size() > 1) work = std::max(work, main[Activity::working] + main.team_waiting);
  }
  for (RegionCost& region : profile.regions) {
    region.by_rank.reserve(profile.ranks.size());
    for (const RankTeam& rank : profile.ranks) {
      double cost = region.by_thread[rank.busiest];
      for (const ThreadIndex thread : rank.threads) {
        if (!region.is(Activity::idle)) cost = std::max(cost, region.by_thread[thread]);
      }
      region.by_rank.push_back(cost);
    }
  }
}

}  // namespace

RankProfile rank_profile(Measure& measure, const ActivityRules& rules, std::string_view analysis) {
  TrialView& trial = measure.trial();
  RankProfile profile{trial.info(), measure.name(), measure.unit()};
  const auto processors = balance_threads(measure, rules, analysis, profile.notes);
  const ThreadActivities activities = thread_activities(measure, rules);
  profile.threads = activity_by_thread(measure, activities);
  profile.blind_spot = find_blind_spot(trial, activities, processors);
  const StoredMetric* cycles = find_counter(trial, HardwareCount::cycles);
  if (cycles != nullptr && cycles->name == profile.metric) profile.per_second = usual_cycles_per_second;
  if (profile.unit == "s") profile.per_second = 1;
  profile.is_wall_clock = std::ranges::any_of(trial.metrics(), [&](const StoredMetric& metric) {
    return metric.name == profile.metric && metric.clock == Clock::wall;
  });

  for (const ThreadIndex processor : processors) {
    const Thread& thread = trial.threads()[processor];
    if (profile.ranks.empty() || profile.ranks.back().number != thread.rank)
      profile.ranks.push_back({thread.rank, thread.host});
    RankTeam& rank = profile.ranks.back();
    if (!rank.threads.empty() && activities.is_in_openmp_team(processor)) rank.uses_openmp = true;
    rank.threads.push_back(processor);
    profile.runtime = std::max(profile.runtime, profile.threads[processor].total);
  }

  const auto summaries = measure.regions();
  profile.sampled =
      std::ranges::none_of(summaries, [](const RegionSummary& region) { return region.calls > 0; });
  profile.regions = region_costs(measure, activities, profile.runtime);
  add_summaries(profile, trial.events(), summaries);
  profile.sample_period = sample_period_of(profile);
  for (RankTeam& rank : profile.ranks) find_main_and_busiest(rank, profile);
  sum_up_ranks(profile);
  return profile;
}

}  // namespace perfvault
