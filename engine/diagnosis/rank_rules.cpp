#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/diagnosis/phrases.hpp"
#include "engine/diagnosis/rules.hpp"
#include "engine/diagnosis/slow_ranks.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr double serial_leak = 0.1;  // a region is serial if no other rank has more of one rank's cost
constexpr double least_unevenness = 0.1;
constexpr std::size_t most_imbalanced_regions = 3;

using RegionCosts = std::vector<const RegionCost*>;

std::size_t largest_at(const std::vector<double>& values) {
  return static_cast<std::size_t>(std::max_element(values.begin(), values.end()) - values.begin());
}

std::string peers_phrase(const RunCase& run) {
  return run.groups.empty() ? "all ranks" : "the ranks of its kind";
}

/// Takes the regions that it blames out of `suspects`.
void find_serial_work(RunCase& run, LoadLedger& ledger, RegionCosts& suspects) {
  const auto is_serial = [](const RegionCost& region) {
    const double most = region.by_rank[largest_at(region.by_rank)];
    return std::count_if(region.by_rank.begin(), region.by_rank.end(),
                         [&](double cost) { return cost > serial_leak * most; }) == 1;
  };
  std::vector<double> serial(run.profile.ranks.size());
  for (const RegionCost* region : suspects) {
    const std::size_t rank = largest_at(region->by_rank);
    if (is_serial(*region)) serial[rank] += region->by_rank[rank];
  }
  const std::size_t rank = largest_at(ledger.excess(serial));
  const auto is_blamed = [&](const RegionCost* region) {
    return largest_at(region->by_rank) == rank && is_serial(*region);
  };
  std::vector<double> blamed(serial.size());
  for (const RegionCost* region : suspects) {
    if (is_blamed(region))
      std::transform(blamed.begin(), blamed.end(), region->by_rank.begin(), blamed.begin(), std::plus());
  }
  const auto excess = ledger.excess(blamed);
  const Saving saving = ledger.saving_from(excess);
  if (!run.matters(saving.amount, least_named_share)) return;

  const auto parts = run.parts(Activity::working, [&](const RegionCost& region) {
    return is_blamed(&region) ? region.by_rank[rank] : 0;
  });
  run.claim_waiting(
      {"serial-work", first_event(parts), saving.amount, "serial work in " + parts.at(0).region->label,
       fmt::format("Rank {} works for {} in regions that the other ranks hardly run, or not at all: {}.{}",
                   run.profile.ranks[rank].number, run.amount(serial[rank]), run.parts_phrase(parts),
                   waiting_sentence(run, saving)),
       run.commands.threads(run.trial, parts[0].region->event)});
  ledger.even_out(excess, saving);
  std::erase_if(suspects, is_blamed);
}

/// Blames the region whose evening out would save most. False if none would save enough.
bool find_imbalanced_region(RunCase& run, LoadLedger& ledger, RegionCosts& suspects) {
  const RegionCost* worst = nullptr;
  Saving saving;
  for (const RegionCost* region : suspects) {
    if (!run.matters(region->by_rank[largest_at(region->by_rank)], least_named_share)) continue;
    const auto excess = ledger.excess(region->by_rank);
    const std::size_t rank = largest_at(excess);
    const double mean = region->by_rank[rank] - excess[rank];
    if (excess[rank] <= std::max(least_unevenness * mean, run.sampling_noise(mean, excess.size()))) continue;
    if (const Saving candidate = ledger.saving_from(excess); candidate.amount > saving.amount) {
      saving = candidate;
      worst = region;
    }
  }
  if (worst == nullptr || !run.matters(saving.amount, least_named_share)) return false;

  const auto excess = ledger.excess(worst->by_rank);
  const std::size_t rank = largest_at(excess);
  run.claim_waiting({"imbalanced-region", worst->name, saving.amount, "imbalance in " + worst->label,
                     fmt::format("{} takes {} on rank {}, against a mean of {} over {}.{}", worst->label,
                                 run.amount(worst->by_rank[rank]), run.profile.ranks[rank].number,
                                 run.amount(worst->by_rank[rank] - excess[rank]), peers_phrase(run),
                                 waiting_sentence(run, saving)),
                     run.commands.threads(run.trial, worst->event)});
  ledger.even_out(excess, saving);
  std::erase(suspects, worst);
  return true;
}

/// What is left is spread over regions, of which none matters alone.
void find_diffuse_imbalance(RunCase& run, const LoadLedger& ledger, const RegionCosts& suspects) {
  const auto excess = ledger.excess(ledger.work());
  const Saving saving = ledger.saving_from(excess);
  const std::size_t rank = largest_at(ledger.work());
  const double mean = ledger.work()[rank] - excess[rank];
  if (!run.matters(saving.amount, saving.wait != nullptr ? least_named_share : least_diffuse_share) ||
      excess[rank] <= std::max(least_unevenness * mean, run.sampling_noise(mean, excess.size()))) {
    return;
  }
  const auto parts = run.parts(Activity::working, [&](const RegionCost& region) {
    return std::find(suspects.begin(), suspects.end(), &region) == suspects.end()
               ? 0
               : ledger.excess(region.by_rank)[rank];
  });
  const bool after_others = suspects.size() < run.parts(
                                                     Activity::working, [](const RegionCost&) { return 1; })
                                                  .size();
  double named = 0;
  for (const Part& part : RunCase::named_parts(parts)) named += part.cost;
  const std::string evidence =
      fmt::format("{}rank {} works {} more than the mean of {}, most of all in {}{}",
                  after_others ? "beyond the other findings, " : "", run.profile.ranks[rank].number,
                  run.amount(excess[rank]), peers_phrase(run), run.parts_phrase(parts),
                  named > excess[rank] ? ", and less in other regions" : "");
  const AnalysisRequest command = run.commands.imbalance_by_event(run.trial.info());
  if (saving.wait == nullptr) {
    return run.claim_waiting({"imbalanced-ranks", first_event(parts), saving.amount,
                              "uneven work among the ranks",
                              fmt::format("Work is uneven over many regions: {}.", evidence), command});
  }
  run.claim_waiting(
      {"wait-is-imbalance", saving.wait->name, saving.amount,
       "waiting for busier ranks in " + saving.wait->label,
       fmt::format(
           "Ranks wait in {} for others that have more to do, so the cause is imbalance elsewhere: {}.",
           saving.wait->label, evidence),
       command});
}

}  // namespace

void find_rank_imbalance(RunCase& run) {
  if (run.profile.ranks.size() < 2) return;
  LoadLedger ledger(run);
  RegionCosts suspects;
  for (const RegionCost& region : run.profile.regions) {
    if (region.is(Activity::working)) suspects.push_back(&region);
  }
  find_serial_work(run, ledger, suspects);
  find_slow_ranks(run, ledger);
  for (std::size_t found = 0;
       found < most_imbalanced_regions && find_imbalanced_region(run, ledger, suspects);)
    ++found;
  find_diffuse_imbalance(run, ledger, suspects);
}

}  // namespace perfvault
