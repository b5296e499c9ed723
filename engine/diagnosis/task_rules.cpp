#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/diagnosis/phrases.hpp"
#include "engine/diagnosis/rules.hpp"
#include "engine/diagnosis/task_phases.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// A task runtime needs some tens of microseconds for each task, which only longer ones than this hide.
constexpr double short_task_s = 1e-3;

struct Worker {
  ThreadIndex thread = 0;
  bool drives_gpu = false;
  double capacity = 0;  // its share of what all the workers could do
  WorkerIdleness idle;
};

/// Each device's speed at the tasks that it has in common with the device that did most, which has 1.
std::map<std::string, double> device_speeds(const RunCase& run) {
  struct Tally {
    double calls = 0, cost = 0;
  };
  const std::vector<Thread>& threads = run.trial.threads();
  std::map<EventIndex, const RegionCost*> tasks;
  for (const RegionCost& region : run.profile.regions) {
    if (region.is(Activity::working)) tasks[region.event] = &region;
  }
  std::map<std::string, std::map<EventIndex, Tally>> tallies;
  std::map<std::string, double> speeds, work;
  run.trial.scan_calls(EventKind::region, [&](EventIndex event, const Column& calls) {
    for (std::size_t cell = 0; tasks.contains(event) && cell < calls.size(); ++cell) {
      const std::string& device = threads.at(calls.threads[cell]).device;
      const double cost = tasks[event]->by_thread[calls.threads[cell]];
      tallies[device][event].calls += calls.exclusive[cell];
      tallies[device][event].cost += cost;
      work[device] += cost;
    }
  });
  if (work.empty()) return speeds;
  auto& reference = tallies[std::max_element(work.begin(), work.end(), [](auto& a, auto& b) {
                              return a.second < b.second;
                            })->first];
  for (const auto& [device, own] : tallies) {
    double here = 0, there = 0;
    for (const auto& [event, tally] : own) {
      if (!reference.contains(event) || !(reference[event].calls > 0)) continue;
      here += tally.cost;
      there += tally.calls * reference[event].cost / reference[event].calls;
    }
    if (here > 0 && there > 0) speeds[device] = there / here;
  }
  return speeds;
}

std::vector<Worker> workers_of(const RunCase& run) {
  const auto speeds = device_speeds(run);
  std::vector<Worker> workers;
  double all = 0;
  for (const RankTeam& rank : run.profile.ranks) {
    for (const ThreadIndex index : rank.threads) {
      const Thread& thread = run.trial.threads()[index];
      if (thread.kind != ThreadKind::worker) continue;
      const auto speed = speeds.find(thread.device);
      const bool drives_gpu = !thread.device.empty() && thread.device != "CPU";
      all +=
          workers.emplace_back(Worker{index, drives_gpu, speed == speeds.end() ? 1 : speed->second}).capacity;
    }
  }
  // The trace's seconds say nothing of another metric.
  auto idleness = run.profile.unit == "s" ? worker_idleness(run.trial, run.rules)
                                          : std::map<ThreadIndex, WorkerIdleness>();
  for (Worker& worker : workers) {
    worker.capacity /= all;
    worker.idle = idleness[worker.thread];
    worker.idle.between_s = std::max(
        0.0, run.profile.threads[worker.thread][Activity::idle] - worker.idle.before_s - worker.idle.after_s);
  }
  return workers;
}

/// What the run would gain if this time went to tasks: a slow worker's second is worth less than a fast
/// one's.
double lost_to(const std::vector<Worker>& workers, const std::function<double(const Worker&)>& cost) {
  double lost = 0;
  for (const Worker& worker : workers) lost += worker.capacity * cost(worker);
  return lost;
}

double mean_of(const std::vector<Worker>& workers, const std::function<double(const Worker&)>& cost) {
  double sum = 0;
  for (const Worker& worker : workers) sum += cost(worker);
  return sum / static_cast<double>(workers.size());
}

double idle_between_tasks(const Worker& worker) { return worker.idle.between_s; }

std::vector<Part> parts_of(const RunCase& run, const std::vector<Worker>& workers, Activity activity) {
  return run.parts(activity, [&](const RegionCost& region) {
    return mean_of(workers, [&](const Worker& worker) { return region.by_thread[worker.thread]; });
  });
}

auto look_at_workers(const RunCase& run) {
  const TrialInfo& trial = run.trial.info();
  return trial.has_trace ? run.commands.timeline(trial) : run.commands.top(trial);
}

/// Whether the task graph or the scheduler is to blame, where the ready queue was traced.
std::string blame_sentence(const std::vector<Worker>& workers) {
  const double ready = mean_of(workers, [](const Worker& worker) { return worker.idle.while_ready_s; }) /
                       mean_of(workers, idle_between_tasks);
  if (std::isnan(ready)) return {};
  if (ready <= 0.5)
    return fmt::format(" For {} of that time no task was ready: too few tasks can run at once.",
                       percent_phrase(1 - ready));
  return fmt::format(
      " For {} of that time tasks were ready, but not given to them: look at the scheduler and at data "
      "transfers.",
      percent_phrase(ready));
}

void find_time_without_tasks(RunCase& run, const std::vector<Worker>& workers) {
  const double before = lost_to(workers, [](const Worker& worker) { return worker.idle.before_s; });
  const double after = lost_to(workers, [](const Worker& worker) { return worker.idle.after_s; });
  if (!run.matters(before + after, least_named_share)) return;
  std::vector<std::string> times;
  if (before >= after / 10) times.push_back(run.amount(before) + " before the first task starts");
  if (after >= before / 10) times.push_back(run.amount(after) + " after the last task ends");
  run.claim(
      {"startup-cost", first_event(parts_of(run, workers, Activity::idle)), before + after,
       times.size() > 1  ? "the time before the first task and after the last"
       : before >= after ? "the time before the first task"
                         : "the time after the last task",
       fmt::format("The workers are idle for {}. That is the program's own set-up or clean-up, which no "
                   "task graph or scheduler can shorten.",
                   list_phrase(times)),
       look_at_workers(run)});
}

void find_idleness(RunCase& run, const std::vector<Worker>& workers, std::size_t all_workers) {
  const double cost = lost_to(workers, idle_between_tasks);
  if (workers.empty() || !run.matters(cost, least_named_share)) return;
  const bool gpus = workers[0].drives_gpu, mixed = workers.size() < all_workers;
  const double idle = mean_of(workers, idle_between_tasks);
  const char* noun = gpus ? "GPU worker" : mixed ? "CPU worker" : "worker";
  std::string message =
      fmt::format("{} {} {} idle for {}, or {} of the run.",
                  run.trial.info().has_trace ? "Between the first task and the last, the" : "The",
                  counted(workers.size(), noun), workers.size() == 1 ? "is" : "are on average",
                  run.amount(idle), percent_phrase(idle / run.profile.runtime));
  message += blame_sentence(workers);
  if (mixed)
    message +=
        fmt::format(" At their measured speed they are {} of the machine.", percent_phrase(cost / idle));
  run.claim({gpus ? "idle-gpu" : "starved-workers", first_event(parts_of(run, workers, Activity::idle)), cost,
             gpus ? "idle GPUs" : "workers without tasks", message, look_at_workers(run)});
}

/// Takes the states that it blames out of `overheads`.
void find_small_tasks(RunCase& run, const std::vector<Worker>& workers, std::vector<Part>& overheads) {
  const auto tasks = parts_of(run, workers, Activity::working);
  double count = 0, seconds = 0;
  for (const Part& task : tasks) {
    count += task.region->calls;
    seconds += task.cost * static_cast<double>(workers.size());
  }
  if (run.profile.unit != "s" || !(seconds / count < short_task_s)) return;
  const auto comes_with_tasks = [&](const Part& part) { return part.region->calls >= count / 2; };
  const auto cost_on = [&](const Worker& worker) {
    double cost = 0;
    for (const Part& part : overheads)
      cost += comes_with_tasks(part) ? part.region->by_thread[worker.thread] : 0;
    return cost;
  };
  const double cost = lost_to(workers, cost_on);
  if (!run.matters(cost, least_diffuse_share)) return;
  const double per_task = mean_of(workers, cost_on) * static_cast<double>(workers.size()) / count;
  run.claim({"small-tasks", first_event(tasks), cost, "tasks too small for their runtime",
             small_tasks_sentence(run, count, seconds / count, per_task),
             run.commands.top(run.trial.info())});
  std::erase_if(overheads, comes_with_tasks);
}

void find_overhead(RunCase& run, const std::vector<Worker>& workers, const std::vector<Part>& overheads) {
  const auto cost_on = [&](const Worker& worker) {
    double cost = 0;
    for (const Part& part : overheads) cost += part.region->by_thread[worker.thread];
    return cost;
  };
  const double cost = lost_to(workers, cost_on), mean = mean_of(workers, cost_on);
  if (!run.matters(cost, least_diffuse_share)) return;
  run.claim(
      {"runtime-overhead", first_event(overheads), cost, "the task runtime's overhead",
       fmt::format("Workers spend {} each, or {} of the run, in the runtime rather than in tasks: {}.",
                   run.amount(mean), percent_phrase(mean / run.profile.runtime), run.parts_phrase(overheads)),
       run.commands.top(run.trial.info())});
}

}  // namespace

void find_task_losses(RunCase& run) {
  const auto workers = workers_of(run);
  if (workers.empty()) return;
  find_time_without_tasks(run, workers);
  // Every task graph ramps up and down, so a little idleness is no fault.
  if (run.matters(lost_to(workers, idle_between_tasks), least_diffuse_share)) {
    for (const bool gpus : {false, true}) {
      std::vector<Worker> kind;
      std::copy_if(workers.begin(), workers.end(), std::back_inserter(kind),
                   [&](const Worker& worker) { return worker.drives_gpu == gpus; });
      find_idleness(run, kind, workers.size());
    }
  }
  auto overheads = parts_of(run, workers, Activity::overhead);
  find_small_tasks(run, workers, overheads);
  find_overhead(run, workers, overheads);
}

}  // namespace perfvault
