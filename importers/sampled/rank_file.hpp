// What perfvault's sampler measured of one rank, and the JSON file that carries it.
#pragma once

#include "importers/sampled/stack_profile.hpp"

namespace perfvault::sampled {

struct StackNode {
  std::int64_t parent = -1;  // an earlier node, or -1
  std::size_t function = 0;
};

struct ThreadSamples {
  std::string name;                      // the system's
  std::string cpus;                      // that it may use, as "0-3,8"; empty if unknown
  std::map<std::size_t, double> cpu_ns;  // by node
  std::map<std::size_t, double> blocked_ns;
  double preempted_ns = 0;
};

struct Samples {
  std::vector<Function> functions;
  std::vector<StackNode> nodes;
  std::vector<ThreadSamples> threads;  // the main one first; none if sampling failed
  std::int64_t taken = 0;
  std::int64_t lost_records = 0;
  double hidden_kernel_ns = 0;  // the part of the CPU time that this user was not allowed to sample
};

/// Whether the kernel has dropped enough records to matter.
inline bool lost_many(std::int64_t lost_records, std::int64_t samples) {
  return lost_records > samples / 100;
}

struct RankFile {
  std::int64_t rank = 0;
  std::int64_t ranks = 0;  // of the job; 0 if the launcher did not say
  std::string host;
  std::string cpus;
  std::int64_t started_us = 0;
  std::int64_t frequency = 0;
  std::int64_t status = 0;
  bool finished = true;  // otherwise the rank was killed, and has no figures but its wall time
  double wall_ns = 0;
  double user_ns = 0;
  double system_ns = 0;
  double peak_bytes = 0;
  double page_faults = 0;
  std::map<std::string, double> counts;  // by PAPI's name
  std::string problem;                   // why it has no samples, or not all
  Samples samples;
};

inline bool has_samples(const RankFile& file) { return !file.samples.threads.empty(); }

bool looks_like_rank_file(std::string_view prefix);
std::string rank_file_text(const RankFile& file);
/// Throws Error.
RankFile parse_rank_file(std::string_view text);

}  // namespace perfvault::sampled
