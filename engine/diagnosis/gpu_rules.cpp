#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/diagnosis/phrases.hpp"
#include "engine/diagnosis/rules.hpp"
#include "engine/metrics/named_metrics.hpp"
#include "engine/timeline/timeline.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr double least_idle_share = 0.5;

struct GpuUse {
  /// By rank. A rank's streams may overlap, so their sum is the most that its GPU can have been busy.
  std::map<std::int64_t, double> busy_s;
  double runtime_s = unknown;
  bool from_trace = false;
};

GpuUse use_in_trace(TrialView& trial, const ActivityRules& rules) {
  const Timeline lines = timeline(trial, {.rules = rules});
  GpuUse use{{}, lines.to_s - lines.from_s, true};
  for (const Timeline::Lane& lane : lines.lanes) {
    if (lane.thread.kind == ThreadKind::gpu)
      use.busy_s[lane.thread.rank] += lane.seconds(Activity::working) + lane.seconds(Activity::communication);
  }
  return use;
}

GpuUse use_in_profile(TrialView& trial, const ActivityRules& rules) {
  const StoredMetric* host_time = find_time(trial);
  const auto& metrics = trial.metrics();
  const auto gpu_time = std::find_if(metrics.begin(), metrics.end(), [](const StoredMetric& metric) {
    return metric.clock == Clock::other && !metric.sums_only && is_gpu_metric_name(metric.name);
  });
  if (host_time == nullptr || host_time->sums_only) return {};
  Measure measure(trial, gpu_time == metrics.end() ? host_time->name : gpu_time->name);
  GpuUse use{{}, trial.info().runtime_s};
  for (const ThreadActivity& thread : activity_by_thread(measure, rules)) {
    const Thread& about = trial.threads()[thread.thread];
    // A GPU's own clock may be charged to the thread that launched the work.
    if ((about.kind == ThreadKind::gpu || gpu_time != metrics.end()) && thread.total > 0)
      use.busy_s[about.rank] += thread[Activity::working] + thread[Activity::communication];
  }
  return use;
}

}  // namespace

std::optional<Finding> find_idle_streams(TrialView& trial, const ActivityRules& rules,
                                         const Commands& commands, const std::vector<Finding>& earlier) {
  const std::vector<Thread>& threads = trial.threads();
  if (std::none_of(threads.begin(), threads.end(),
                   [](const Thread& thread) { return thread.kind == ThreadKind::gpu; }))
    return std::nullopt;
  GpuUse use = trial.info().has_trace ? use_in_trace(trial, rules) : GpuUse{};
  if (use.busy_s.empty()) use = use_in_profile(trial, rules);
  if (use.busy_s.empty()) return std::nullopt;

  double busy = 0;
  for (const auto& rank : use.busy_s)
    busy += std::min(rank.second, use.runtime_s) / static_cast<double>(use.busy_s.size());
  const double idle = use.runtime_s - busy;
  double seconds = idle;
  for (const Finding& finding : earlier) seconds -= finding.share * use.runtime_s;
  if (!(idle >= least_idle_share * use.runtime_s &&
        seconds >= std::max(least_seconds, least_named_share * use.runtime_s)))
    return std::nullopt;
  return Finding{"idle-gpu",
                 Scope::run,
                 trial.info(),
                 "",
                 seconds,
                 seconds / use.runtime_s,
                 "an idle GPU",
                 fmt::format("{} is busy for only {} of the {} measured. For the rest the host sets the "
                             "pace, so faster kernels would gain little.",
                             use.busy_s.size() == 1 ? "The GPU" : "On average, a rank's GPU",
                             amount_phrase(busy, "", "s"), amount_phrase(use.runtime_s, "", "s")),
                 use.from_trace ? commands.timeline(trial.info()) : commands.top(trial.info())};
}

}  // namespace perfvault
