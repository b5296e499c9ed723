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

using Charges = std::vector<const Charge*>;

std::size_t largest_at(const std::vector<double>& values) {
  return static_cast<std::size_t>(std::max_element(values.begin(), values.end()) - values.begin());
}

std::string peers_phrase(const RunCase& run) {
  return run.groups.empty() ? "all ranks" : "the ranks of its kind";
}

/// Takes the regions that it blames out of `suspects`.
void find_serial_work(RunCase& run, LoadLedger& ledger, Charges& suspects) {
  const auto is_serial = [](const Charge& charge) {
    const double most = charge.by_rank[largest_at(charge.by_rank)];
    return std::count_if(charge.by_rank.begin(), charge.by_rank.end(),
                         [&](double cost) { return cost > serial_leak * most; }) == 1;
  };
  std::vector<double> serial(run.profile.ranks.size());
  for (const Charge* charge : suspects) {
    const std::size_t rank = largest_at(charge->by_rank);
    if (is_serial(*charge)) serial[rank] += charge->by_rank[rank];
  }
  const std::size_t rank = largest_at(ledger.excess(serial));
  const auto is_blamed = [&](const Charge* charge) {
    return largest_at(charge->by_rank) == rank && is_serial(*charge);
  };
  std::vector<double> blamed(serial.size());
  for (const Charge* charge : suspects) {
    if (is_blamed(charge))
      std::transform(blamed.begin(), blamed.end(), charge->by_rank.begin(), blamed.begin(), std::plus());
  }
  const auto excess = ledger.excess(blamed);
  const Relief relief = ledger.relief(excess);
  if (!run.matters(relief.saving, least_named_share)) return;

  const auto parts = run.parts(
      Activity::working, [&](const Charge& charge) { return is_blamed(&charge) ? charge.by_rank[rank] : 0; });
  run.claim_waiting(
      {"serial-work", first_event(parts), relief.saving, "serial work in " + parts.at(0).charge->label,
       fmt::format("Rank {} works for {} in regions that the other ranks hardly run, or not at all: {}.{}",
                   run.profile.ranks[rank].number, run.amount(serial[rank]), run.parts_phrase(parts),
                   waiting_sentence(relief)),
       run.commands.threads(run.trial, parts[0].charge->event)});
  ledger.even_out(excess, relief);
  std::erase_if(suspects, is_blamed);
}

/// Blames the region whose evening out would save most. False if none would save enough.
bool find_imbalanced_region(RunCase& run, LoadLedger& ledger, Charges& suspects) {
  const Charge* worst = nullptr;
  Relief relief;
  for (const Charge* charge : suspects) {
    if (!run.matters(charge->by_rank[largest_at(charge->by_rank)], least_named_share)) continue;
    const auto excess = ledger.excess(charge->by_rank);
    const std::size_t rank = largest_at(excess);
    const double mean = charge->by_rank[rank] - excess[rank];
    if (excess[rank] <= std::max(least_unevenness * mean, run.sampling_noise(mean, excess.size()))) continue;
    if (const Relief candidate = ledger.relief(excess); candidate.saving > relief.saving) {
      relief = candidate;
      worst = charge;
    }
  }
  if (worst == nullptr || !run.matters(relief.saving, least_named_share)) return false;

  const auto excess = ledger.excess(worst->by_rank);
  const std::size_t rank = largest_at(excess);
  run.claim_waiting({"imbalanced-region", worst->name, relief.saving, "imbalance in " + worst->label,
                     fmt::format("{} takes {} on rank {}, against a mean of {} over {}.{}", worst->label,
                                 run.amount(worst->by_rank[rank]), run.profile.ranks[rank].number,
                                 run.amount(worst->by_rank[rank] - excess[rank]), peers_phrase(run),
                                 waiting_sentence(relief)),
                     run.commands.threads(run.trial, worst->event)});
  ledger.even_out(excess, relief);
  std::erase(suspects, worst);
  return true;
}

/// What is left is spread over regions, of which none matters alone.
void find_diffuse_imbalance(RunCase& run, const LoadLedger& ledger, const Charges& suspects) {
  const auto excess = ledger.excess(ledger.work());
  const Relief relief = ledger.relief(excess);
  const std::size_t rank = largest_at(ledger.work());
  const double mean = ledger.work()[rank] - excess[rank];
  if (!run.matters(relief.saving, relief.wait != nullptr ? least_named_share : least_diffuse_share) ||
      excess[rank] <= std::max(least_unevenness * mean, run.sampling_noise(mean, excess.size()))) {
    return;
  }
  const auto parts = run.parts(Activity::working, [&](const Charge& charge) {
    return std::find(suspects.begin(), suspects.end(), &charge) == suspects.end()
               ? 0
               : ledger.excess(charge.by_rank)[rank];
  });
  const bool after_others = suspects.size() < run.parts(
                                                     Activity::working, [](const Charge&) { return 1; })
                                                  .size();
  const std::string evidence =
      fmt::format("{}rank {} works {} more than the mean of {}, most of all in {}",
                  after_others ? "beyond the other findings, " : "", run.profile.ranks[rank].number,
                  run.amount(excess[rank]), peers_phrase(run), run.parts_phrase(parts));
  const std::string command = run.commands.imbalance_by_event(run.trial.info());
  if (relief.wait == nullptr) {
    return run.claim_waiting({"imbalanced-ranks", first_event(parts), relief.saving,
                              "uneven work among the ranks",
                              fmt::format("Work is uneven over many regions: {}.", evidence), command});
  }
  run.claim_waiting(
      {"wait-is-imbalance", relief.wait->name, relief.saving,
       "waiting for busier ranks in " + relief.wait->label,
       fmt::format(
           "Ranks wait in {} for others that have more to do, so the cause is imbalance elsewhere: {}.",
           relief.wait->label, evidence),
       command});
}

}  // namespace

void find_rank_imbalance(RunCase& run) {
  if (run.profile.ranks.size() < 2) return;
  LoadLedger ledger(run);
  Charges suspects;
  for (const Charge& charge : run.profile.charges) {
    if (charge.activity == Activity::working) suspects.push_back(&charge);
  }
  find_serial_work(run, ledger, suspects);
  find_slow_ranks(run, ledger);
  for (std::size_t found = 0;
       found < most_imbalanced_regions && find_imbalanced_region(run, ledger, suspects);)
    ++found;
  find_diffuse_imbalance(run, ledger, suspects);
}

}  // namespace perfvault
