#pragma once

#include <algorithm>
#include <filesystem>

#include "tests/support/support.hpp"

namespace perfvault::testing {

/// A run named job-N that took N seconds.
inline std::string job_file(const Scratch& scratch, int job) {
  const std::string number = std::to_string(job);
  return scratch.write("job-" + number + ".csv", "rank,region,time\n0,solve," + number + "\n");
}

inline std::vector<std::string> import_of_job(const Scratch& scratch, int job, const std::string& inbox) {
  return {"import", job_file(scratch, job), "--inbox", inbox};
}

/// Sorted, with the hidden ones.
inline std::vector<std::string> paths_in(const std::string& folder) {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) paths.push_back(entry.path());
  std::ranges::sort(paths);
  return paths;
}

}  // namespace perfvault::testing
