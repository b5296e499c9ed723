// Runs one command under the counters and the sampler, for `record` and `wrap` alike.
#pragma once

#include "importers/sampled/rank_file.hpp"
#include "recorder/child.hpp"
#include "recorder/counters.hpp"

namespace perfvault::recorder {

struct Measured {
  Ending ending;
  std::vector<Count> counts;
  sampled::RankFile rank;    // the same figures and the samples, as rank 0
  std::string launcher;      // one that was seen among its processes
  bool saw_threads = false;  // a process had several threads, or several processes ran at once
};

struct MeasureOptions {
  std::vector<std::string> command;
  std::vector<std::string> settings;  // NAME=VALUE
  std::vector<std::string> counters;
  std::size_t frequency = 0;  // samples a second; 0 for none
  std::size_t ranks_on_node = 1;
  bool tied = false;  // the command is killed when this process is
  /// Looks at the command's processes now and then, and stops sampling if one is a launcher.
  bool stop_at_launcher = false;
  std::function<void(const Measured&)> before_start;
  /// Gets the figures so far when a signal asks to stop, since SIGKILL may follow, and all of them at the
  /// end. If this process is killed, the sampler's own process calls it.
  std::function<void(const sampled::RankFile&)> save;
};

Measured measure(const MeasureOptions& options);

}  // namespace perfvault::recorder
