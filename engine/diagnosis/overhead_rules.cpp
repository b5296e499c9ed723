// OpenMP's own time: tasks that are too short for it, and starting and ending teams.
#include <fmt/core.h>

#include <algorithm>

#include "engine/diagnosis/phrases.hpp"
#include "engine/diagnosis/rules.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// An OpenMP runtime needs a few microseconds for a task, so shorter ones than this cannot keep a team busy.
constexpr double short_openmp_task_s = 1e-4;

bool find_small_openmp_tasks(RunCase& run) {
  const auto tasks = run.parts(Activity::working, [](const RegionCost& region) {
    return region.about.has(trait::task) && region.calls > 0 ? region.calls : 0;
  });
  double count = 0, seconds = 0;
  for (const Part& task : tasks) {
    count += task.region->calls;
    seconds += task.region->inclusive;
  }
  const double lost = run.mean_over_processors([&](ThreadIndex thread) {
    return run.profile.threads[thread][Activity::overhead] + run.profile.threads[thread].team_waiting;
  });
  const double cost = std::min(lost, run.unexplained_waiting());
  // A few short tasks cannot account for a long wait.
  const double lost_per_task = cost * static_cast<double>(run.processors()) / count;
  if (run.profile.unit != "s" || !(seconds / count < short_openmp_task_s) ||
      lost_per_task > 10 * short_openmp_task_s || !run.matters(cost, least_diffuse_share)) {
    return false;
  }
  run.claim_waiting({"small-tasks", first_event(tasks), cost, "tasks too small for their runtime",
                     small_tasks_sentence(run, count, seconds / count, lost_per_task),
                     run.commands.top(run.trial.info())});
  return true;
}

void find_team_overhead(RunCase& run) {
  // The other threads wait while one starts the team, so the most on any thread delays the rank.
  double overhead = 0;
  for (const RankTeam& rank : run.profile.ranks) {
    double most = 0;
    for (const ThreadIndex thread : rank.threads)
      most = std::max(most, run.profile.threads[thread][Activity::overhead]);
    overhead += most / static_cast<double>(run.profile.ranks.size());
  }
  const double cost = std::min(overhead, run.unexplained_waiting());
  const auto parts =
      run.parts(Activity::overhead, [](const RegionCost& region) { return statistics(region.by_rank).mean; });
  if (parts.empty() || !run.matters(cost, least_diffuse_share)) return;
  const bool forks = parts[0].region->about.has(trait::forks);
  run.claim_waiting(
      {"runtime-overhead", first_event(parts), cost,
       forks ? "starting and ending teams of threads" : "a runtime's overhead",
       fmt::format("{} spends {}, or {} of the run, in the runtime and not in its own code: {}.{}",
                   run.profile.ranks.size() > 1 ? "On average, a rank" : "The program", run.amount(overhead),
                   percent_phrase(overhead / run.profile.runtime), run.parts_phrase(parts),
                   forks ? " Fewer and longer parallel regions would lessen that." : ""),
       run.commands.top(run.trial.info())});
}

}  // namespace

std::string small_tasks_sentence(const RunCase& run, double count, double mean, double lost_per_task) {
  return fmt::format(
      "The {} last only {} on average, and each costs the threads another {} outside "
      "their own code. Fewer and larger tasks would lessen that.",
      counted(static_cast<std::size_t>(count), "task"), run.amount(mean), run.amount(lost_per_task));
}

void find_openmp_overhead(RunCase& run) {
  if (!find_small_openmp_tasks(run)) find_team_overhead(run);
}

}  // namespace perfvault
