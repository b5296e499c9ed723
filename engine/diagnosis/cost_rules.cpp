#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/diagnosis/phrases.hpp"
#include "engine/diagnosis/rules.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

double mean_by_rank(const Charge& charge) { return statistics(charge.by_rank).mean; }

/// For each rank, on whichever of its threads has most.
std::vector<double> communication_by_rank(const RankProfile& profile) {
  std::vector<double> costs;
  for (const RankTeam& rank : profile.ranks) {
    double& cost = costs.emplace_back();
    for (const ThreadIndex index : rank.threads) {
      const ThreadActivity& thread = profile.threads[index];
      cost = std::max(cost, thread[Activity::communication] - thread.mpi_init_and_finalize);
    }
  }
  return costs;
}

/// The finding's seconds are those of all the calls, so it names one only if that is nearly all of them.
std::string headline(const std::string& cost, const std::vector<Part>& parts) {
  double sum = 0;
  for (const Part& part : parts) sum += part.cost;
  return parts.empty() || parts[0].cost < 0.9 * sum ? cost : cost + " in " + parts[0].charge->label;
}

void find_communication(RunCase& run) {
  const Statistics costs = statistics(communication_by_rank(run.profile));
  const double cost = std::min(costs.min, run.unexplained_waiting());
  if (!run.matters(cost, least_usual_share)) return;
  const auto parts = run.parts(Activity::communication, [](const Charge& charge) {
    return charge.is_setup ? 0 : mean_by_rank(charge);
  });
  run.claim_waiting(
      {"communication-cost", first_event(parts), cost, headline("communication", parts),
       fmt::format(
           "Every rank spends at least {} communicating, or {} of the run. The mean is {}, led by {}.",
           run.amount(costs.min), percent_phrase(costs.min / run.profile.runtime), run.amount(costs.mean),
           run.parts_phrase(parts)),
       run.commands.top(run.trial.info())});
}

void find_waiting(RunCase& run) {
  double least = run.profile.runtime;
  for (const RankTeam& rank : run.profile.ranks)
    least = std::min(least, run.profile.threads[rank.busiest][Activity::idle]);
  const double cost = std::min(least, run.unexplained_waiting());
  const auto parts = run.parts(Activity::idle, mean_by_rank);
  if (parts.empty() || !run.matters(cost, least_usual_share)) return;
  run.claim_waiting({"waiting-cost", first_event(parts), cost, headline("waiting", parts),
                     fmt::format("Even the busiest thread{} waits for {}, or {} of the run, in {}.",
                                 run.profile.ranks.size() > 1 ? " of every rank" : "", run.amount(least),
                                 percent_phrase(least / run.profile.runtime), run.parts_phrase(parts)),
                     run.commands.top(run.trial.info())});
}

}  // namespace

void find_startup_cost(RunCase& run) {
  double longest = 0;
  for (const RankTeam& rank : run.profile.ranks) {
    for (const ThreadIndex thread : rank.threads)
      longest = std::max(longest, run.profile.threads[thread].total);
  }
  const double cost = longest - run.kernel_time;
  const auto parts = run.parts(Activity::communication, [](const Charge& charge) {
    return charge.is_setup ? statistics(charge.by_rank).max : 0;
  });
  if (parts.empty() || !run.matters(cost, least_named_share)) return;
  run.claim({"startup-cost", first_event(parts), cost, "starting and stopping MPI",
             fmt::format("Starting and stopping MPI adds {} to a run of {}, a fixed cost that matters less "
                         "in a longer run. The slowest ranks spend it in {}.",
                         run.amount(cost), run.amount(longest), run.parts_phrase(parts)),
             run.commands.top(run.trial.info())});
}

void find_common_costs(RunCase& run) {
  find_communication(run);
  find_waiting(run);
}

std::vector<Finding> find_in_sums(Measure& measure, const ActivityRules& rules, const Commands& commands) {
  const ThreadActivity all = activity_by_thread(measure, rules).at(0);
  const double share = (all[Activity::communication] - all.mpi_init_and_finalize) / all.total;
  if (!(share >= least_usual_share)) return {};
  const TrialInfo& trial = measure.trial().info();
  return {{"communication-cost", Scope::run, trial, "", unknown, share, "communication",
           fmt::format("Communication takes {} of the {} of all threads. With sums only, waiting for "
                       "imbalance cannot be told from it.",
                       percent_phrase(share), measure.unit() == "s" ? "time" : measure.name()),
           commands.top(trial)}};
}

}  // namespace perfvault
