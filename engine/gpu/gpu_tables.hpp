// A GpuUse as tables and sentences. A `limit` of 0 gives all rows.
#pragma once

#include "engine/gpu/gpu.hpp"
#include "engine/table.hpp"

namespace perfvault {

Table gpu_device_table(const GpuUse& use);
Table gpu_kernel_table(const GpuUse& use, std::size_t limit = 0);
Table gpu_launch_table(const GpuUse& use, std::size_t limit = 0);
Table gpu_idle_table(const GpuUse& use, std::size_t limit = 0);

/// For a row of a table or a chart: "cudaMalloc", "<work was queued>".
std::string idle_label(const GpuIdle& idle);

/// How the devices' time divides; empty if that is unknown.
std::string gpu_conclusion(const GpuUse& use);
/// What the host did during the idle time, as far as that is known; otherwise empty.
std::string idle_conclusion(const GpuUse& use);

}  // namespace perfvault
