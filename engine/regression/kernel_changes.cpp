#include "engine/regression/kernel_changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "schema/base/mention.hpp"
#include "schema/rules/kernel_names.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_kernel_notes = 5;

/// A host waits in copies and frees too, which are no waits by their names.
bool may_wait_for_gpu(const Cause& cause, const ActivityClassifier& classifier) {
  return cause.region.groups == gpu_api_group || classifier.activity(cause.region) == Activity::idle;
}

bool replace_waits(Change& change, const Change& on_gpu, const ActivityClassifier& classifier) {
  const auto waits = [&](const Cause& cause) { return may_wait_for_gpu(cause, classifier); };
  double waited = 0;
  for (const Cause& cause : change.causes) waited += waits(cause) ? cause.after - cause.before : 0;
  const double ratio = (on_gpu.after - on_gpu.before) / waited;
  if (!(ratio >= 0.5 && ratio <= 2)) return false;
  std::erase_if(change.causes, waits);
  for (Cause kernel : on_gpu.causes) {
    kernel.contribution = (kernel.after - kernel.before) / change.before;
    change.causes.push_back(std::move(kernel));
  }
  std::ranges::stable_sort(change.causes, std::greater{}, [&](const Cause& cause) {
    return cause.contribution * std::copysign(1.0, change.change);
  });
  return true;
}

}  // namespace

bool has_kernel_metric(StoreReader& reader, const TrialInfo& trial) {
  return trial.has_trace && trial.damage.empty() &&
         std::ranges::any_of(reader.metrics(trial),
                             [](const StoredMetric& metric) { return metric.name == gpu_time_metric; });
}

void add_kernel_causes(Changes& host, const Changes& kernels, const ActivityClassifier& classifier) {
  std::size_t notes = 0;
  for (auto on_gpu = kernels.changes.rbegin(); on_gpu != kernels.changes.rend(); ++on_gpu) {
    if (on_gpu->causes.empty()) continue;
    const TrialInfo& trial = kernels.history.runs[on_gpu->run].trial;
    const auto same = std::ranges::find(
        host.changes, trial.id, [&](const Change& change) { return host.history.runs[change.run].trial.id; });
    if (same != host.changes.end() && replace_waits(*same, *on_gpu, classifier)) continue;
    if (++notes > most_kernel_notes) continue;
    const Cause& first = on_gpu->causes[0];
    host.notes.push_back(fmt::format(
        "On the GPU, {} went from {:.3g} s to {:.3g} s at {}; {} shows the kernels' changes.", first.label,
        first.before, first.after, trial.label(), mention("metric", std::string(gpu_time_metric))));
  }
}

}  // namespace perfvault
