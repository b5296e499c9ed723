// Simulated files of GPU profilers, for the tests, the fuzzers' seeds and the benchmark.
#pragma once

#include <cstdint>
#include <string>

namespace perfvault::testing {

/// Each step lasts 100 µs. In it, "aten::mm" launches "gemm" of 40.001 µs, and the host then waits for that.
std::string kineto_trace(int rank = 0, int world_size = 1, int steps = 2, std::int64_t start_us = 1000);
/// Writes such steps until the file has this size.
void write_large_kineto_trace(const std::string& path, std::uint64_t bytes);

/// A thread with a range and a call, two kernels that overlap, a copy and a fill.
std::string rocprof_trace();
/// A thread with a range and two calls, which start a kernel and a copy.
std::string rocprofv3_trace(int pid = 50, std::int64_t start_ns = 1000);
/// Pairs of "B" and "E", an "X" and a counter, in a bare array.
std::string plain_chrome_trace();

/// The bytes of an export whose process 7 launches a kernel and a copy, after `more_sql` has changed it.
std::string nsys_export(const std::string& more_sql = "");

}  // namespace perfvault::testing
