#include "importers/tau/checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "importers/tau/run_metadata.hpp"
#include "schema/base/parallel.hpp"
#include "schema/base/text.hpp"
#include "schema/folded_cells.hpp"
#include "schema/rules/clocks.hpp"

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

void check_for_missing_main_threads(Trial& trial) {
  std::vector<std::int64_t> ranks;
  const Thread* previous = nullptr;
  for (const Thread& thread : trial.threads) {
    if (thread.thread > 0 && (previous == nullptr || previous->rank != thread.rank))
      ranks.push_back(thread.rank);
    previous = &thread;
  }
  if (ranks.empty()) return;
  warn(trial,
       fmt::format("the profile of the main thread (thread 0) is missing on rank{} {}, so all figures leave "
                   "out its serial work and its MPI calls; copy profile.{}.0.0 too, or see that the "
                   "program ends normally, as TAU writes that file last",
                   ranks.size() == 1 ? "" : "s", ranges(ranks), ranks.front()));
}

void check_for_missing_threads(Trial& trial) {
  std::vector<std::int64_t> ranks;
  std::string first;
  const Thread* previous = nullptr;
  for (const Thread& thread : trial.threads) {
    const std::int64_t next =
        previous != nullptr && previous->rank == thread.rank ? previous->thread + 1 : thread.thread;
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
  for (const auto& [event, held] : cells) {
    if (trial.events[event].kind != EventKind::region) continue;
    const Column& column = unfolded(held);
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

/// When a thread began and ended, in microseconds since the Unix epoch, as far as its metadata says.
struct Lifetime {
  double start = unknown;
  double end = unknown;
};

/// What the trial as a whole records is its first thread's.
std::vector<Lifetime> recorded_lives(const Trial& trial) {
  std::vector<Lifetime> lives(trial.threads.size());
  for (const Metadata& item : trial.metadata) {
    Lifetime& life = lives[item.thread == whole_trial ? 0 : item.thread];
    if (const auto start = timestamp(item, start_key)) life.start = static_cast<double>(*start);
    if (const auto end = timestamp(item, end_key)) life.end = static_cast<double>(*end);
  }
  return lives;
}

/// A run overwrites only the files of its own ranks and threads, so those of a larger run stay in the folder.
void check_for_stale_files(Trial& trial, std::vector<Lifetime> lives, const std::vector<Total>& wall_us) {
  for (std::size_t at = 0; at < wall_us.size(); ++at) {
    if (std::isnan(lives[at].end)) lives[at].end = lives[at].start + wall_us[at].sum;
    if (std::isnan(lives[at].start)) lives[at].start = lives[at].end - wall_us[at].root;
  }
  const auto ended_before = [&](std::size_t one, std::size_t other) {
    return lives[one].end + clock_skew_us < lives[other].start;
  };
  std::vector<std::int64_t> ranks;
  std::vector<const Thread*> threads;
  for (std::size_t at = 1, main = 0; at < lives.size(); ++at) {
    const Thread& thread = trial.threads[at];
    if (thread.rank != trial.threads[main].rank) {
      main = at;
      if (ended_before(at, 0)) ranks.push_back(thread.rank);
    } else if (trial.threads[main].thread == 0 && (ended_before(at, main) || ended_before(main, at))) {
      threads.push_back(&thread);
    }
  }
  if (!ranks.empty()) {
    warn(trial,
         fmt::format("rank{} {} ended before {} began, and may be left over from an earlier run; if so, "
                     "remove those profile files and import again",
                     ranks.size() == 1 ? "" : "s", ranges(ranks), trial.threads.front().name));
  }
  if (threads.empty()) return;
  std::vector<std::int64_t> numbers;
  for (const Thread* thread : threads) {
    if (thread->rank == threads.front()->rank) numbers.push_back(thread->thread);
  }
  const std::size_t others = threads.size() - numbers.size();
  warn(trial,
       fmt::format("thread{} {} of rank {}{} did not run at the same time as the main thread, so the "
                   "figures mix two runs; remove the files of the other run, such as profile.{}.{}.{}, "
                   "and import again",
                   numbers.size() == 1 ? "" : "s", ranges(numbers), threads.front()->rank,
                   others > 0 ? " and " + counted(others, "thread") + " of other ranks" : "",
                   threads.front()->rank, threads.front()->context, threads.front()->thread));
}

/// TAU reads its clocks one after the other, so even sound ones differ a little.
bool clocks_differ(double one_us, double other_us) {
  constexpr double least_us = 1e4;
  constexpr double least_share = 0.05;
  return std::abs(one_us - other_us) > std::max(least_us, least_share * std::max(one_us, other_us));
}

void check_wall_clock(Trial& trial, const Metric& clock, const std::vector<Total>& totals, const Metric& time,
                      const std::vector<Total>& time_totals) {
  std::size_t count = 0;
  std::size_t first = 0;
  for (std::size_t thread = 0; thread < totals.size(); ++thread) {
    // TAU gives a GPU's thread values in one clock only.
    if (totals[thread].sum == 0 || time_totals[thread].sum == 0) continue;
    if (clocks_differ(totals[thread].sum, time_totals[thread].sum) && count++ == 0) first = thread;
  }
  if (count == 0) return;
  warn(trial,
       fmt::format("the wall clocks disagree on {}: {} ran for {:.6g} s by {} and {:.6g} s by {}; 'time' "
                   "stands for {}, so check which is right before you use --metric {}",
                   counted(count, "thread"), trial.threads[first].name, time_totals[first].sum / 1e6,
                   time.name, totals[first].sum / 1e6, clock.name, time.name, clock.name));
}

/// A timer cannot have run for longer than its process did.
void check_against_timestamps(Trial& trial, const Metric& time, const Total& total, const Lifetime& life) {
  const double elapsed = life.end - life.start;
  if (!(elapsed >= 0 && total.root > elapsed + clock_skew_us && clocks_differ(total.root, elapsed))) return;
  warn(trial, fmt::format("the clocks disagree: {} ran for {:.6g} s by {}, but its timestamps are {:.6g} s "
                          "apart; measure again with another clock in TAU_METRICS",
                          trial.threads.front().name, total.root / 1e6, time.name, elapsed / 1e6));
}

}  // namespace

void check_profile(Trial& trial) {
  check_for_missing_ranks(trial);
  check_for_missing_main_threads(trial);
  check_for_missing_threads(trial);

  std::vector<Metric> metrics;
  for (const MetricValues& values : trial.metrics) metrics.push_back(values.metric);
  std::optional<std::size_t> wall = time_metric_among(metrics);
  if (wall && metrics[*wall].clock != Clock::wall) wall.reset();
  std::vector<Total> wall_us;
  std::vector<Lifetime> lives;
  side_by_side(
      [&] {
        if (wall) wall_us = thread_totals(trial, trial.metrics[*wall].cells);
      },
      [&] { lives = recorded_lives(trial); });

  for (std::size_t at = 0; at < metrics.size(); ++at) {
    if (!metrics[at].additive || trial.metrics[at].cells.empty()) continue;
    const std::vector<Total> totals = at == wall ? wall_us : thread_totals(trial, trial.metrics[at].cells);
    check_sums(trial, metrics[at], totals);
    if (wall && at != *wall && metrics[at].clock == Clock::wall)
      check_wall_clock(trial, metrics[at], totals, metrics[*wall], wall_us);
  }
  if (wall) check_against_timestamps(trial, metrics[*wall], wall_us.front(), lives.front());
  check_for_stale_files(trial, std::move(lives), wall_us);
}

}  // namespace perfvault::tau
