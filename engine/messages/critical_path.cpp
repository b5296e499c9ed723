#include "engine/messages/critical_path.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "engine/diagnosis/phrases.hpp"
#include "engine/messages/mpi_window.hpp"
#include "engine/messages/wait_states.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

using MpiWindows = std::map<ThreadIndex, TimeSpan>;

/// Back from the last rank's end. At the end of each wait, the path comes from the thread that ended it.
std::vector<CriticalPath::Stretch> walk_back(const MpiWindows& windows, const WaitStates& waits) {
  const auto last =
      std::ranges::max_element(windows, {}, [](const auto& entry) { return entry.second.to_ns; });
  ThreadIndex thread = last->first;
  std::int64_t now_ns = last->second.to_ns;
  // Each wait is passed once, so that clocks which disagree cannot make a circle.
  std::vector<std::size_t> left;
  left.reserve(waits.by_thread.size());
  for (const std::vector<Wait>& own : waits.by_thread) left.push_back(own.size());

  std::vector<CriticalPath::Stretch> stretches;
  for (;;) {
    const std::vector<Wait>& own = waits.by_thread[thread];
    std::size_t& count = left[thread];
    while (count > 0 && own[count - 1].span.from_ns >= now_ns) --count;
    const std::int64_t start_ns = windows.at(thread).from_ns;
    if (count == 0 || own[count - 1].span.to_ns <= start_ns) {
      stretches.push_back({thread, {std::min(start_ns, now_ns), now_ns}});
      break;
    }
    const Wait& wait = own[--count];
    stretches.push_back({thread, {std::min(wait.span.to_ns, now_ns), now_ns}});
    now_ns = stretches.back().span.from_ns;
    thread = wait.cause();
  }
  std::ranges::reverse(stretches);
  return stretches;
}

TimeSpan common_part(TimeSpan a, TimeSpan b) {
  return {std::max(a.from_ns, b.from_ns), std::min(a.to_ns, b.to_ns)};
}

/// By region: the time of all ranks in their windows, less their waits.
std::map<EventIndex, double> busy_seconds(const MpiTrace& trace, const MpiWindows& windows,
                                          const WaitStates& waits) {
  std::map<EventIndex, double> seconds;
  for (const auto& [thread, whole] : windows) {
    const TimeSpan window = common_part(whole, trace.window());
    TraceCursor cursor(trace, thread);
    const auto add = [&](TimeSpan stretch) {
      cursor.read(common_part(stretch, window), [&](EventIndex event, std::int64_t ns) {
        if (trace.trial().includes(event)) seconds[trace.region(event)] += to_seconds(ns);
      });
    };
    std::int64_t from_ns = window.from_ns;
    for (const Wait& wait : waits.by_thread[thread]) {
      add({from_ns, wait.span.from_ns});
      from_ns = wait.span.to_ns;
    }
    add({from_ns, window.to_ns});
  }
  return seconds;
}

void add_ranks_and_regions(const MpiTrace& trace, const MpiWindows& windows, const WaitStates& waits,
                           CriticalPath& path) {
  std::map<ThreadIndex, std::vector<TimeSpan>> by_thread;
  for (const CriticalPath::Stretch& stretch : path.stretches) {
    const TimeSpan part = common_part(stretch.span, trace.window());
    if (part.length_ns() >= 0) by_thread[stretch.thread].push_back(part);
  }
  std::map<EventIndex, CriticalPath::Region> regions;
  for (const auto& entry : windows) {
    const std::vector<TimeSpan>& parts = by_thread[entry.first];
    std::map<EventIndex, std::int64_t> own;
    TraceCursor cursor(trace, entry.first);
    for (const TimeSpan part : parts) {
      cursor.read(part, [&](EventIndex event, std::int64_t ns) {
        if (trace.trial().includes(event)) own[trace.region(event)] += ns;
      });
    }
    const Thread& thread = trace.trial().threads()[entry.first];
    std::int64_t total_ns = 0;
    for (const auto& [index, ns] : own) {
      CriticalPath::Region& region = regions[index];
      total_ns += ns;
      region.seconds += to_seconds(ns);
      if (to_seconds(ns) <= region.main_rank_s) continue;
      region.main_rank = thread.rank;
      region.main_rank_s = to_seconds(ns);
    }
    path.ranks.push_back({thread, to_seconds(total_ns), std::ssize(parts)});
    path.seconds += to_seconds(total_ns);
  }
  std::map<EventIndex, double> busy = busy_seconds(trace, windows, waits);
  for (auto& [index, region] : regions) {
    region.name = trace.name(index);
    region.label = trace.label(index);
    region.mean_s = busy[index] / static_cast<double>(windows.size());
    path.regions.push_back(std::move(region));
  }
  std::ranges::stable_sort(path.ranks, std::greater(), &CriticalPath::Rank::seconds);
  std::ranges::stable_sort(path.regions, std::greater(), &CriticalPath::Region::seconds);
}

}  // namespace

CriticalPath critical_path(TrialView& trial) {
  const MpiTrace trace(trial);
  const WaitStates waits = find_wait_states(trace);
  MpiWindows windows;
  for (const ThreadIndex thread : mpi_threads(trace, waits.coverage, "critical path"))
    windows.emplace(thread, mpi_window(trace, trace.calls(thread)));
  CriticalPath path{
      .trial = trial.info(), .stretches = walk_back(windows, waits), .notes = waits.coverage.notes};
  add_ranks_and_regions(trace, windows, waits, path);

  std::int64_t first_ns = INT64_MAX;
  for (const auto& [thread, window] : windows) first_ns = std::min(first_ns, window.from_ns);
  const CriticalPath::Stretch& first = path.stretches.front();
  const std::int64_t late_ns = first.span.from_ns - first_ns;
  if (late_ns > (path.stretches.back().span.to_ns - first_ns) / 100) {
    path.notes.push_back(
        fmt::format("The path starts on rank {}, which leaves MPI_Init {} after the first rank.",
                    trial.threads()[first.thread].rank, amount_phrase(to_seconds(late_ns), "time", "s")));
  }
  return path;
}

std::string critical_path_sentence(const CriticalPath& path) {
  if (path.regions.empty()) return "No part of the critical path lies here.";
  std::int64_t stretches = 0;
  for (const CriticalPath::Rank& rank : path.ranks) stretches += rank.stretches;
  return fmt::format(
      "The critical path takes {}, and moves to another rank {}. {} of it is in {}, and {} on rank {}.",
      amount_phrase(path.seconds, "time", "s"), counted(static_cast<std::size_t>(stretches - 1), "time"),
      percent_phrase(path.regions[0].seconds / path.seconds), path.regions[0].label,
      percent_phrase(path.ranks[0].seconds / path.seconds), path.ranks[0].thread.rank);
}

Table critical_region_table(const CriticalPath& path) {
  Table table{
      trial_fields(Audience::programs, {for_programs("event"),
                                        {"label", "Region", Style::name, Audience::people},
                                        {"seconds", "On the path", Style::quantity, Audience::all, "s"},
                                        {"share", "Share", Style::percent},
                                        {"mean_s", "Mean of ranks", Style::quantity, Audience::all, "s"},
                                        {"imbalance_s", "Imbalance", Style::quantity, Audience::all, "s"},
                                        {"main_rank", "Most on rank", Style::id},
                                        {"main_rank_s", "There", Style::quantity, Audience::all, "s"}}),
      {},
      path.notes};
  for (const CriticalPath::Region& region : path.regions) {
    const double excess = region.seconds - region.mean_s;
    table.rows.push_back(trial_row(
        path.trial, {region.name, region.label, region.seconds, region.seconds / path.seconds, region.mean_s,
                     excess < 1e-9 ? 0 : excess, region.main_rank, region.main_rank_s}));
  }
  return table;
}

Table critical_rank_table(const CriticalPath& path) {
  Table table{
      trial_fields(Audience::programs, {for_programs("thread_id", Style::id),
                                        for_programs("thread"),
                                        {"rank", "Rank", Style::id},
                                        {"seconds", "On the path", Style::quantity, Audience::all, "s"},
                                        {"share", "Share", Style::percent},
                                        {"stretches", "Stretches", Style::count}}),
      {},
      path.notes};
  for (const CriticalPath::Rank& rank : path.ranks) {
    table.rows.push_back(trial_row(path.trial, {rank.thread.id, rank.thread.name, rank.thread.rank,
                                                rank.seconds, rank.seconds / path.seconds, rank.stretches}));
  }
  return table;
}

}  // namespace perfvault
