// The families of rules, each in a file of its own. No rule knows any application.
#pragma once

#include "engine/diagnosis/run_case.hpp"

namespace perfvault {

struct MeanRank;

/// `rank-groups`. In a study, `elsewhere` says how the smaller runs divide.
void find_groups(RunCase& run, const std::string& elsewhere);
/// That sentence, for a study whose largest run has groups.
std::string groups_at_smaller_counts(StoreReader& reader, const ScalingSeries& study,
                                     const AnalysisOptions& options);

/// `serial-work`, `slow-host`, `slow-rank`, `imbalanced-region`, `wait-is-imbalance` and `imbalanced-ranks`.
void find_rank_imbalance(RunCase& run);
/// `serial-work` and `imbalanced-threads`, among the threads of each rank.
void find_thread_imbalance(RunCase& run);

/// `late-rank`, from a trace's messages. Where a finding has the seconds already, it gains the evidence.
void find_late_ranks(RunCase& run);
/// `oversubscription`
void find_oversubscription(RunCase& run);
/// `startup-cost`
void find_startup_cost(RunCase& run);
/// `small-tasks` and `runtime-overhead`, of OpenMP.
void find_openmp_overhead(RunCase& run);
std::string small_tasks_sentence(const RunCase& run, double count, double mean, double lost_per_task);
/// `communication-cost` and `waiting-cost`: what even the least affected rank pays. Then `scattered-losses`,
/// for what no other finding explains. Run these last.
void find_common_costs(RunCase& run);
/// `communication-cost` and `startup-cost`, which are all that sums over threads can show.
std::vector<Finding> find_in_sums(Measure& measure, const ActivityRules& rules, const Commands& commands);
/// `startup-cost`, `imbalanced-region`, `communication-cost` and `waiting-cost`, from sums over a known
/// number of ranks and each path's extremes.
std::vector<Finding> find_in_rank_sums(Measure& measure, const MeanRank& mean, const ActivityRules& rules,
                                       const Commands& commands);

/// `startup-cost`, `starved-workers`, `idle-gpu`, `small-tasks` and `runtime-overhead`, of a task runtime.
void find_task_losses(RunCase& run);
struct GpuJudgement {
  std::string note;         // how the GPUs' time divides, if that is known
  bool from_trace = false;  // then a lack of findings means that they were kept busy
};
/// Adds `idle-gpu`, `small-kernels`, `exposed-copies`, `exposed-communication` and `late-gpu-rank`, of GPU
/// streams, to the run's other findings. The host's wait for the GPU gives up what these explain.
GpuJudgement add_gpu_findings(TrialView& trial, const ActivityRules& rules, const Commands& commands,
                              std::vector<Finding>& findings);

struct Study {
  StoreReader& reader;
  const std::vector<TrialInfo>& trials;
  const Scaling& scaling;  // of one series
  const ScalingOptions& options;
  const Commands& commands;
};

/// `scaling-loss` and `slower-at-scale`.
std::vector<Finding> find_scaling_losses(const Study& study);
/// `serial-work` that every rank repeats.
std::optional<Finding> find_replicated_work(const Study& study, const RunCase& largest);

inline constexpr std::size_t fewest_runs_of_a_history = 6;
struct Slowdowns {
  std::vector<Finding> findings;
  std::vector<std::string> unlike_runs;  // a sentence for each series that could not be searched
};
/// `slowdown` and `hidden-slowdown`: those in one experiment's history that still hold.
Slowdowns find_slowdowns(StoreReader& reader, const std::vector<TrialInfo>& trials,
                         const ScalingOptions& options, const Commands& commands);

}  // namespace perfvault
