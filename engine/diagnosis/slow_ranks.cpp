#include "engine/diagnosis/slow_ranks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "engine/diagnosis/phrases.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr double least_step = 0.08;          // between the slow ranks and the next, of the usual work
constexpr double least_step_in_spreads = 3;  // of the others' interquartile range
constexpr double least_slowed_share = 0.7;   // of the work, in regions that are slower too
constexpr double least_region_share = 0.01;
constexpr std::size_t peers_per_slow_rank = 8;

struct Outliers {
  Ranks slow, others;  // rising
};

double mean_over(const std::vector<double>& by_rank, const Ranks& ranks) {
  double sum = 0;
  for (const std::size_t rank : ranks) sum += by_rank[rank];
  return sum / static_cast<double>(ranks.size());
}

/// The ranks above the widest step in the upper half of the work, if that step is clear.
std::optional<Outliers> outliers_of(Ranks ranks, const std::vector<double>& work) {
  if (ranks.size() < 3) return std::nullopt;
  std::stable_sort(ranks.begin(), ranks.end(),
                   [&](std::size_t a, std::size_t b) { return work[a] < work[b]; });
  const auto step_at = [&](std::size_t at) { return work[ranks[at]] - work[ranks[at - 1]]; };
  std::size_t first = (ranks.size() + 1) / 2;
  for (std::size_t at = first; at < ranks.size(); ++at) {
    if (step_at(at) > step_at(first)) first = at;
  }
  const double spread = work[ranks[first * 3 / 4]] - work[ranks[first / 4]];
  if (step_at(first) <= std::max(least_step * work[ranks[first / 2]], least_step_in_spreads * spread))
    return std::nullopt;
  const auto border = ranks.begin() + static_cast<std::ptrdiff_t>(first);
  std::sort(ranks.begin(), border);
  std::sort(border, ranks.end());
  return Outliers{{border, ranks.end()}, {ranks.begin(), border}};
}

/// How many sizeable regions are slowed by at least half as much as the whole; 0 unless they are most of it.
std::size_t slowed_regions(const RankProfile& profile, const Outliers& outliers, double slowdown) {
  const double usual_work = mean_over(profile.work, outliers.others);
  double slowed = 0, all = 0;
  std::size_t regions = 0;
  for (const RegionCost& region : profile.regions) {
    if (!region.is(Activity::working)) continue;
    const double usual = mean_over(region.by_rank, outliers.others);
    all += usual;
    if (mean_over(region.by_rank, outliers.slow) < usual * (1 + slowdown / 2)) continue;
    slowed += usual;
    if (usual >= least_region_share * usual_work) ++regions;
  }
  return slowed > 0 && slowed >= least_slowed_share * all ? regions : 0;
}

/// The hosts that hold the slow ranks, if they hold no others and more than one each.
std::vector<std::string> slow_hosts(const RankProfile& profile, const Outliers& outliers) {
  std::set<std::string> hosts;
  for (const std::size_t rank : outliers.slow) hosts.insert(profile.ranks[rank].host);
  const bool shared = std::any_of(outliers.others.begin(), outliers.others.end(),
                                  [&](std::size_t rank) { return hosts.contains(profile.ranks[rank].host); });
  if (shared || hosts.contains("") || outliers.slow.size() < 2 * hosts.size()) return {};
  return {hosts.begin(), hosts.end()};
}

Claim describe(const RunCase& run, const Outliers& outliers, std::vector<std::string> hosts) {
  const double slow = mean_over(run.profile.work, outliers.slow),
               usual = mean_over(run.profile.work, outliers.others);
  std::vector<std::int64_t> numbers;
  for (const std::size_t rank : outliers.slow) numbers.push_back(run.profile.ranks[rank].number);
  const auto parts = run.parts(Activity::working, [&](const RegionCost& region) {
    return mean_over(region.by_rank, outliers.slow) - mean_over(region.by_rank, outliers.others);
  });
  const std::string evidence = fmt::format(
      "{} longer than the other {} ({} against {}), in nearly every region", percent_phrase(slow / usual - 1),
      counted(outliers.others.size(), "rank"), run.amount(slow), run.amount(usual));
  Claim claim{.id = "slow-host",
              .event = first_event(parts),
              .command = run.commands.threads(run.trial, parts.at(0).region->event)};
  if (!hosts.empty()) {
    const std::string names =
        hosts.size() > 3 ? counted(hosts.size(), "host") : list_phrase(std::move(hosts));
    claim.headline = "slow work on " + names;
    claim.message = fmt::format("The ranks on {} ({}) work {}: suspect the hardware, or other load there.",
                                names, ranges(numbers, 4), evidence);
    return claim;
  }
  const std::string& host = run.profile.ranks[outliers.slow[0]].host;
  claim.id = "slow-rank";
  claim.headline = "slow " + ranks_phrase(numbers);
  claim.message = fmt::format("{}{} {} {}: suspect a slow or shared core, or a larger share of the data.",
                              capitalised(ranks_phrase(numbers)),
                              numbers.size() == 1 && !host.empty() ? " on " + host : "",
                              numbers.size() == 1 ? "works" : "work", evidence);
  return claim;
}

}  // namespace

std::string waiting_sentence(const RunCase& run, const Saving& saving) {
  if (saving.wait == nullptr) return {};
  return fmt::format(" The other {} in {}: that time is this imbalance, not the cost of the call.",
                     run.profile.ranks.size() == 2 ? "rank waits" : "ranks wait", saving.wait->label);
}

void find_slow_ranks(RunCase& run, LoadLedger& ledger) {
  for (std::size_t group = 0; group < ledger.peers().size(); ++group) {
    const auto outliers = outliers_of(ledger.peers()[group], ledger.work());
    if (!outliers) continue;
    const double usual = mean_over(ledger.work(), outliers->others);
    if (!(usual > 0)) continue;
    const double slowdown = mean_over(ledger.work(), outliers->slow) / usual - 1;
    const auto hosts = slow_hosts(run.profile, *outliers);
    const bool few =
        outliers->slow.size() <= std::max<std::size_t>(1, ledger.peers()[group].size() / peers_per_slow_rank);
    // In a single region, a slow rank cannot be told from an uneven share of that region.
    if ((hosts.empty() && !few) || slowed_regions(run.profile, *outliers, slowdown) < (hosts.empty() ? 2 : 1))
      continue;

    // The extra time would go, not move to the others.
    std::vector<double> extra(ledger.work().size()), after = ledger.work();
    for (const std::size_t rank : outliers->slow) extra[rank] = std::exchange(after[rank], usual) - usual;
    const Saving saving{statistics(ledger.work()).max - statistics(after).max,
                        ledger.saving_from(ledger.excess(extra)).wait};
    if (!run.matters(saving.amount, least_named_share) ||
        saving.amount <= run.sampling_noise(usual, extra.size()))
      continue;

    Claim claim = describe(run, *outliers, hosts);
    claim.cost = saving.amount;
    claim.message += waiting_sentence(run, saving);
    run.claim_waiting(std::move(claim));
    ledger.set_aside(outliers->slow, usual, saving);
  }
}

}  // namespace perfvault
