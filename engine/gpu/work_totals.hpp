// Adds GPU work up by kernel, and by the host code that launched it.
#pragma once

#include <map>

#include "engine/gpu/operations.hpp"

namespace perfvault {

/// The lower median, in seconds. Unknown without values.
double median_seconds(std::vector<std::int64_t> ns);

class WorkTotals {
 public:
  explicit WorkTotals(const GpuEvents& events) : events_(events) {}

  void add(const GpuOperation& operation);
  /// From a profile, which may not count calls.
  void add(const GpuEvents::Work& work, double seconds, std::optional<std::int64_t> calls);
  /// Sets the kernels, the launch sites and the median delay.
  void fill(GpuUse& use) const;

 private:
  /// In nanoseconds, whose sums a double holds exactly for 104 days.
  struct Total {
    double ns = 0, min_ns = unknown, max_ns = unknown;
    std::optional<std::int64_t> calls, bytes;
  };
  struct Launched {
    Total kernels, copies;
    std::vector<std::int64_t> delays_ns;  // of the kernels
  };
  std::array<Total*, 2> totals_of(const GpuEvents::Work& work);
  std::vector<GpuKernel> kernel_rows() const;
  std::vector<GpuLaunchSite> launch_rows() const;

  const GpuEvents& events_;
  std::map<std::pair<EventIndex, GpuWork>, Total> by_kernel_;
  std::map<EventIndex, Launched> by_call_;
};

}  // namespace perfvault
