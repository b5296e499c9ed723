// Writes Caliper's files, for the tests, the fuzzers' seeds and the benchmark.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace perfvault::testing {

/// A call path, outermost first, and each rank's exclusive seconds in it. A negative one is absent.
struct CaliperPath {
  std::vector<std::string> names;
  std::vector<double> seconds;
};
using CaliperRun = std::vector<CaliperPath>;
using CaliperGlobals = std::map<std::string, std::string>;

/// As CALI_CONFIG=spot reduces a run: inclusive minimum, maximum, mean and sum, with six decimals.
std::string spot_file(const CaliperRun& run, CaliperGlobals globals = {});
/// With a record for each rank and path.
std::string cali_file(const CaliperRun& run);
std::string json_split_file(const CaliperRun& run);

/// main calls solve and halo, and both main and halo call MPI_Wait. The last rank solves `excess` longer, and
/// the others wait for it in halo. Every rank takes `work` + `excess` + 1.5 s.
CaliperRun uneven_run(int ranks, double work, double excess);

}  // namespace perfvault::testing
