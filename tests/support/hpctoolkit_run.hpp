// Simulated HPCToolkit databases of both generations, for tests, fuzzers' seeds and the benchmark.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "schema/model.hpp"

namespace perfvault::testing {

struct HpcContext {
  int parent = -1;  // contexts are in depth-first order
  PathRole role = PathRole::frame;
  std::string name;  // of a frame
  std::string file;
  std::uint32_t line = 0;
};

struct HpcRecord {
  std::int64_t time_ns = 0;
  int context = 0;  // -1 is version 4's idle
};

struct HpcThread {
  std::uint32_t rank = 0;
  std::uint32_t thread = 0;  // 500 and up is a GPU stream
  /// By metric and context. A legacy database can only show cost other than a leaf line's as pruned.
  std::vector<std::vector<double>> own;
  std::vector<HpcRecord> trace;
};

struct HpcRun {
  std::vector<std::string> metrics;
  std::vector<HpcContext> contexts;
  std::vector<HpcThread> threads;

  /// By context, with the thread's total after the last.
  std::vector<double> inclusive(const HpcThread& thread, std::size_t metric) const;
  /// All threads added up.
  HpcThread sum() const;
};

/// Contents by file name.
using Files = std::map<std::string, std::string>;
void write_files(const std::string& folder, const Files& files);

struct LegacyOptions {
  std::string version = "2.2";  // 2.0 and 2.1 count microseconds
  std::string trace_version = "01.01";
  bool data_centric = false;
  bool metric_db = true;
  bool merge_profiles = false;
  bool merge_traces = false;
};
Files legacy_files(const HpcRun& run, const LegacyOptions& options = {});

struct V4Options {
  bool function_scope = true;
  bool thread_profiles = true;      // otherwise the summary alone
  std::uint8_t longer_records = 0;  // bytes that a later minor version adds
};
/// Statistic ids differ from value ids, and profiles are in reverse thread order.
Files v4_files(const HpcRun& run, const V4Options& options = {});

struct RunShape {
  std::size_t threads = 4;
  std::size_t functions = 20;  // frames, each with a loop and a line or more
  std::size_t records = 0;     // on each thread, about a millisecond apart
  std::uint32_t seed = 1;
};
/// A random tree with recursion, inlining and MPI calls, and "CPUTIME (sec)" on its lines.
HpcRun random_run(const RunShape& shape);

/// One thread, and a chain of `depth` calls among `names` functions, each with a cost of 1.
HpcRun deep_run(std::size_t depth, std::size_t names);

/// Writes `random_run(shape)` as a version 4 database, a thread's trace at a time: any size fits in memory.
void write_v4_database(const std::string& folder, const RunShape& shape);

/// The records of one thread of `random_run`.
std::vector<HpcRecord> random_trace(const HpcRun& run, const RunShape& shape, std::size_t thread);

}  // namespace perfvault::testing
