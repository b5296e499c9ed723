#pragma once

#include "importers/papi/process_file.hpp"
#include "schema/trial.hpp"

namespace perfvault::papi {

struct Process {
  std::string file_name;
  std::int64_t rank = 0;
  ProcessFile file;
};

/// One trial from processes in rank order. Layout 7 gives a call tree; layout 6 gives regions whose exclusive
/// values are unknown. The wall clock is the first metric.
Trial build_profile(const std::vector<Process>& processes);

}  // namespace perfvault::papi
