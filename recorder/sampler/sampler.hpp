// Samples a command from a process of its own, so that no fault in reading its code can end the job.
#pragma once

#include <sys/types.h>

#include "importers/sampled/rank_file.hpp"

namespace perfvault::recorder {

class Sampler {
 public:
  /// `process` must be held back before its exec. `neighbours` is how many ranks share this node.
  Sampler(pid_t process, std::size_t frequency, std::size_t neighbours);
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler() { stop(); }

  /// Why there are no samples, or no more; empty while all is well.
  const std::string& problem() const { return problem_; }
  /// All samples so far. After a failure, those of the last call.
  const sampled::Samples& samples(bool with_sources);
  void stop();

 private:
  void receive();

  pid_t id_ = -1;
  int channel_ = -1;
  sampled::Samples samples_;
  std::string problem_;
};

}  // namespace perfvault::recorder
