// The two sources of a GpuUse. Each leaves `use.devices` empty if it has no GPU work.
#pragma once

#include "engine/gpu/gpu_events.hpp"

namespace perfvault {

void add_traced_use(TrialView& trial, const GpuEvents& events, const GpuOptions& options, GpuUse& use);
void add_profiled_use(TrialView& trial, const GpuEvents& events, const GpuOptions& options, GpuUse& use);

}  // namespace perfvault
