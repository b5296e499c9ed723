#include "tests/fuzz/harness.hpp"
#include "tests/support/paje_samples.hpp"

namespace perfvault::fuzz {

std::vector<std::string> seeds() {
  using namespace testing;
  return {
      simulated_starpu_trace(2, 3), nested_paje_trace(9),
      starpu_preamble() + starpu_worker(0, "1_CUDA0_0") +
          "6 a b WS a b \"0 0 0\"\n20 0.0000004 w0 WS a b 0 1\n11 1 t0 S P\n12 2 t0 S\n16 2.0000017 w0 WS\n"
          "13 1 w0 gf -nan\n18 1 key\n9 3 p event value\n",
      paje_definitions() +
          "1 1 0 HOST\n1 2 1 MPI\n3 3 2 MPI_STATE\n7 0 1 1 0 node\n7 0 2 2 1 \"rank-1\"\n11 2 2 3 PMPI_Send\n"
          "12 3 2 3\n8 7 2 2\n"};
}

void run(std::string_view bytes) { import_files({{"run.trace", bytes}}, "run.trace"); }

}  // namespace perfvault::fuzz
