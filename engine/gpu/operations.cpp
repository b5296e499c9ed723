#include "engine/gpu/operations.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "schema/trace/timed_blocks.hpp"

namespace perfvault {
namespace {

auto operation_order(const GpuOperation& operation) {
  return std::tuple(operation.time.from_ns, operation.time.to_ns, operation.work.region);
}

}  // namespace

std::vector<GpuOperation> GpuOperations::of(const DeviceStreams& device) {
  std::vector<GpuOperation> operations;
  for (const ThreadIndex stream : device.streams) {
    trial_.reader().throw_if_cancelled();
    if (!add_intervals(stream, operations) && traces_.has_line(stream)) add_records(stream, operations);
  }
  std::erase_if(operations, [&](const GpuOperation& operation) {
    const TimeSpan time = operation.time;
    const bool meets = time.length_ns() == 0 ? window_.from_ns <= time.from_ns && time.to_ns <= window_.to_ns
                                             : window_.from_ns < time.to_ns && time.from_ns < window_.to_ns;
    return !meets || (trial_.focus().within && !trial_.includes(operation.work.call));
  });
  for (GpuOperation& operation : operations) {
    operation.time = {std::max(operation.time.from_ns, window_.from_ns),
                      std::min(operation.time.to_ns, window_.to_ns)};
  }
  std::ranges::stable_sort(operations, {}, operation_order);
  return operations;
}

bool GpuOperations::add_intervals(ThreadIndex stream, std::vector<GpuOperation>& operations) {
  const std::size_t first = operations.size();
  std::unordered_map<EventIndex, GpuWork> kernels;
  const TimedSearch search{stream, window_.from_ns, window_.to_ns};
  scan_timed<DeviceInterval>(trial_.reader(), trial_.info(), search, [&](const DeviceInterval& interval) {
    const auto [kernel, is_new] = kernels.try_emplace(interval.event);
    if (is_new) kernel->second = events_.kind_of_kernel(interval.event);
    operations.push_back({.time = {interval.start_ns, std::max(interval.start_ns, interval.end_ns)},
                          .stream = stream,
                          .work = {interval.kind == DeviceWork::kernel ? kernel->second : GpuWork::copy,
                                   events_.stacks().region(interval.event)},
                          .bytes = interval.bytes});
  });
  if (operations.size() == first) return false;
  add_launches(stream, std::span(operations).subspan(first));
  return true;
}

void GpuOperations::add_launches(ThreadIndex stream, std::span<GpuOperation> operations) {
  std::ranges::stable_sort(operations, {}, operation_order);
  const TimedSearch search{stream, window_.from_ns, window_.to_ns};
  scan_timed<Link>(trial_.reader(), trial_.info(), search, [&](const Link& link) {
    if (link.kind != LinkKind::launch) return;
    const std::tuple key(link.to.posted_ns, link.to.completed_ns, events_.stacks().region(link.to.posted_in));
    for (auto at = std::ranges::lower_bound(operations, key, {}, operation_order);
         at != operations.end() && operation_order(*at) == key; ++at) {
      GpuOperation& operation = *at;
      if (operation.launcher != whole_trial) continue;
      operation.launcher = link.from.thread;
      operation.work.call = link.from.posted_in;
      operation.queued_ns = link.from.completed_ns;
      if (link.from.posted_ns != no_time) operation.delay_ns = operation.time.from_ns - link.from.posted_ns;
      return;
    }
  });
}

void GpuOperations::add_records(ThreadIndex stream, std::vector<GpuOperation>& operations) {
  std::unordered_map<EventIndex, std::optional<GpuEvents::Work>> known;
  traces_.line(stream).scan(window_, 0, [&](const TraceSteps& steps) {
    for (std::size_t at = 0; at + 1 < steps.edges.size(); ++at) {
      const EventIndex event = steps.events[steps.first_event(at)];
      const auto [found, is_new] = known.try_emplace(event);
      if (is_new) found->second = events_.work_on(event);
      if (const auto& work = found->second)
        operations.push_back({{steps.edges[at], steps.edges[at + 1]}, stream, *work});
    }
  });
}

std::vector<GpuGap> gaps_between(std::span<const GpuOperation> operations, TimeSpan span) {
  std::vector<GpuGap> gaps;
  std::int64_t busy_until = span.from_ns;
  for (const GpuOperation& operation : operations) {
    if (operation.time.from_ns > busy_until)
      gaps.push_back({{busy_until, operation.time.from_ns}, &operation, &operation == operations.data()});
    busy_until = std::max(busy_until, operation.time.to_ns);
  }
  if (span.to_ns > busy_until) gaps.push_back({{busy_until, span.to_ns}, nullptr, true});
  return gaps;
}

}  // namespace perfvault
