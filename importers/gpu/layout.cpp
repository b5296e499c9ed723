#include "importers/gpu/layout.hpp"

#include <fmt/core.h>

#include <set>

#include "importers/common/rank_names.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::gpu {
namespace {

/// A clock that has run for 30 years counts from 1970, and not from the machine's start.
constexpr std::int64_t earliest_date_ns = 1'000'000'000'000'000'000;

struct Extent {
  std::int64_t first = INT64_MAX, last = INT64_MIN;

  void include(const Lane& lane, const Process& process) {
    first = std::min(first, lane.first_ns + process.zero_ns);
    last = std::max(last, lane.last_ns + process.zero_ns);
  }
};

/// By process. Those without a rank of their own follow the others.
std::vector<std::int64_t> number_ranks(const Job& job, const std::vector<LaneIndex>& used) {
  std::vector<std::int64_t> ranks(job.processes.size());
  std::set<std::tuple<std::size_t, std::int64_t, ProcessIndex>> unranked;
  std::int64_t next = 0;
  for (const LaneIndex lane : used) {
    const ProcessIndex index = job.lanes[lane].process;
    const Process& process = job.processes[index];
    if (!process.rank) {
      unranked.emplace(process.file, process.id, index);
      continue;
    }
    if (static_cast<std::uint64_t>(*process.rank) >= limits::threads.most)
      throw Error(fmt::format("it names the rank {}, which no job has", *process.rank));
    ranks[index] = *process.rank;
    next = std::max(next, *process.rank + 1);
  }
  for (const auto& [file, id, index] : unranked) ranks[index] = next++;
  return ranks;
}

void note_ranks(const Job& job, const std::map<std::int64_t, Extent>& extents, Trial& trial) {
  std::vector<std::int64_t> present;
  Extent shared{INT64_MIN, INT64_MAX};
  for (const auto& [rank, extent] : extents) {
    present.push_back(rank);
    shared = {std::max(shared.first, extent.first), std::min(shared.last, extent.last)};
  }
  if (job.ranks && *job.ranks > present.back() &&
      *job.ranks <= static_cast<std::int64_t>(limits::threads.most))
    present.push_back(*job.ranks);
  note_missing_ranks(trial, present);
  if (job.processes.back().file > 0 && shared.first > shared.last) {
    trial.notes.push_back(
        {Severity::warning,
         "The ranks' files share no moment in time. Either their clocks differ, or they are "
         "of different runs, which need a folder each."});
  }
}

void add_thread(const Lane& lane, const Process& process, std::int64_t rank, bool is_alone, Trial& trial) {
  const auto index = static_cast<ThreadIndex>(trial.threads.size());
  Thread thread = lane.thread;
  thread.rank = rank;
  thread.thread = index > 0 && trial.threads.back().rank == rank ? trial.threads.back().thread + 1 : 0;
  thread.host = process.host;
  if (lane.kind == LaneKind::stream) {
    thread.name = fmt::format("rank {} GPU {} {}", rank, thread.device, lane.label);
  } else if (thread.name.empty()) {
    thread.name =
        is_alone ? fmt::format("rank {}", rank) : fmt::format("rank {} thread {}", rank, thread.thread);
    trial.metadata.push_back({"tid", std::to_string(lane.id), index});
    if (!lane.label.empty()) trial.metadata.push_back({"thread_name", lane.label, index});
  }
  trial.threads.push_back(std::move(thread));
}

/// "Ready (scheduler)" is the gauge "Ready" of "scheduler".
Gauge gauge_of(const Lane& lane, std::int64_t rank) {
  const std::string& label = lane.label;
  const std::size_t open = label.ends_with(')') ? label.rfind(" (") : std::string::npos;
  if (open == std::string::npos) return {.name = label, .owner = fmt::format("rank {}", rank), .rank = rank};
  return {
      .name = label.substr(0, open), .owner = label.substr(open + 2, label.size() - open - 3), .rank = rank};
}

}  // namespace

Layout lay_out(const Job& job, Trial& trial) {
  std::vector<LaneIndex> used;
  for (LaneIndex lane = 0; lane < job.lanes.size(); ++lane) {
    if (job.lanes[lane].is_used()) used.push_back(lane);
  }
  if (std::ranges::all_of(used, [&](LaneIndex lane) { return job.lanes[lane].kind == LaneKind::counter; })) {
    throw Error(
        "it holds no kernel, call or range; profile again with tracing switched on, such as by "
        "`nsys profile --trace cuda,nvtx`, `rocprof --hip-trace` or `rocprofv3 --kernel-trace`");
  }
  const std::vector<std::int64_t> ranks = number_ranks(job, used);
  const auto position = [&](LaneIndex index) {
    const Lane& lane = job.lanes[index];
    const std::string_view device = lane.kind == LaneKind::stream ? lane.thread.device : std::string_view();
    return std::tuple(ranks[lane.process], lane.kind, !lane.is_main, device.size(), device, lane.id, index);
  };
  std::ranges::sort(used, {}, position);

  Extent whole;
  std::map<std::int64_t, Extent> extents;
  std::map<std::int64_t, std::size_t> host_threads;
  bool has_teams = false;
  for (const LaneIndex index : used) {
    const Lane& lane = job.lanes[index];
    whole.include(lane, job.processes[lane.process]);
    extents[ranks[lane.process]].include(lane, job.processes[lane.process]);
    if (lane.kind == LaneKind::host && ++host_threads[ranks[lane.process]] > 1) has_teams = true;
  }
  Layout layout{std::vector<Layout::Place>(job.lanes.size()), whole.last - whole.first};
  if (layout.length_ns > earliest_date_ns)
    throw Error("its times span over 30 years, so they are not of one clock; import its files one by one");

  for (const LaneIndex index : used) {
    const Lane& lane = job.lanes[index];
    const Process& process = job.processes[lane.process];
    const std::int64_t rank = ranks[lane.process];
    const bool is_counter = lane.kind == LaneKind::counter;
    layout.places[index] = {static_cast<ThreadIndex>(is_counter ? trial.gauges.size() : trial.threads.size()),
                            process.zero_ns - whole.first, extents[rank].first - whole.first,
                            extents[rank].last - whole.first};
    if (is_counter) {
      trial.gauges.push_back(gauge_of(lane, rank));
    } else {
      add_thread(lane, process, rank, !has_teams, trial);
    }
  }
  if (const std::int64_t start = job.started_ns.value_or(whole.first); start >= earliest_date_ns)
    trial.started_us = start / 1000;
  note_ranks(job, extents, trial);
  return layout;
}

}  // namespace perfvault::gpu
