// For each format: whether a file is of it, and a reader that adds the file to a job and returns its hash.
#pragma once

#include "importers/gpu/job.hpp"
#include "importers/importer.hpp"

namespace perfvault::gpu {

/// Chrome trace JSON: plain, or as PyTorch's Kineto, rocprof or perfvault writes it.
std::optional<FileIdentity> identify_chrome(const std::string& path, std::string_view prefix);
std::string read_chrome(const std::string& path, Job& job, Progress* progress);

std::optional<FileIdentity> identify_rocprofv3(const std::string& path, std::string_view prefix);
std::string read_rocprofv3(const std::string& path, Job& job, Progress* progress);

/// Nsight Systems' SQLite export.
std::optional<FileIdentity> identify_nsys(const std::string& path, std::string_view prefix);
std::string read_nsys(const std::string& path, Job& job, Progress* progress);

/// From a JSON number of microseconds, exactly, and rounded to the nearest. Nothing if it is no such number.
std::optional<std::int64_t> nanoseconds_in(std::string_view microseconds);

}  // namespace perfvault::gpu
