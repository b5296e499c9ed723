#include "engine/diagnosis/load_ledger.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace perfvault {
namespace {

constexpr double mirror_correlation = -0.75;
constexpr std::size_t fewest_ranks_of_a_pattern = 4;
constexpr double least_wait = 0.01;  // of the run

/// Of two lists whose means are 0.
double correlation(const std::vector<double>& a, const std::vector<double>& b) {
  const auto dot = [](auto& x, auto& y) { return std::inner_product(x.begin(), x.end(), y.begin(), 0.0); };
  return dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
}

double largest(const std::vector<double>& values) { return *std::max_element(values.begin(), values.end()); }

}  // namespace

LoadLedger::LoadLedger(const RunCase& run)
    : run_(run), work_(run.profile.work), floor_(statistics(work_).mean) {
  for (const RankGroup& group : run.groups) {
    peers_.push_back(group.members);
    floor_ = std::max(floor_, group.work.mean);
  }
  if (peers_.empty()) {
    Ranks& all = peers_.emplace_back(work_.size());
    std::iota(all.begin(), all.end(), 0);
  }
  // Where ranks have teams, an idle thread waits for its team and not for other ranks.
  const auto& ranks = run.profile.ranks;
  const bool has_teams =
      std::any_of(ranks.begin(), ranks.end(), [](const RankTeam& rank) { return rank.threads.size() > 1; });
  for (const RegionCost& region : run.profile.regions) {
    if (region.is(Activity::working) || (has_teams && region.is(Activity::idle))) continue;
    auto waits = excess(region.by_rank);
    const double spread = -*std::min_element(waits.begin(), waits.end());
    if (spread >= least_wait * run.profile.runtime) waits_.push_back({&region, std::move(waits), spread});
  }
  // Among two or three ranks, half of all calls mirror any work by chance. So only a leading one counts.
  if (ranks.size() >= fewest_ranks_of_a_pattern) return;
  double longest = 0;
  for (const RegionCost& region : run.profile.regions) {
    if (region.is(Activity::communication) && !region.is_startup())
      longest = std::max(longest, largest(region.by_rank));
  }
  std::erase_if(waits_, [&](const Wait& wait) { return largest(wait.region->by_rank) < longest / 2; });
}

std::vector<double> LoadLedger::excess(const std::vector<double>& by_rank) const {
  std::vector<double> excess(by_rank.size());
  for (const Ranks& ranks : peers_) {
    double mean = 0;
    for (const std::size_t rank : ranks) mean += by_rank[rank] / static_cast<double>(ranks.size());
    for (const std::size_t rank : ranks) excess[rank] = by_rank[rank] - mean;
  }
  return excess;
}

Saving LoadLedger::saving_from(const std::vector<double>& excess) const {
  double busiest_after = floor_;
  for (std::size_t rank = 0; rank < work_.size(); ++rank)
    busiest_after = std::max(busiest_after, work_[rank] - excess[rank]);
  Saving saving{std::max(0.0, largest(work_) - busiest_after)};
  double mirrored = 0;
  for (const Wait& wait : waits_) {
    if (wait.unexplained <= mirrored || !(correlation(excess, wait.excess) <= mirror_correlation)) continue;
    mirrored = wait.unexplained;
    saving.wait = wait.region;
  }
  // A lighter group's waits for its own members may hide behind the heavier group's work.
  if (peers_.size() == 1) saving.amount = std::max(saving.amount, std::min(mirrored, largest(excess)));
  saving.amount = std::min(saving.amount, run_.unexplained_waiting());
  // Name no call if the waiting is mostly elsewhere. MPI_Finalize takes up only the last phase's.
  const double least_part = saving.wait != nullptr && saving.wait->is_startup() ? 0.75 : 0.25;
  if (mirrored < least_part * saving.amount) saving.wait = nullptr;
  return saving;
}

void LoadLedger::even_out(const std::vector<double>& excess, const Saving& saving) {
  std::transform(work_.begin(), work_.end(), excess.begin(), work_.begin(), std::minus());
  for (Wait& wait : waits_) {
    if (wait.region == saving.wait) wait.unexplained -= saving.amount;
  }
}

void LoadLedger::set_aside(const Ranks& ranks, double usual, const Saving& saving) {
  std::vector<double> removed(work_.size());
  for (const std::size_t rank : ranks) removed[rank] = work_[rank] - usual;
  even_out(removed, saving);
  for (Ranks& group : peers_) {
    std::erase_if(group,
                  [&](std::size_t rank) { return std::binary_search(ranks.begin(), ranks.end(), rank); });
  }
}

}  // namespace perfvault
