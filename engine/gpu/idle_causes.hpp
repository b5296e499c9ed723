// Charges a device's gaps to what its host was doing then.
#pragma once

#include <map>

#include "engine/gpu/operations.hpp"

namespace perfvault {

class IdleCauses {
 public:
  IdleCauses(TrialView& trial, const TraceReader& traces, const GpuEvents& events)
      : trial_(trial), traces_(traces), events_(events) {}

  void add(const DeviceStreams& device, std::span<const GpuOperation> operations,
           std::span<const GpuGap> gaps);
  /// Largest first.
  std::vector<GpuIdle> rows() const;

 private:
  /// Those that may feed the device: the likeliest first.
  std::vector<ThreadIndex> hosts_of(const DeviceStreams& device,
                                    std::span<const GpuOperation> operations) const;
  /// Takes gaps in order, and adds to `rest` the parts of which the thread has no record.
  void charge(ThreadIndex host, std::span<const GpuGap> gaps, std::vector<GpuGap>& rest);
  void charge(GpuEvents::HostState state, const GpuGap& gap, std::int64_t ns);

  TrialView& trial_;
  const TraceReader& traces_;
  const GpuEvents& events_;
  std::map<EventIndex, GpuEvents::HostState> states_;
  std::map<std::pair<IdleCause, EventIndex>, std::array<std::int64_t, 2>> ns_;  // by `is_outside`
};

/// How the profile of the ranks' main threads divides, largest first. Sets `use.host_profile` and its metric.
void add_host_profile(TrialView& trial, const GpuEvents& events, GpuUse& use);

}  // namespace perfvault
