#include "engine/diagnosis/run_case.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/diagnosis/phrases.hpp"

namespace perfvault {
namespace {

constexpr double fewest_samples = 20;
constexpr std::size_t most_named_parts = 3;
constexpr double least_named_part = 0.15;  // of the largest

double kernel_time_of(const RankProfile& profile) {
  double kernel_time = 0;
  for (const RankTeam& rank : profile.ranks) {
    double longest = 0, setup = 0;
    for (const ThreadIndex thread : rank.threads) {
      longest = std::max(longest, profile.threads[thread].total);
      setup = std::max(setup, profile.threads[thread].startup);
    }
    kernel_time = std::max(kernel_time, longest - setup);
  }
  return kernel_time;
}

}  // namespace

RunCase::RunCase(Measure& measure, const ActivityRules& activity_rules, const Commands& command_lines)
    : trial(measure.trial()),
      rules(activity_rules),
      commands(command_lines),
      profile(rank_profile(measure, rules, "diagnosis")),
      groups(find_rank_groups(profile)),
      kernel_time(kernel_time_of(profile)),
      unexplained_waiting_(std::max(0.0, kernel_time - statistics(profile.work).mean)) {}

bool RunCase::has_task_workers() const {
  const std::vector<Thread>& threads = trial.threads();
  return std::any_of(threads.begin(), threads.end(),
                     [](const Thread& thread) { return thread.kind == ThreadKind::worker; });
}

std::size_t RunCase::processors() const {
  std::size_t count = 0;
  for (const RankTeam& rank : profile.ranks) count += rank.threads.size();
  return count;
}

double RunCase::mean_over_processors(const std::function<double(ThreadIndex)>& value) const {
  double sum = 0;
  for (const RankTeam& rank : profile.ranks) {
    for (const ThreadIndex thread : rank.threads) sum += value(thread);
  }
  return sum / static_cast<double>(processors());
}

double RunCase::mean_over_processors(const RegionCost& region) const {
  return mean_over_processors([&](ThreadIndex thread) { return region.by_thread[thread]; });
}

double RunCase::mean_of(Activity activity) const {
  return mean_over_processors([&](ThreadIndex thread) { return profile.threads[thread][activity]; });
}

bool RunCase::matters(double cost, double least_share) const {
  const double floor = std::max(least_seconds * profile.per_second, fewest_samples * profile.sample_period);
  return cost > 0 && cost >= least_share * profile.runtime && cost >= floor;
}

double RunCase::sampling_noise(double mean, std::size_t count) const {
  return std::sqrt(mean * profile.sample_period) * (1 + std::sqrt(2 * std::log(static_cast<double>(count))));
}

void RunCase::claim(Claim claim) {
  const auto is_untimed = [&](const RegionCost& region) {
    return region.is_outermost && region.name == claim.event;
  };
  const auto untimed = std::find_if(profile.regions.begin(), profile.regions.end(), is_untimed);
  if (untimed != profile.regions.end()) {
    claim.message += fmt::format(" {} is the outermost region, so this is code without a timer of its own.",
                                 untimed->label);
  }
  claimed_ += claim.cost;
  findings_.push_back({std::move(claim.id), Scope::run, trial.info(), std::move(claim.event),
                       profile.unit == "s" ? claim.cost : unknown, claim.cost / profile.runtime,
                       std::move(claim.headline), std::move(claim.message), std::move(claim.command)});
}

void RunCase::claim_waiting(Claim explained) {
  unexplained_waiting_ = std::max(0.0, unexplained_waiting_ - explained.cost);
  findings_of_waiting_.push_back(findings_.size());
  claim(std::move(explained));
}

double RunCase::claimed_waiting_for(const std::string& event) const {
  double cost = 0;
  for (const std::size_t at : findings_of_waiting_)
    cost += findings_[at].event == event ? findings_[at].share * profile.runtime : 0;
  return cost;
}

void RunCase::add_evidence(const std::string& event, const std::string& sentences,
                           const AnalysisRequest& command) {
  if (findings_of_waiting_.empty()) return;
  const auto own = std::ranges::find_if(findings_of_waiting_,
                                        [&](std::size_t at) { return findings_[at].event == event; });
  Finding& finding = findings_[own == findings_of_waiting_.end() ? findings_of_waiting_.front() : *own];
  finding.message += " " + sentences;
  finding.command = command;
}

void RunCase::claim_inflated_work(Claim inflated) {
  claimed_ -= inflated.cost;
  claim(std::move(inflated));
}

std::string RunCase::amount(double cost) const { return amount_phrase(cost, profile.metric, profile.unit); }

std::span<const Part> RunCase::named_parts(const std::vector<Part>& parts) {
  std::size_t count = 0;
  while (count < std::min(parts.size(), most_named_parts) &&
         parts[count].cost >= least_named_part * parts[0].cost)
    ++count;
  return {parts.data(), count};
}

std::string RunCase::parts_phrase(const std::vector<Part>& parts) const {
  std::vector<std::string> items;
  for (const Part& part : named_parts(parts)) {
    const std::string& caller = part.region->caller;
    items.push_back(fmt::format("{} ({}{})", part.region->own_label, amount(part.cost),
                                caller.empty() ? "" : ", called from " + caller));
  }
  return items.empty() ? "many small regions" : list_phrase(items);
}

std::vector<Part> RunCase::parts(Activity activity,
                                 const std::function<double(const RegionCost&)>& cost_of) const {
  std::vector<Part> parts;
  for (const RegionCost& region : profile.regions) {
    if (!region.is(activity)) continue;
    if (const double cost = cost_of(region); cost > 0) parts.push_back({&region, cost});
  }
  std::stable_sort(parts.begin(), parts.end(), [](const Part& a, const Part& b) { return a.cost > b.cost; });
  return parts;
}

}  // namespace perfvault
