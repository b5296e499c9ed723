// The kernels and copies that a device ran, from a trial's device intervals or else from its streams' traces.
#pragma once

#include "engine/gpu/gpu_events.hpp"
#include "engine/gpu/streams.hpp"
#include "schema/trace/timed_rows.hpp"
#include "schema/trace/trace_reader.hpp"

namespace perfvault {

struct GpuOperation {
  TimeSpan time;  // cut to the window
  ThreadIndex stream = 0;
  GpuEvents::Work work;
  std::int64_t bytes = -1;
  ThreadIndex launcher = whole_trial;
  std::int64_t delay_ns = no_time;   // from the launching call's start to its own
  std::int64_t queued_ns = no_time;  // when that call returned
};

class GpuOperations {
 public:
  GpuOperations(TrialView& trial, const TraceReader& traces, const GpuEvents& events, TimeSpan window)
      : trial_(trial), traces_(traces), events_(events), window_(window) {}

  /// Those in the window, by their start.
  std::vector<GpuOperation> of(const DeviceStreams& device);

 private:
  /// False if the stream has no device intervals.
  bool add_intervals(ThreadIndex stream, std::vector<GpuOperation>& operations);
  void add_launches(ThreadIndex stream, std::span<GpuOperation> operations);
  void add_records(ThreadIndex stream, std::vector<GpuOperation>& operations);

  TrialView& trial_;
  const TraceReader& traces_;
  const GpuEvents& events_;
  TimeSpan window_;
};

/// The stretches in which a device ran nothing.
struct GpuGap {
  TimeSpan time;
  const GpuOperation* next = nullptr;  // null after the last operation
  bool is_outside = false;             // before the first operation, or after the last
};
/// In order. `operations` must not be empty, and must lie in `span`.
std::vector<GpuGap> gaps_between(std::span<const GpuOperation> operations, TimeSpan span);

inline double to_seconds(std::int64_t ns) { return static_cast<double>(ns) / 1e9; }

}  // namespace perfvault
