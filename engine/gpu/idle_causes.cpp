#include "engine/gpu/idle_causes.hpp"

#include <algorithm>
#include <set>

#include "engine/metrics/named_metrics.hpp"

namespace perfvault {

std::vector<ThreadIndex> IdleCauses::hosts_of(const DeviceStreams& device,
                                              std::span<const GpuOperation> operations) const {
  const std::vector<Thread>& threads = trial_.threads();
  // A task worker is a host thread itself.
  if (threads[device.streams[0]].kind == ThreadKind::worker) return device.streams;
  std::set<ThreadIndex> hosts;
  for (const GpuOperation& operation : operations) hosts.insert(operation.launcher);
  hosts.erase(whole_trial);
  const auto first = std::ranges::find_if(traces_.threads(), [&](ThreadIndex thread) {
    return threads[thread].rank == device.rank && !is_on_gpu(threads[thread]);
  });
  if (first != traces_.threads().end()) hosts.insert(*first);
  return {hosts.begin(), hosts.end()};
}

void IdleCauses::add(const DeviceStreams& device, std::span<const GpuOperation> operations,
                     std::span<const GpuGap> gaps) {
  std::map<ThreadIndex, std::vector<GpuGap>> by_launcher;
  for (GpuGap gap : gaps) {
    // Once the call that launches the next operation has returned, the host holds nothing up.
    if (gap.next != nullptr && gap.next->queued_ns != no_time) {
      const std::int64_t queued_ns = std::clamp(gap.next->queued_ns, gap.time.from_ns, gap.time.to_ns);
      charge({IdleCause::queued}, gap, gap.time.to_ns - queued_ns);
      gap.time.to_ns = queued_ns;
    }
    if (gap.time.length_ns() > 0)
      by_launcher[gap.next != nullptr ? gap.next->launcher : whole_trial].push_back(gap);
  }
  std::vector<GpuGap> rest;
  for (const auto& [launcher, own] : by_launcher) charge(launcher, own, rest);
  std::ranges::sort(rest, {}, [](const GpuGap& gap) { return gap.time.from_ns; });
  for (const ThreadIndex host : hosts_of(device, operations)) {
    std::vector<GpuGap> left;
    charge(host, rest, left);
    rest = std::move(left);
  }
  for (const GpuGap& gap : rest) charge({}, gap, gap.time.length_ns());
}

void IdleCauses::charge(GpuEvents::HostState state, const GpuGap& gap, std::int64_t ns) {
  if (ns > 0) ns_[{state.cause, state.region}][gap.is_outside ? 1 : 0] += ns;
}

void IdleCauses::charge(ThreadIndex host, std::span<const GpuGap> gaps, std::vector<GpuGap>& rest) {
  if (gaps.empty()) return;
  trial_.reader().throw_if_cancelled();
  std::size_t next = 0;
  std::int64_t done_ns = gaps.front().time.from_ns;
  /// The thread is in `state` from `done_ns` until then.
  const auto advance = [&](std::int64_t until_ns, GpuEvents::HostState state) {
    if (until_ns <= done_ns) return;
    for (; next < gaps.size() && gaps[next].time.from_ns < until_ns; ++next) {
      GpuGap part = gaps[next];
      part.time = {std::max(part.time.from_ns, done_ns), std::min(part.time.to_ns, until_ns)};
      if (state.cause == IdleCause::untraced) {
        rest.push_back(part);
      } else {
        charge(state, part, part.time.length_ns());
      }
      if (gaps[next].time.to_ns > until_ns) break;
    }
    done_ns = until_ns;
  };
  if (traces_.has_line(host)) {
    traces_.line(host).scan({done_ns, gaps.back().time.to_ns}, 0, [&](const TraceSteps& steps) {
      advance(steps.edges.front(), {});
      for (std::size_t at = 0; at + 1 < steps.edges.size(); ++at) {
        const auto [state, is_new] = states_.try_emplace(steps.events[steps.first_event(at)]);
        if (is_new) state->second = events_.host_state(state->first);
        advance(steps.edges[at + 1], state->second);
      }
    });
  }
  advance(gaps.back().time.to_ns, {});
}

std::vector<GpuIdle> IdleCauses::rows() const {
  std::vector<EventIndex> regions;
  regions.reserve(ns_.size());
  for (const auto& charged : ns_) regions.push_back(charged.first.second);
  const std::vector<GpuName> names = events_.names(regions, "");
  std::vector<GpuIdle> rows;
  rows.reserve(ns_.size());
  for (const auto& [state, ns] : ns_)
    rows.push_back({state.first, names[rows.size()], to_seconds(ns[0]), to_seconds(ns[1])});
  std::ranges::stable_sort(rows, std::greater{}, &GpuIdle::seconds);
  return rows;
}

void add_host_profile(TrialView& trial, const GpuEvents& events, GpuUse& use) {
  const StoredMetric* metric = find_time(trial);
  if (metric == nullptr) metric = find_counter(trial, HardwareCount::cycles);
  if (metric == nullptr || metric->sums_only) return;
  std::set<std::int64_t> ranks;
  for (const GpuDevice& device : use.devices) ranks.insert(device.rank);
  std::map<EventIndex, double> costs;
  double total = 0;
  Measure measure(trial, metric->name);
  measure.scan(kind_for_activities(trial.info()), [&](EventIndex event, const Column& column) {
    double cost = 0;
    for (std::size_t at = 0; at < column.size(); ++at) {
      const Thread& thread = trial.threads()[column.threads[at]];
      if (is_main_thread(thread) && ranks.contains(thread.rank)) cost += column.exclusive[at];
    }
    if (!(cost > 0)) return;
    total += cost;
    costs[events.host_state(event).region] += cost;
  });
  costs.erase(no_event);
  std::vector<EventIndex> regions;
  regions.reserve(costs.size());
  for (const auto& cost : costs) regions.push_back(cost.first);
  const std::vector<GpuName> names = events.names(regions, "");
  for (std::size_t at = 0; at < regions.size(); ++at)
    use.host_profile.push_back({names[at], costs[regions[at]] / total});
  std::ranges::stable_sort(use.host_profile, std::greater{}, &HostShare::share);
  use.host_metric = measure.unit() == "s" ? "time" : "cycles";
}

}  // namespace perfvault
