// Samples a command from a process of its own, so that no fault in reading its code can end the job.
#pragma once

#include <sys/types.h>

#include <functional>

#include "importers/sampled/rank_file.hpp"

namespace perfvault::recorder {

struct SamplerOptions {
  pid_t process = 0;  // it must be held back before its exec
  std::size_t frequency = 0;
  std::size_t neighbours = 1;  // how many ranks share this node
  /// Called in the sampler's process, with all its samples, if the process that started it is killed.
  std::function<void(sampled::Samples)> rescue;
};

class Sampler {
 public:
  explicit Sampler(const SamplerOptions& options);
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler() { stop(); }

  /// Why there are no samples, or no more; empty while all is well.
  const std::string& problem() const { return problem_; }
  /// All samples so far. After a failure, those of the last call.
  const sampled::Samples& samples(bool with_sources);

 private:
  void receive();
  void stop();

  pid_t id_ = -1;
  int channel_ = -1;
  sampled::Samples samples_;
  std::string problem_;
};

}  // namespace perfvault::recorder
