#include "engine/gpu/work_totals.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace perfvault {
namespace {

void add_known(std::optional<std::int64_t>& sum, std::optional<std::int64_t> value) {
  // A file may state any number of bytes, so the sum stops at the largest.
  if (value) sum = sum.value_or(0) + std::min(*value, INT64_MAX - sum.value_or(0));
}

}  // namespace

double median_seconds(std::vector<std::int64_t> ns) {
  if (ns.empty()) return unknown;
  const auto middle = ns.begin() + static_cast<std::ptrdiff_t>((ns.size() - 1) / 2);
  std::nth_element(ns.begin(), middle, ns.end());
  return to_seconds(*middle);
}

std::array<WorkTotals::Total*, 2> WorkTotals::totals_of(const GpuEvents::Work& work) {
  Launched& launched = by_call_[work.call];
  return {&by_kernel_[{work.region, work.kind}],
          work.kind == GpuWork::copy ? &launched.copies : &launched.kernels};
}

void WorkTotals::add(const GpuOperation& operation) {
  const auto ns = static_cast<double>(operation.time.length_ns());
  for (Total* total : totals_of(operation.work)) {
    total->ns += ns;
    total->min_ns = std::fmin(total->min_ns, ns);
    total->max_ns = std::fmax(total->max_ns, ns);
    add_known(total->calls, 1);
    if (operation.bytes >= 0) add_known(total->bytes, operation.bytes);
  }
  if (operation.work.kind != GpuWork::copy && operation.delay_ns != no_time)
    by_call_[operation.work.call].delays_ns.push_back(operation.delay_ns);
}

void WorkTotals::add(const GpuEvents::Work& work, double seconds, std::optional<std::int64_t> calls) {
  for (Total* total : totals_of(work)) {
    total->ns += seconds * 1e9;
    add_known(total->calls, calls);
  }
}

std::vector<GpuKernel> WorkTotals::kernel_rows() const {
  std::vector<EventIndex> regions;
  regions.reserve(by_kernel_.size());
  for (const auto& kernel : by_kernel_) regions.push_back(kernel.first.first);
  const std::vector<GpuName> names = events_.names(regions, "<unnamed>");
  std::vector<GpuKernel> rows;
  rows.reserve(names.size());
  for (const auto& [kernel, total] : by_kernel_) {
    rows.push_back({names[rows.size()], kernel.second, total.calls, total.bytes, total.ns / 1e9,
                    total.min_ns / 1e9, total.max_ns / 1e9});
  }
  std::ranges::stable_sort(rows, std::greater{}, &GpuKernel::seconds);
  return rows;
}

std::vector<GpuLaunchSite> WorkTotals::launch_rows() const {
  if (by_call_.size() == by_call_.count(no_event)) return {};
  struct Site {
    Launched own;
    double inclusive_ns = 0;
  };
  const CallStacks& stacks = events_.stacks();
  std::map<std::pair<EventIndex, bool>, Site> sites;  // by region, and whether the launch is known
  bool counts_calls = false;
  for (const auto& [call, launched] : by_call_) {
    const EventIndex innermost = events_.launch_site(call);
    Launched& own = sites[{stacks.region(innermost), call != no_event}].own;
    own.kernels.ns += launched.kernels.ns;
    own.copies.ns += launched.copies.ns;
    add_known(own.kernels.calls, launched.kernels.calls);
    add_known(own.copies.calls, launched.copies.calls);
    own.delays_ns.insert(own.delays_ns.end(), launched.delays_ns.begin(), launched.delays_ns.end());
    counts_calls = counts_calls || launched.kernels.calls || launched.copies.calls;

    std::set<EventIndex> open{stacks.region(innermost)};  // a range that recurs counts once
    for (EventIndex frame = innermost; frame != no_event; frame = stacks.caller(frame))
      open.insert(stacks.region(frame));
    for (const EventIndex region : open)
      sites[{region, call != no_event}].inclusive_ns += launched.kernels.ns + launched.copies.ns;
  }

  std::vector<EventIndex> regions;
  regions.reserve(sites.size());
  for (const auto& site : sites) regions.push_back(site.first.first);
  const std::vector<GpuName> names = events_.names(regions, "<no range>");
  const auto count_of = [&](const Total& total) {
    return counts_calls ? std::optional(total.calls.value_or(0)) : std::nullopt;
  };
  std::vector<GpuLaunchSite> rows;
  rows.reserve(sites.size());
  for (const auto& [key, site] : sites) {
    rows.push_back({key.second ? names[rows.size()] : GpuName{"<unknown launch>", "<unknown launch>"},
                    count_of(site.own.kernels), count_of(site.own.copies), site.own.kernels.ns / 1e9,
                    site.own.copies.ns / 1e9, site.inclusive_ns / 1e9, median_seconds(site.own.delays_ns)});
  }
  std::ranges::stable_sort(rows, std::greater{}, [](const GpuLaunchSite& site) {
    return std::pair(site.seconds(), site.inclusive_s);
  });
  return rows;
}

void WorkTotals::fill(GpuUse& use) const {
  use.kernels = kernel_rows();
  use.launch_sites = launch_rows();
  std::vector<std::int64_t> delays_ns;
  for (const auto& call : by_call_)
    delays_ns.insert(delays_ns.end(), call.second.delays_ns.begin(), call.second.delays_ns.end());
  use.median_delay_s = median_seconds(std::move(delays_ns));
}

}  // namespace perfvault
