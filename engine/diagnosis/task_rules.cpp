#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/diagnosis/phrases.hpp"
#include "engine/diagnosis/rules.hpp"
#include "engine/timeline/timeline.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

struct Worker {
  ThreadIndex thread = 0;
  bool drives_gpu = false;
  double capacity = 0;  // its share of what all the workers could do
};

/// Each device's speed at the tasks that it has in common with the device that did most, which has 1.
std::map<std::string, double> device_speeds(const RunCase& run) {
  struct Tally {
    double calls = 0, cost = 0;
  };
  const std::vector<Thread>& threads = run.trial.threads();
  std::map<EventIndex, const Charge*> tasks;
  for (const Charge& charge : run.profile.charges) {
    if (charge.activity == Activity::working) tasks[charge.event] = &charge;
  }
  std::map<std::string, std::map<EventIndex, Tally>> tallies;
  std::map<std::string, double> speeds, work;
  run.trial.reader().scan(run.trial.info(), calls_owner, EventKind::region,
                          [&](EventIndex event, const Column& calls) {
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
  for (Worker& worker : workers) worker.capacity /= all;
  return workers;
}

/// What the run would gain if this time went to tasks: a slow worker's second is worth less than a fast
/// one's.
double lost_to(const RunCase& run, const std::vector<Worker>& workers, Activity activity) {
  double lost = 0;
  for (const Worker& worker : workers) lost += worker.capacity * run.profile.threads[worker.thread][activity];
  return lost;
}

double mean_of(const std::vector<Worker>& workers, const std::function<double(ThreadIndex)>& value) {
  double sum = 0;
  for (const Worker& worker : workers) sum += value(worker.thread);
  return sum / static_cast<double>(workers.size());
}

std::vector<Part> parts_of(const RunCase& run, const std::vector<Worker>& workers, Activity activity) {
  return run.parts(activity, [&](const Charge& charge) {
    return mean_of(workers, [&](ThreadIndex thread) { return charge.by_thread[thread]; });
  });
}

/// Whether the task graph or the scheduler is to blame, where the ready queue was traced.
std::string blame_sentence(const RunCase& run, const std::vector<Worker>& workers) {
  if (!run.trial.info().has_trace) return {};
  std::vector<std::int64_t> ids;
  for (const Worker& worker : workers) ids.push_back(run.trial.threads()[worker.thread].id);
  std::sort(ids.begin(), ids.end());
  double waiting = 0, none_ready = 0;
  for (const Timeline::Lane& lane : timeline(run.trial, {.rules = run.rules}).lanes) {
    if (!std::binary_search(ids.begin(), ids.end(), lane.thread.id)) continue;
    waiting += lane.idle_tasks_waiting_s;
    none_ready += lane.idle_no_task_ready_s;
  }
  const double share = none_ready / (waiting + none_ready);
  if (std::isnan(share)) return {};
  if (share >= 0.5)
    return fmt::format(" For {} of that time no task was ready: too few tasks can run at once.",
                       percent_phrase(share));
  return fmt::format(
      " For {} of that time tasks were ready, but not given to them: look at the scheduler and at data "
      "transfers.",
      percent_phrase(1 - share));
}

void find_idleness(RunCase& run, const std::vector<Worker>& workers, std::size_t all_workers) {
  const double cost = lost_to(run, workers, Activity::idle);
  if (workers.empty() || !run.matters(cost, least_named_share)) return;
  const bool gpus = workers[0].drives_gpu, mixed = workers.size() < all_workers;
  const double idle =
      mean_of(workers, [&](ThreadIndex thread) { return run.profile.threads[thread][Activity::idle]; });
  std::string message = fmt::format("The {} {} idle for {}, or {} of the run.",
                                    counted(workers.size(), gpus    ? "GPU worker"
                                                            : mixed ? "CPU worker"
                                                                    : "worker"),
                                    workers.size() == 1 ? "is" : "are on average", run.amount(idle),
                                    percent_phrase(idle / run.profile.runtime));
  message += blame_sentence(run, workers);
  if (mixed)
    message +=
        fmt::format(" At their measured speed they are {} of the machine.", percent_phrase(cost / idle));
  const TrialInfo& trial = run.trial.info();
  run.claim({gpus ? "idle-gpu" : "starved-workers", first_event(parts_of(run, workers, Activity::idle)), cost,
             gpus ? "idle GPUs" : "workers without tasks", message,
             trial.has_trace ? run.commands.timeline(trial) : run.commands.top(trial)});
}

void find_overhead(RunCase& run, const std::vector<Worker>& workers) {
  const double cost = lost_to(run, workers, Activity::overhead);
  if (!run.matters(cost, least_diffuse_share)) return;
  const auto parts = parts_of(run, workers, Activity::overhead);
  const double mean =
      mean_of(workers, [&](ThreadIndex thread) { return run.profile.threads[thread][Activity::overhead]; });
  run.claim(
      {"runtime-overhead", first_event(parts), cost, "the task runtime's overhead",
       fmt::format("Workers spend {} each, or {} of the run, in the runtime rather than in tasks: {}.",
                   run.amount(mean), percent_phrase(mean / run.profile.runtime), run.parts_phrase(parts)),
       run.commands.top(run.trial.info())});
}

}  // namespace

void find_task_losses(RunCase& run) {
  const auto workers = workers_of(run);
  // Every task graph ramps up and down, so a little idleness is no fault.
  if (run.matters(lost_to(run, workers, Activity::idle), least_diffuse_share)) {
    for (const bool gpus : {false, true}) {
      std::vector<Worker> kind;
      std::copy_if(workers.begin(), workers.end(), std::back_inserter(kind),
                   [&](const Worker& worker) { return worker.drives_gpu == gpus; });
      find_idleness(run, kind, workers.size());
    }
  }
  find_overhead(run, workers);
}

}  // namespace perfvault
