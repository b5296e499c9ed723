#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "engine/gpu/sources.hpp"
#include "engine/gpu/work_totals.hpp"
#include "engine/metrics/named_metrics.hpp"

namespace perfvault {
namespace {

/// A profile tells the length of a union only where one stream has all of it.
class StreamSums {
 public:
  /// `stream` is `whole_trial` where it is unknown.
  void add(ThreadIndex stream, double seconds) {
    if (seconds > 0) streams_.insert(stream);
    seconds_ += seconds;
  }
  double sum() const { return seconds_; }
  double united() const { return streams_.size() > 1 || streams_.contains(whole_trial) ? unknown : seconds_; }
  std::optional<std::int64_t> streams() const {
    return streams_.contains(whole_trial) ? std::nullopt : std::optional(std::ssize(streams_));
  }

 private:
  std::set<ThreadIndex> streams_;
  double seconds_ = 0;
};

struct ProfiledDevice {
  std::array<StreamSums, 3> by_kind;
  StreamSums all_kernels, all_work;
  std::optional<std::int64_t> kernels, copies;
  ThreadIndex only_stream = whole_trial;  // if it has just one

  void add(GpuWork kind, ThreadIndex stream, double seconds, std::optional<std::int64_t> calls) {
    by_kind[static_cast<std::size_t>(kind)].add(stream, seconds);
    all_work.add(stream, seconds);
    if (kind != GpuWork::copy) all_kernels.add(stream, seconds);
    if (!calls) return;
    kernels = kernels.value_or(0) + (kind == GpuWork::copy ? 0 : *calls);
    copies = copies.value_or(0) + (kind == GpuWork::copy ? *calls : 0);
  }

  GpuDevice result(const DeviceStreams& device, double runtime_s) const {
    const auto& [compute, communication, copy] = by_kind;
    const auto exposed = [](const StreamSums& part, const StreamSums& whole) {
      return part.sum() == 0 || !std::isnan(whole.united()) ? part.sum() : unknown;
    };
    const double window_s = all_work.united() > runtime_s ? all_work.united() : runtime_s;
    return {.rank = device.rank,
            .number = device.number,
            .streams = all_work.streams(),
            .span_s = window_s,
            .window_s = window_s,
            .busy_s = all_work.united(),
            .compute_s = compute.united(),
            .communication_s = communication.united(),
            .copy_s = copy.united(),
            .exposed_communication_s = exposed(communication, all_kernels),
            .exposed_copy_s = exposed(copy, all_work),
            .idle_s = window_s - all_work.united(),
            .summed_s = all_work.sum(),
            .kernels = kernels,
            .copies = copies};
  }
};

/// HPCToolkit charges a GPU's work to the thread that launched it, so each rank counts as one device.
std::vector<DeviceStreams> launching_ranks(TrialView& trial, std::span<const RankRange> ranks) {
  std::vector<DeviceStreams> devices;
  for (ThreadIndex at = 0; at < trial.threads().size(); ++at) {
    const std::int64_t rank = trial.threads()[at].rank;
    if (!has_rank(ranks, rank)) continue;
    if (devices.empty() || devices.back().rank != rank) devices.push_back({rank});
    devices.back().streams.push_back(at);
  }
  return devices;
}

/// TAU's threads for NCCL name their timers "AllReduce" and the like.
std::set<ThreadIndex> collective_streams(TrialView& trial) {
  std::set<ThreadIndex> streams;
  for (const Metadata& item : trial.reader().metadata(trial.info())) {
    if (item.key == "NCCL_RANK_ID") streams.insert(item.thread);
  }
  return streams;
}

std::map<std::int64_t, double> runtimes_of_ranks(TrialView& trial) {
  const StoredMetric* time = find_time(trial);
  if (time == nullptr || time->sums_only || time->clock != Clock::wall) return {};
  const std::vector<double> totals = Measure(trial, time->name).thread_totals();
  std::map<std::int64_t, double> longest;
  for (std::size_t at = 0; at < totals.size(); ++at) {
    double& seconds = longest[trial.threads()[at].rank];
    seconds = std::fmax(seconds, totals[at]);
  }
  return longest;
}

}  // namespace

void add_profiled_use(TrialView& trial, const GpuEvents& events, const GpuOptions& options, GpuUse& use) {
  const StoredMetric* gpu_clock = find_gpu_clock(trial);
  const StoredMetric* clock = gpu_clock != nullptr ? gpu_clock : find_time(trial);
  if (clock == nullptr || clock->sums_only) return;
  const bool on_hosts = gpu_clock != nullptr && is_gpu_metric_name(gpu_clock->name);
  const std::vector<DeviceStreams> devices =
      on_hosts ? launching_ranks(trial, options.ranks) : device_streams(trial, options.ranks);
  std::vector<ProfiledDevice> sums(devices.size());
  std::map<ThreadIndex, ProfiledDevice*> device_of;
  for (std::size_t at = 0; at < devices.size(); ++at) {
    for (const ThreadIndex stream : devices[at].streams) device_of[stream] = &sums[at];
    std::vector<ThreadIndex> on_gpu = devices[at].streams;
    std::erase_if(on_gpu, [&](ThreadIndex thread) { return !is_on_gpu(trial.threads()[thread]); });
    if (on_gpu.size() == 1) sums[at].only_stream = on_gpu[0];
  }

  const EventKind kind = kind_for_activities(trial.info());
  std::map<std::pair<EventIndex, ThreadIndex>, std::int64_t> calls;
  trial.scan_calls(kind, [&](EventIndex event, const Column& column) {
    for (std::size_t at = 0; at < column.size(); ++at) {
      if (device_of.contains(column.threads[at]))
        calls[{event, column.threads[at]}] = std::llround(column.exclusive[at]);
    }
  });
  const std::set<ThreadIndex> collective = collective_streams(trial);
  WorkTotals totals(events);
  Measure(trial, clock->name).scan(kind, [&](EventIndex event, const Column& column) {
    for (std::size_t at = 0; at < column.size(); ++at) {
      const ThreadIndex thread = column.threads[at];
      const auto device = device_of.find(thread);
      if (device == device_of.end() || !(column.exclusive[at] > 0)) continue;
      std::optional<GpuEvents::Work> work = events.work_on(event);
      if (!work) continue;
      if (collective.contains(thread)) work->kind = GpuWork::communication;
      const auto counted = calls.find({event, thread});
      const auto count = counted == calls.end() ? std::nullopt : std::optional(counted->second);
      device->second->add(work->kind, on_hosts ? device->second->only_stream : thread, column.exclusive[at],
                          count);
      totals.add(*work, column.exclusive[at], count);
    }
  });

  const auto runtimes = runtimes_of_ranks(trial);
  for (std::size_t at = 0; at < devices.size(); ++at) {
    if (sums[at].all_work.sum() == 0) continue;
    const auto runtime = runtimes.find(devices[at].rank);
    use.devices.push_back(
        sums[at].result(devices[at], runtime == runtimes.end() ? unknown : runtime->second));
  }
  totals.fill(use);
}

}  // namespace perfvault
