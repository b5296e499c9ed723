// Which threads are a GPU's, and which of them belong to one device.
#pragma once

#include "engine/gpu/gpu.hpp"

namespace perfvault {

/// A stream, or a task worker that drives a GPU.
bool is_on_gpu(const Thread& thread);

struct DeviceStreams {
  std::int64_t rank = 0;
  std::optional<std::int64_t> number;
  std::vector<ThreadIndex> streams;
};
/// By rank and number.
std::vector<DeviceStreams> device_streams(TrialView& trial, std::span<const RankRange> ranks);

/// The metric that times a GPU's work apart from the host's, or null.
const StoredMetric* find_gpu_clock(TrialView& trial);

}  // namespace perfvault
