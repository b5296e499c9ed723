#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/diagnosis/phrases.hpp"
#include "engine/diagnosis/rules.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

double mean_by_rank(const RegionCost& region) { return statistics(region.by_rank).mean; }

/// For each rank, on whichever of its threads has most.
std::vector<double> communication_by_rank(const RankProfile& profile) {
  std::vector<double> costs;
  for (const RankTeam& rank : profile.ranks) {
    double& cost = costs.emplace_back();
    for (const ThreadIndex index : rank.threads) {
      const ThreadActivity& thread = profile.threads[index];
      cost = std::max(cost, thread[Activity::communication] - thread.startup);
    }
  }
  return costs;
}

/// The finding's seconds are those of all the calls, so it names one only if that is nearly all of them.
std::string headline(const std::string& cost, const std::vector<Part>& parts) {
  double sum = 0;
  for (const Part& part : parts) sum += part.cost;
  return parts.empty() || parts[0].cost < 0.9 * sum ? cost : cost + " in " + parts[0].region->own_label;
}

void find_communication(RunCase& run) {
  const Statistics costs = statistics(communication_by_rank(run.profile));
  const double cost = std::min(costs.min, run.unexplained_waiting());
  if (!run.matters(cost, least_usual_share)) return;
  const auto parts = run.parts(Activity::communication, [](const RegionCost& region) {
    return region.is_startup() ? 0 : mean_by_rank(region);
  });
  run.claim_waiting(
      {"communication-cost", first_event(parts), cost, headline("communication", parts),
       fmt::format(
           "Every rank spends at least {} communicating, or {} of the run{}. The mean is {}, led by {}.",
           run.amount(costs.min), percent_phrase(costs.min / run.profile.runtime),
           run.matters(run.profile.runtime - run.kernel_time, least_named_share)
               ? ", besides starting and stopping"
               : "",
           run.amount(costs.mean), run.parts_phrase(parts)),
       run.commands.top(run.trial.info())});
}

std::string_view least_waiting_thread(const RunCase& run) {
  const bool several_ranks = run.profile.ranks.size() > 1;
  if (run.processors() == run.profile.ranks.size()) return several_ranks ? "Every rank" : "The program";
  return several_ranks ? "Even the busiest thread of every rank" : "Even the busiest thread";
}

std::string meaning_of_wait(const RegionCost& wait) {
  if (wait.about.has(trait::gpu_wait))
    return " There the GPU sets the pace: shorten its work, or give the host something to do meanwhile.";
  if (wait.about.has(trait::thread_root | trait::pthread_root))
    return fmt::format(" On a worker, {} is the time between parallel regions.", wait.label);
  return {};
}

void find_waiting(RunCase& run) {
  // What has been put down to a lack of cores is no wait of the program's.
  const auto is_own = [](const RegionCost& region) { return !region.about.has(trait::preempted); };
  double least = run.profile.runtime;
  for (const RankTeam& rank : run.profile.ranks) {
    double idle = run.profile.threads[rank.busiest][Activity::idle];
    for (const RegionCost& region : run.profile.regions)
      idle -= is_own(region) ? 0 : region.by_thread[rank.busiest];
    least = std::min(least, idle);
  }
  const double cost = std::min(least, run.unexplained_waiting());
  const auto parts = run.parts(
      Activity::idle, [&](const RegionCost& region) { return is_own(region) ? mean_by_rank(region) : 0; });
  if (parts.empty() || !run.matters(cost, least_usual_share)) return;
  const RegionCost& longest = *parts[0].region;
  run.claim_waiting({"waiting-cost", first_event(parts), cost,
                     longest.about.has(trait::gpu_wait) ? "waiting for the GPU" : headline("waiting", parts),
                     fmt::format("{} waits for {}, or {} of the run, in {}.{}", least_waiting_thread(run),
                                 run.amount(least), percent_phrase(least / run.profile.runtime),
                                 run.parts_phrase(parts), meaning_of_wait(longest)),
                     run.commands.top(run.trial.info())});
}

/// Keeps a run with a low parallel efficiency from passing as healthy because no single cause stands out.
void find_scattered_losses(RunCase& run) {
  const double cost = run.unclaimed_loss();
  const double noise =
      2 * std::sqrt(run.mean_work() * run.profile.sample_period / static_cast<double>(run.processors()));
  if (!run.matters(cost - noise, 1 - acceptable_efficiency)) return;
  std::vector<std::string> shares;
  std::vector<Part> parts;
  double ended = run.profile.runtime - run.mean_work();
  for (const auto& [activity, words] : {std::pair(Activity::communication, "communicates"),
                                        {Activity::idle, "is idle"},
                                        {Activity::overhead, "is in a runtime"}}) {
    ended -= run.mean_of(activity);
    if (run.mean_of(activity) < least_named_share * cost) continue;
    shares.push_back(fmt::format("{} for {}", words, run.amount(run.mean_of(activity))));
    std::ranges::copy(
        run.parts(activity, [&](const RegionCost& region) { return run.mean_over_processors(region); }),
        std::back_inserter(parts));
  }
  if (ended >= least_named_share * cost) shares.push_back("is not measured for " + run.amount(ended));
  std::ranges::stable_sort(parts, std::greater(), &Part::cost);
  const double lost = run.profile.runtime - run.mean_work();
  const std::string explained =
      lost - cost < least_named_share * lost
          ? "and no single cause explains that"
          : fmt::format(
                "so each loses {}. The other findings explain {} of that, and the rest has no single cause",
                run.amount(lost), run.amount(lost - cost));
  run.claim(
      {"scattered-losses", first_event(parts), cost, "many small causes",
       fmt::format("The processors work for only {} of the run, {}. In all, the average one {}.{}",
                   percent_phrase(run.mean_work() / run.profile.runtime), explained, list_phrase(shares),
                   parts.empty() ? "" : " The most is in " + run.parts_phrase(parts) + "."),
       run.commands.imbalance_by_event(run.trial.info())});
}

}  // namespace

void find_startup_cost(RunCase& run) {
  double longest = 0;
  for (const RankTeam& rank : run.profile.ranks) {
    for (const ThreadIndex thread : rank.threads)
      longest = std::max(longest, run.profile.threads[thread].total);
  }
  const double cost = longest - run.kernel_time;
  const auto parts = run.parts(Activity::communication, [](const RegionCost& region) {
    return region.is_startup() ? statistics(region.by_rank).max : 0;
  });
  if (parts.empty() || !run.matters(cost, least_named_share)) return;
  const bool is_mpi = lower_case(parts[0].region->label).find("mpi_") != std::string::npos;
  const std::string what = is_mpi ? "starting and stopping MPI" : "starting and stopping communication";
  run.claim({"startup-cost", first_event(parts), cost, what,
             fmt::format("{} adds {} to a run of {}, a fixed cost that matters less "
                         "in a longer run. The longest that any rank takes is in {}.",
                         capitalised(what), run.amount(cost), run.amount(longest), run.parts_phrase(parts)),
             run.commands.top(run.trial.info())});
}

void find_common_costs(RunCase& run) {
  find_communication(run);
  find_waiting(run);
  find_scattered_losses(run);
}

std::vector<Finding> find_in_sums(Measure& measure, const ActivityRules& rules, const Commands& commands) {
  const ThreadActivity all = activity_by_thread(measure, rules).at(0);
  const TrialInfo& trial = measure.trial().info();
  const std::string whole =
      fmt::format("the {} of all threads", measure.unit() == "s" ? "time" : measure.name());
  std::vector<Finding> findings;
  if (const double share = (all[Activity::communication] - all.startup) / all.total;
      share >= least_usual_share) {
    findings.push_back(
        {"communication-cost", Scope::run, trial, "", unknown, share, "communication",
         fmt::format(
             "Communication takes {} of {}. With sums only, waiting for imbalance cannot be told from it.",
             percent_phrase(share), whole),
         commands.top(trial)});
  }
  if (const double share = all.startup / all.total; share >= least_usual_share) {
    findings.push_back({"startup-cost", Scope::run, trial, "", unknown, share,
                        "starting and stopping communication",
                        fmt::format("Starting and stopping communication takes {} of {}, a fixed cost that "
                                    "matters less in a longer run.",
                                    percent_phrase(share), whole),
                        commands.top(trial)});
  }
  return findings;
}

}  // namespace perfvault
