#include "importers/perf/processes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "schema/base/text.hpp"
#include "schema/rules/launcher_names.hpp"

namespace perfvault::perf {
namespace {

/// The kernel's idle task has the id 0.
bool is_no_work(const SampledThread& thread) { return thread.tid <= 0 || is_launcher(thread.command); }

std::size_t samples_of(const RankThreads& threads) {
  std::size_t samples = 0;
  for (const SampledThread* thread : threads) samples += thread->samples;
  return samples;
}

/// Without process ids, all that may be work is taken for one process.
std::vector<RankThreads> processes_of(const std::vector<SampledThread>& threads) {
  std::map<std::int64_t, RankThreads> by_pid;
  for (const SampledThread& thread : threads)
    by_pid[thread.pid.value_or(is_no_work(thread) ? -1 : -2)].push_back(&thread);
  std::vector<RankThreads> processes;
  for (auto& entry : by_pid) {
    std::ranges::sort(entry.second, {}, [](const SampledThread* thread) {
      return std::pair(thread->pid != thread->tid, thread->tid);
    });
    processes.push_back(std::move(entry.second));
  }
  return processes;
}

std::string busiest_program(const std::vector<RankThreads>& processes) {
  std::map<std::string, std::pair<bool, std::size_t>> standings;
  for (const RankThreads& process : processes) {
    auto& standing = standings[process.front()->command];
    standing = {!is_no_work(*process.front()), standing.second + samples_of(process)};
  }
  return std::ranges::max_element(standings, {}, [](const auto& entry) { return entry.second; })->first;
}

std::string commands_of(const RankThreads& threads) {
  constexpr std::size_t most = 4;
  std::set<std::string> commands;
  for (const SampledThread* thread : threads) {
    if (thread->samples > 0 && commands.size() < most) commands.insert(thread->command);
  }
  return join({commands.begin(), commands.end()}, ", ");
}

}  // namespace

Job job_of(const std::vector<SampledThread>& threads, bool is_one_rank) {
  const std::vector<RankThreads> processes = processes_of(threads);
  const std::string program = busiest_program(processes);
  Job job;
  RankThreads others;
  std::size_t own_samples = 0;
  for (const RankThreads& process : processes) {
    const bool is_own = process.front()->command == program;
    if (is_own && (job.ranks.empty() || !is_one_rank)) job.ranks.emplace_back();
    RankThreads& place = is_own ? job.ranks.back() : others;
    place.insert(place.end(), process.begin(), process.end());
    if (is_own) own_samples += samples_of(process);
  }
  job.ranks.front().insert(job.ranks.front().end(), others.begin(), others.end());
  if (is_one_rank) return job;

  if (job.ranks.size() > 1) {
    job.notes.push_back({Severity::info, fmt::format("The {} processes of {} are taken as ranks, in the "
                                                     "order of their ids, which need not be MPI's order.",
                                                     job.ranks.size(), program)});
  }
  const auto launches = [](const SampledThread* thread) { return is_launcher(thread->command); };
  if (!threads.front().pid && std::ranges::any_of(others, launches)) {
    job.notes.push_back({Severity::warning,
                         "This is a whole job without process ids, so all its threads count as rank 0, and "
                         "the balance between ranks cannot be seen. Print it with perf script -F +pid."});
  } else if (20 * samples_of(others) > own_samples) {
    job.notes.push_back(
        {Severity::warning,
         fmt::format(
             "Programs other than {}, such as {}, have {} of the {} samples. Their threads count as rank "
             "0's; perf script --comms leaves them out.",
             program, commands_of(others), samples_of(others), samples_of(others) + own_samples)});
  }
  return job;
}

}  // namespace perfvault::perf
