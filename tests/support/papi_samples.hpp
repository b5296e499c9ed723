// Simulated output of PAPI's high-level interface, spaced as PAPI spaces it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace perfvault::testing {

struct PapiCall {
  std::string name;
  int parent = -1;
  std::int64_t nanoseconds = 0;  // "cycles" is twice this
  std::int64_t faults = 0;       // perf::PAGE-FAULTS, with one read of half as many
};
using PapiThread = std::vector<PapiCall>;

std::string papi7_output(const std::vector<PapiThread>& threads, const std::string& faults_type = "delta");

/// Each call stands for two of its region. The threads' ids fall, from 900.
std::string papi6_output(const std::vector<PapiThread>& threads);

/// "main" with `steps` calls of "step" inside, each holding a "compute".
PapiThread papi_steps(int steps);
/// "recurse" inside itself, with 10 ns at each level.
PapiThread papi_recursion(int depth);

}  // namespace perfvault::testing
