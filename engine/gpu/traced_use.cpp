#include <algorithm>
#include <map>
#include <set>

#include "engine/focus/window.hpp"
#include "engine/gpu/idle_causes.hpp"
#include "engine/gpu/sources.hpp"
#include "engine/gpu/work_totals.hpp"

namespace perfvault {
namespace {

/// The length of a union of intervals, which must come by their start.
class UnionLength {
 public:
  void add(TimeSpan time) {
    if (time.to_ns <= until_ns_) return;
    ns_ += time.to_ns - std::max(time.from_ns, until_ns_);
    until_ns_ = time.to_ns;
  }
  std::int64_t ns() const { return ns_; }

 private:
  std::int64_t ns_ = 0;
  std::int64_t until_ns_ = INT64_MIN;
};

bool is_small_kernel(const GpuOperation& operation) {
  return operation.work.kind == GpuWork::compute && operation.time.length_ns() < small_kernel_ns;
}

void add_unions(GpuDevice& device, std::span<const GpuOperation> operations) {
  UnionLength busy, kernels;
  std::array<UnionLength, 3> by_kind;
  std::int64_t last_ns = INT64_MIN;
  double summed_ns = 0;
  for (const GpuOperation& operation : operations) {
    busy.add(operation.time);
    by_kind[static_cast<std::size_t>(operation.work.kind)].add(operation.time);
    if (operation.work.kind != GpuWork::copy) kernels.add(operation.time);
    last_ns = std::max(last_ns, operation.time.to_ns);
    summed_ns += static_cast<double>(operation.time.length_ns());
  }
  const auto& [compute, communication, copy] = by_kind;
  const std::int64_t window_ns = last_ns - operations.front().time.from_ns;
  device.window_s = to_seconds(window_ns);
  device.busy_s = to_seconds(busy.ns());
  device.idle_s = to_seconds(window_ns - busy.ns());
  device.compute_s = to_seconds(compute.ns());
  device.communication_s = to_seconds(communication.ns());
  device.copy_s = to_seconds(copy.ns());
  device.exposed_communication_s = to_seconds(kernels.ns() - compute.ns());
  device.exposed_copy_s = to_seconds(busy.ns() - kernels.ns());
  device.summed_s = summed_ns / 1e9;
}

void add_counts(GpuDevice& device, std::span<const GpuOperation> operations, std::span<const GpuGap> gaps) {
  std::set<ThreadIndex> streams;
  std::vector<std::int64_t> delays_ns;
  std::int64_t copies = 0;
  for (const GpuOperation& operation : operations) {
    streams.insert(operation.stream);
    device.small_kernels += is_small_kernel(operation) ? 1 : 0;
    if (operation.work.kind == GpuWork::copy) {
      ++copies;
    } else if (operation.delay_ns != no_time) {
      delays_ns.push_back(operation.delay_ns);
    }
  }
  device.streams = std::ssize(streams);
  device.copies = copies;
  device.kernels = std::ssize(operations) - copies;
  if (!delays_ns.empty()) device.launched_kernels = std::ssize(delays_ns);
  device.median_delay_s = median_seconds(std::move(delays_ns));
  for (const GpuGap& gap : gaps) {
    if (!gap.is_outside && is_small_kernel(*gap.next) && gap.time.length_ns() < launch_gap_ns)
      device.small_gaps_s += to_seconds(gap.time.length_ns());
  }
}

/// A device's communication kernels: their durations in order, by region.
using CollectiveTimes = std::map<EventIndex, std::vector<std::int64_t>>;

/// A collective ends on all devices at about the same time, so the one that ran it shortest came last. That
/// needs no common clock. The nth kernels of a name are one collective if every device has as many.
void add_peer_waits(GpuUse& use, std::vector<CollectiveTimes>& times) {
  if (times.size() < 2) return;
  std::vector<double> waits_s(times.size());
  for (const auto& first : times[0]) {
    const EventIndex region = first.first;
    const std::size_t count = first.second.size();
    if (std::ranges::any_of(times, [&](CollectiveTimes& of) { return of[region].size() != count; })) continue;
    for (std::size_t nth = 0; nth < count; ++nth) {
      const auto duration = [&](CollectiveTimes& of) { return of[region][nth]; };
      const auto last = std::ranges::min_element(times, {}, duration);
      double mean_s = 0;
      for (std::size_t at = 0; at < times.size(); ++at) {
        const double wait_s = to_seconds(duration(times[at]) - duration(*last));
        waits_s[at] += wait_s;
        mean_s += wait_s / static_cast<double>(times.size());
      }
      GpuDevice& late = use.devices[static_cast<std::size_t>(last - times.begin())];
      late.times_last += mean_s > 0 ? 1 : 0;
      late.caused_wait_s += mean_s;
      ++use.collectives;
    }
  }
  for (std::size_t at = 0; at < times.size() && use.collectives > 0; ++at)
    use.devices[at].peer_wait_s = waits_s[at];
}

/// Each rank has its own, since ranks start their profilers at different times and on different clocks.
std::map<std::int64_t, TimeSpan> spans_of_ranks(TrialView& trial, const TraceReader& traces) {
  std::map<std::int64_t, TimeSpan> spans;
  for (const ThreadIndex thread : traces.threads()) {
    const TimeSpan own = traces.line(thread).span();
    TimeSpan& span = spans.try_emplace(trial.threads()[thread].rank, own).first->second;
    span = {std::min(span.from_ns, own.from_ns), std::max(span.to_ns, own.to_ns)};
  }
  return spans;
}

TimeSpan span_around(std::span<const GpuOperation> operations, TimeSpan rank, TimeSpan window) {
  TimeSpan span{std::min(std::max(rank.from_ns, window.from_ns), operations.front().time.from_ns),
                std::min(rank.to_ns, window.to_ns)};
  for (const GpuOperation& operation : operations) span.to_ns = std::max(span.to_ns, operation.time.to_ns);
  return span;
}

}  // namespace

void add_traced_use(TrialView& trial, const GpuEvents& events, const GpuOptions& options, GpuUse& use) {
  const TraceReader traces(trial.reader(), trial.info(), trial.events().size());
  if (traces.threads().empty()) return;
  const TimeSpan window = window_in(trial.info(), traces.span(), trial.focus());
  const auto spans = spans_of_ranks(trial, traces);
  GpuOperations source(trial, traces, events, window);
  WorkTotals totals(events);
  IdleCauses causes(trial, traces, events);
  std::vector<CollectiveTimes> collectives;

  // One device at a time, so that memory does not grow with the ranks.
  for (const DeviceStreams& streams : device_streams(trial, options.ranks)) {
    const std::vector<GpuOperation> operations = source.of(streams);
    if (operations.empty()) continue;
    const auto rank = spans.find(streams.rank);
    const TimeSpan span = span_around(operations, rank == spans.end() ? window : rank->second, window);
    const std::vector<GpuGap> gaps = gaps_between(operations, span);
    GpuDevice& device = use.devices.emplace_back(
        GpuDevice{.rank = streams.rank, .number = streams.number, .span_s = to_seconds(span.length_ns())});
    add_unions(device, operations);
    add_counts(device, operations, gaps);
    if (options.idle_causes) causes.add(streams, operations, gaps);
    CollectiveTimes& times = collectives.emplace_back();
    for (const GpuOperation& operation : operations) {
      totals.add(operation);
      if (operation.work.kind == GpuWork::communication)
        times[operation.work.region].push_back(operation.time.length_ns());
    }
  }
  use.from_trace = !use.devices.empty();
  // A window may cut a different collective on each device.
  if (trial.focus().empty()) add_peer_waits(use, collectives);
  totals.fill(use);
  use.idle = causes.rows();
}

}  // namespace perfvault
