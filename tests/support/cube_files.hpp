// Simulated Cube 4 files, for tests and fuzzing seeds.
#pragma once

#include <string>
#include <vector>

namespace perfvault::testing {

struct CubeNode {
  int parent = -1;  // nodes are in depth-first order
  std::string region;
  std::vector<double> seconds;  // exclusive, by thread; it is visited twice where that is not 0
};

struct CubeLayout {
  int threads_a_rank = 1;
  bool big_endian = false;
  bool compressed = false;  // the rows and the anchor
  std::string attributes;   // XML
};

/// With the metrics `time`, which is stored inclusive, and `visits`. Locations are numbered in reverse.
std::string cube_file(const std::vector<CubeNode>& nodes, const CubeLayout& layout = {});

}  // namespace perfvault::testing
