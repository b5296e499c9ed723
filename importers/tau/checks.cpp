#include "importers/tau/checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "importers/tau/run_metadata.hpp"
#include "schema/base/parallel.hpp"
#include "schema/base/text.hpp"

namespace perfvault::tau {
namespace {

constexpr double sum_tolerance = 1e-3;
constexpr double clock_skew_us = 5e6;
constexpr std::size_t most_gaps_named = 8;

void warn(Trial& trial, std::string message) {
  trial.notes.push_back({Severity::warning, std::move(message)});
}

void check_for_missing_ranks(Trial& trial) {
  std::vector<std::string> gaps;
  std::int64_t next = 0;
  std::size_t missing = 0;
  for (const Thread& thread : trial.threads) {
    if (thread.rank > next) {
      missing += static_cast<std::size_t>(thread.rank - next);
      if (gaps.size() < most_gaps_named) {
        gaps.push_back(thread.rank == next + 1 ? std::to_string(next)
                                               : fmt::format("{}-{}", next, thread.rank - 1));
      } else {
        gaps.back() = "...";
      }
    }
    next = std::max(next, thread.rank + 1);
  }
  if (missing == 0) return;
  const std::string what = missing == 1 ? "profile of rank " + gaps.front() + " is"
                                        : "profiles of ranks " + join(gaps, ", ") + " are";
  warn(trial, fmt::format("the {} missing, so all figures leave out {} of at least {}", what, missing,
                          counted(static_cast<std::size_t>(next), "rank")));
}

void check_for_missing_threads(Trial& trial) {
  std::vector<std::int64_t> ranks;
  std::string first;
  const Thread* previous = nullptr;
  for (const Thread& thread : trial.threads) {
    const std::int64_t next = previous != nullptr && previous->rank == thread.rank ? previous->thread + 1 : 0;
    previous = &thread;
    if (thread.thread <= next || (!ranks.empty() && ranks.back() == thread.rank)) continue;
    if (ranks.empty()) first = fmt::format("rank {} thread {}", thread.rank, next);
    ranks.push_back(thread.rank);
  }
  if (ranks.empty()) return;
  warn(trial, fmt::format("the profile of {} is missing; thread numbers have gaps on {} ({})", first,
                          counted(ranks.size(), "rank"), ranges(ranks)));
}

/// Calls `visit(thread, exclusive, inclusive)` for each cell of a region.
template <class Visit>
void for_each_region_cell(const Trial& trial, const Cells& cells, Visit visit) {
  for (const auto& [event, column] : cells) {
    if (trial.events[event].kind != EventKind::region) continue;
    for (std::size_t i = 0; i < column.size(); ++i)
      visit(column.threads[i], column.exclusive[i], column.inclusive[i]);
  }
}

struct Total {
  double sum = 0;   // of exclusive values
  double root = 0;  // the largest inclusive value
};

std::vector<Total> thread_totals(const Trial& trial, const Cells& cells) {
  std::vector<Total> totals(trial.threads.size());
  for_each_region_cell(trial, cells, [&](ThreadIndex thread, double exclusive, double inclusive) {
    totals[thread].sum += exclusive;
    totals[thread].root = std::max(totals[thread].root, inclusive);
  });
  return totals;
}

/// The calls on each thread that no timer made: 1 where the thread has a single root.
std::vector<double> root_calls(const Trial& trial) {
  std::vector<double> roots(trial.threads.size());
  for_each_region_cell(trial, trial.calls,
                       [&](ThreadIndex thread, double calls, double made) { roots[thread] += calls - made; });
  return roots;
}

/// Regions never add up to less than the largest of them, and to more only where a thread has several roots.
void check_sums(Trial& trial, const Metric& metric, const std::vector<Total>& totals) {
  std::vector<double> roots;
  std::size_t faulty = 0;
  std::size_t first = 0;
  for (std::size_t thread = 0; thread < totals.size(); ++thread) {
    const double excess = totals[thread].sum - totals[thread].root;
    if (!(std::abs(excess) > sum_tolerance * totals[thread].root)) continue;
    if (excess > 0 && roots.empty()) roots = root_calls(trial);
    if (excess > 0 && (trial.calls.empty() || roots[thread] > 1)) continue;
    if (faulty++ == 0) first = thread;
  }
  if (faulty == 0) return;
  warn(trial,
       fmt::format(
           "on {}, the regions' exclusive {} does not add up to the root's inclusive value ({}: {:.6g} "
           "against {:.6g}); totals use the regions' sum",
           counted(faulty, "thread"), metric.name, trial.threads[first].name,
           totals[first].sum / metric.stored_per_unit, totals[first].root / metric.stored_per_unit));
}

std::vector<double> thread_starts(const Trial& trial) {
  std::vector<double> starts(trial.threads.size(), unknown);
  for (const Metadata& item : trial.metadata) {
    const auto start = recorded_start(item);
    if (start && item.thread != whole_trial) starts[item.thread] = static_cast<double>(*start);
  }
  return starts;
}

/// A run overwrites the files of its own ranks only, so those of an earlier, larger run stay in the folder.
void check_for_stale_ranks(Trial& trial, const std::vector<double>& starts,
                           const std::vector<Total>& wall_time) {
  std::vector<std::int64_t> stale;
  for (std::size_t i = 1; i < starts.size(); ++i) {
    const bool ended_before_first = starts[i] + wall_time[i].sum + clock_skew_us < starts.front();
    if (ended_before_first && trial.threads[i].rank != trial.threads[i - 1].rank)
      stale.push_back(trial.threads[i].rank);
  }
  if (stale.empty()) return;
  warn(trial, fmt::format("rank{} {} ended before {} began, and may be left over from an earlier run",
                          stale.size() == 1 ? "" : "s", ranges(stale), trial.threads.front().name));
}

}  // namespace

void check_profile(Trial& trial) {
  check_for_missing_ranks(trial);
  check_for_missing_threads(trial);
  bool dated = false;
  for (const MetricValues& values : trial.metrics) {
    if (!values.metric.additive || values.cells.empty()) continue;
    const bool dates_ranks = values.metric.clock == Clock::wall && !std::exchange(dated, true);
    std::vector<Total> totals;
    std::vector<double> starts;
    side_by_side([&] { totals = thread_totals(trial, values.cells); },
                 [&] { starts = dates_ranks ? thread_starts(trial) : std::vector<double>(); });
    check_sums(trial, values.metric, totals);
    check_for_stale_ranks(trial, starts, totals);
  }
}

}  // namespace perfvault::tau
