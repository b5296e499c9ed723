#include "tests/fuzz/harness.hpp"
#include "tests/support/cube_files.hpp"

namespace perfvault::fuzz {

std::vector<std::string> seeds() {
  const std::vector<testing::CubeNode> nodes{{-1, "main", {1, 0}},
                                             {0, "relax", {4, 2}},
                                             {1, "relax", {1, 1}},
                                             {0, "MPI_Barrier", {0, 3}},
                                             {-1, "flush", {0, 0}}};
  return {testing::cube_file(nodes),
          testing::cube_file(nodes, {.threads_a_rank = 2, .big_endian = true, .compressed = true})};
}

void run(std::string_view bytes) { import_files({{"run.cubex", bytes}}, "run.cubex"); }

}  // namespace perfvault::fuzz
