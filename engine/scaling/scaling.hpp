#pragma once

#include "engine/processors.hpp"
#include "engine/table.hpp"

namespace perfvault {

struct ScalingOptions : AnalysisOptions {
  bool weak = false;
  std::optional<std::int64_t> baseline;  // a processor count; otherwise the smallest
  /// A tag or metadata key, or "ranks" or "threads", that gives a trial's size in place of its processors.
  std::optional<std::string> processors_from;
};

/// The serial fraction that Amdahl's law needs to explain T(p) / T(b) = `time_ratio`. Unknown for p = b.
double karp_flatt(double baseline, double processors, double time_ratio);

struct ScalingRun {
  TrialInfo trial;
  double runtime = unknown;  // the largest thread total, in the metric's unit
};

/// One processor count. Its figures are those of its median run; of an even number, the faster middle one.
struct ScalingPoint {
  std::int64_t processors = 0;
  std::vector<ScalingRun> runs;  // fastest first
  TrialInfo trial;               // the median run
  double runtime = unknown;
  double speedup = unknown;  // unknown in a weak study, as are the next and `karp_flatt`
  double ideal_speedup = unknown;
  double efficiency = unknown;
  double karp_flatt = unknown;
  Efficiencies efficiencies;
  bool has_blind_spot = false;
  std::size_t threads_used = 0;                     // for the efficiencies
  std::array<double, activity_count> mean_parts{};  // by Activity: the mean of those threads
  /// Makes a region's value a sum over processors. It is their number if only the whole run was clocked.
  double sum_factor = 1;

  /// A region's value for one processor.
  double mean_of(double value) const {
    return value * sum_factor /
           static_cast<double>(threads_used > 0 ? static_cast<std::int64_t>(threads_used) : processors);
  }
};

/// One experiment, or one group of it.
struct ScalingSeries {
  std::string application, experiment;
  std::string metric, unit;
  std::vector<ScalingPoint> points;  // by processors; never empty
  std::size_t baseline = 0;          // among the points
  std::string changing_threads;      // see study_settings.hpp

  /// Whether a processor works about as long as at the smallest count, or longer, at every count.
  bool looks_weak() const;
  std::string name() const {
    const std::string& group = points.front().trial.group;
    return application + "/" + experiment + (group.empty() ? "" : " (" + group + ")");
  }
};

struct Scaling {
  bool weak = false;
  std::vector<ScalingSeries> series;
  std::vector<std::string> notes;
  bool pools_unlike_runs = false;     // then a note says which
  std::vector<std::string> cautions;  // the notes without which the efficiencies would mislead

  bool has_several_experiments() const {
    return !series.empty() && (series.front().application != series.back().application ||
                               series.front().experiment != series.back().experiment);
  }
};

/// The default metric is time, and a trial without it is left out.
Scaling scaling(StoreReader& reader, const std::vector<TrialInfo>& trials, const ScalingOptions& options);
Table scaling_table(const Scaling& result);

}  // namespace perfvault
