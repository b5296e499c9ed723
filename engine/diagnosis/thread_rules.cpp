#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/diagnosis/phrases.hpp"
#include "engine/diagnosis/rules.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// A region is the main thread's alone if the others' mean is below this share of its cost there.
constexpr double thread_leak = 0.1;
/// Threads are a team if this share of the others' work is in regions that the main one runs too.
constexpr double least_common_work = 0.5;

/// Means over all ranks, so that they are on the scale of the run time.
struct TeamLosses {
  double serial = 0, serial_work = 0, uneven = 0, parallel_work = 0;
  std::map<const RegionCost*, double> serial_in, uneven_in;
  std::size_t largest_team = 0;
};

double mean_of_others(const RankTeam& rank, const RegionCost& region) {
  double sum = 0;
  for (const ThreadIndex thread : std::span(rank.threads).subspan(1)) sum += region.by_thread[thread];
  return sum / static_cast<double>(rank.threads.size() - 1);
}

bool is_team(const RankProfile& profile, const RankTeam& rank) {
  if (rank.threads.size() < 2) return false;
  if (rank.uses_openmp) return true;
  double common = 0, all = 0;
  for (const RegionCost& region : profile.regions) {
    if (!region.is(Activity::working)) continue;
    const double others = mean_of_others(rank, region);
    all += others;
    if (region.by_thread[rank.threads[0]] >= thread_leak * others) common += others;
  }
  return common >= least_common_work * all;
}

/// Returns how much of the main thread's waiting for its team this explains.
double add_team(TeamLosses& losses, const RankProfile& profile, const RankTeam& rank, double rank_work) {
  const double weight = 1 / static_cast<double>(profile.ranks.size());
  std::vector<double> work;
  for (const ThreadIndex thread : rank.threads) work.push_back(profile.threads[thread][Activity::working]);
  const Statistics before = statistics(work);

  double serial = 0;
  for (const RegionCost& region : profile.regions) {
    const double cost = region.by_thread[rank.threads[0]];
    if (!region.is(Activity::working) || !(mean_of_others(rank, region) < thread_leak * cost)) continue;
    serial += cost;
    losses.serial_in[&region] += weight * cost;
  }
  work[0] -= serial;
  const Statistics after = statistics(work);
  const double lost = rank_work - before.mean;
  const double uneven = std::min(after.max - after.mean, lost);
  const double unshared = std::min(serial - serial / static_cast<double>(work.size()), lost - uneven);
  losses.serial += weight * unshared;
  losses.serial_work += weight * serial;
  losses.uneven += weight * uneven;
  losses.parallel_work += weight * after.mean;
  losses.largest_team = std::max(losses.largest_team, work.size());

  const ThreadIndex busiest =
      rank.threads[static_cast<std::size_t>(std::max_element(work.begin(), work.end()) - work.begin())];
  for (const RegionCost& region : profile.regions) {
    const double main = region.by_thread[rank.threads[0]], others = mean_of_others(rank, region);
    if (!region.is(Activity::working) || others < thread_leak * main) continue;
    const auto size = static_cast<double>(work.size());
    losses.uneven_in[&region] += weight * (region.by_thread[busiest] - (main + others * (size - 1)) / size);
  }
  return std::max(0.0, uneven + unshared - (before.max - before.mean));
}

}  // namespace

void find_thread_imbalance(RunCase& run) {
  TeamLosses losses;
  for (std::size_t at = 0; at < run.profile.ranks.size(); ++at) {
    const RankTeam& rank = run.profile.ranks[at];
    double waiting = run.profile.work[at] - run.profile.threads[rank.busiest][Activity::working];
    if (is_team(run.profile, rank)) waiting -= add_team(losses, run.profile, rank, run.profile.work[at]);
    run.add_waiting(std::max(0.0, waiting) / static_cast<double>(run.profile.ranks.size()));
  }
  const bool several = run.profile.ranks.size() > 1;
  const auto serial =
      run.parts(Activity::working, [&](const RegionCost& region) { return losses.serial_in[&region]; });
  if (!serial.empty() && run.matters(losses.serial, least_named_share)) {
    run.claim(
        {"serial-work", first_event(serial), losses.serial, "serial work in " + serial[0].region->label,
         fmt::format(
             "{} works alone for {} while the other {} no part in it: {}.",
             several ? "On average, a rank's main thread" : "The main thread", run.amount(losses.serial_work),
             losses.largest_team == 2 ? "thread has" : counted(losses.largest_team - 1, "thread") + " have",
             run.parts_phrase(serial)),
         run.commands.threads(run.trial, serial[0].region->event)});
  }
  const auto uneven =
      run.parts(Activity::working, [&](const RegionCost& region) { return losses.uneven_in[&region]; });
  if (uneven.empty() || !run.matters(losses.uneven, least_diffuse_share) ||
      losses.uneven <= run.sampling_noise(losses.parallel_work, losses.largest_team)) {
    return;
  }
  run.claim({"imbalanced-threads", first_event(uneven), losses.uneven,
             "imbalance among threads in " + uneven[0].region->label,
             fmt::format("In the regions that {} share, the busiest works {} longer than their mean of {}, "
                         "most of all in {}.",
                         several ? "a rank's threads" : "the threads", run.amount(losses.uneven),
                         run.amount(losses.parallel_work), run.parts_phrase(uneven)),
             run.commands.threads(run.trial, uneven[0].region->event)});
}

}  // namespace perfvault
