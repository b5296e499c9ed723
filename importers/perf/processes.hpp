#pragma once

#include "importers/perf/script_reader.hpp"

namespace perfvault::perf {

/// The threads of one rank, its main one first.
using RankThreads = std::vector<const SampledThread*>;

struct Job {
  std::vector<RankThreads> ranks;
  std::vector<Note> notes;
};

/// perf knows no ranks. Unless the recording `is_one_rank`, each process of the program with the most samples
/// is taken for one. The threads of other programs, such as the launcher, come last in the first rank.
Job job_of(const std::vector<SampledThread>& threads, bool is_one_rank);

}  // namespace perfvault::perf
