// What schema/rules/ derives, worked out again for a trial that other rules stored.
#pragma once

#include "schema/store/stored_rows.hpp"

namespace perfvault {

bool has_outdated_trials(StoredRows& rows);

/// Sets `time_metric` and `runtime_s`.
void set_time_metric(TrialInfo& trial, std::span<const StoredMetric> metrics);

/// Whether it has no threads, or each is a processor alone in its rank. No rule doubts those, so none is
/// read.
inline bool has_only_processors(const TrialInfo& trial) {
  return !trial.threads || (trial.threads == trial.ranks && trial.threads == trial.processors);
}

/// The threads that have any value: a total or, in a trial without values a thread, a trace.
std::vector<bool> measured_threads(std::size_t threads, std::span<const StoredMetric> metrics,
                                   const std::function<std::vector<double>(const StoredMetric&)>& totals_of,
                                   std::span<const ThreadIndex> traced);

struct ThreadVerdict {
  ThreadIndex thread = 0;
  ThreadKind kind = ThreadKind::cpu;
  ThreadRole role = ThreadRole::processor;
  std::string reason;
};

/// Leaves out the processors whose kind stays, so that thousands of trials' verdicts can be kept.
std::vector<ThreadVerdict> judge_threads(StoreReader& reader, const TrialInfo& info,
                                         std::vector<Thread> stored);
void apply_verdicts(std::vector<Thread>& threads, std::span<const ThreadVerdict> verdicts);

/// Inside a write transaction: stores today's values for every outdated trial that is sound enough to give
/// them.
void store_derived_values(StoreReader& reader);

}  // namespace perfvault
