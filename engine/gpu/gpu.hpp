// How a trial uses its GPUs: by device, by kernel, by launching code, and by cause of idle time.
// docs/reference/gpu.md gives the formulas.
#pragma once

#include <functional>

#include "engine/activity.hpp"
#include "engine/rank_ranges.hpp"

namespace perfvault {

enum class GpuWork : std::uint8_t { compute, communication, copy };  // a fill counts as a copy
std::string_view word(GpuWork work);

/// What kept a device idle. All but `queued` say what the host was doing.
enum class IdleCause : std::uint8_t {
  host_code,
  launch,
  allocation,
  copy,
  synchronization,
  runtime,
  communication,
  waiting,
  untraced,
  queued
};
std::string_view word(IdleCause cause);

/// What a GPU tracer's host thread is in between its ranges and calls.
inline constexpr std::string_view untraced_host_code = "<untraced host code>";

/// A kernel shorter than this takes about as long to launch as to run.
inline constexpr std::int64_t small_kernel_ns = 10'000;
/// A longer gap before a small kernel has more in it than that kernel's launch.
inline constexpr std::int64_t launch_gap_ns = 100'000;

/// The streams of one rank on one device. What the source cannot tell is unknown.
struct GpuDevice {
  std::int64_t rank = 0;
  std::optional<std::int64_t> number;
  std::optional<std::int64_t> streams;  // that have work
  double span_s = unknown;              // all that was measured of the rank
  double window_s = unknown;
  /// Each is the length of a union over the streams.
  double busy_s = unknown, compute_s = unknown, communication_s = unknown, copy_s = unknown;
  double exposed_communication_s = unknown, exposed_copy_s = unknown, idle_s = unknown;
  double summed_s = 0;
  std::optional<std::int64_t> kernels, copies, launched_kernels;
  double median_delay_s = unknown;
  std::int64_t small_kernels = 0;
  double small_gaps_s = 0;  // idle time in the launch gaps before them
  /// Of the collectives that every device ran: its wait for the last to arrive, how often it was that one,
  /// and the mean device's wait then.
  double peer_wait_s = unknown;
  std::int64_t times_last = 0;
  double caused_wait_s = 0;

  /// The share of communication that computing hides.
  double overlap() const {
    return communication_s > 0 ? 1 - exposed_communication_s / communication_s : unknown;
  }
  /// "rank 3 GPU 1"
  std::string label() const;
};

struct GpuName {
  std::string full, label;
};

/// A kernel, or a kind of copy. Durations are summed.
struct GpuKernel {
  GpuName name;
  GpuWork work = GpuWork::compute;
  std::optional<std::int64_t> calls, bytes;
  double seconds = 0, min_s = unknown, max_s = unknown;
};

/// A host range or function, with the summed durations of the work that it launched.
struct GpuLaunchSite {
  GpuName name;
  std::optional<std::int64_t> kernels, copies;
  double kernel_s = 0, copy_s = 0;
  double inclusive_s = 0;  // with what its callees launched
  double median_delay_s = unknown;

  double seconds() const { return kernel_s + copy_s; }
};

struct GpuIdle {
  IdleCause cause = IdleCause::untraced;
  GpuName name;
  double idle_s = 0;     // within the devices' windows
  double outside_s = 0;  // before and after them

  double seconds() const { return idle_s + outside_s; }
};

/// A part of the profile of the ranks' main threads.
struct HostShare {
  GpuName name;
  double share = 0;
};

/// Of a member or a function.
template <class Rows, class Value>
double sum_over(const Rows& rows, Value value) {
  double sum = 0;
  for (const auto& row : rows) sum += static_cast<double>(std::invoke(value, row));
  return sum;
}

/// The window is that of the trial's focus.
struct GpuOptions {
  std::vector<RankRange> ranks;  // all, if empty
  ActivityRules rules;
  bool idle_causes = false;  // they take a pass over the host's trace
};

/// The lists after `devices` are over all of those, largest first.
struct GpuUse {
  TrialInfo trial;
  bool from_trace = false;
  std::vector<GpuDevice> devices;  // never empty
  std::vector<GpuKernel> kernels;
  std::vector<GpuLaunchSite> launch_sites;  // empty if the source ties no work to its launch
  std::vector<GpuIdle> idle;
  /// With `idle_causes`, where no trace tells what the host did for most of the idle time.
  std::vector<HostShare> host_profile;
  std::string host_metric;
  std::int64_t collectives = 0;  // that every device ran
  double median_delay_s = unknown;
  bool may_share_devices = false;  // with other ranks

  /// The mean over the devices of a member or a function.
  template <class Value>
  double mean(Value value) const {
    return sum_over(devices, value) / static_cast<double>(devices.size());
  }
};

/// Whether it has GPU streams, GPU workers or a GPU's clock.
bool has_gpu(TrialView& trial);

/// Throws NotAvailable if the trial, or its focus, has no GPU work.
GpuUse gpu_use(TrialView& trial, const GpuOptions& options = {});

}  // namespace perfvault
