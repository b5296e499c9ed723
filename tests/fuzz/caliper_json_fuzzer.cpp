#include "tests/fuzz/harness.hpp"
#include "tests/support/caliper_files.hpp"

namespace perfvault::fuzz {

std::vector<std::string> seeds() {
  return {testing::json_split_file(testing::uneven_run(2, 2, 1)),
          R"({"data":[[3,1,0,5000.0]],"columns":["count","source.function#callpath.address","mpi.rank",
"sum#time.duration"],"column_metadata":[{"is_value":true},{"is_value":false},{"is_value":true},
{"is_value":true}],"nodes":[{"label":"main"},{"label":"MPI_Bcast","parent":0}],"jobsize":"2"})",
          R"({"data":[[1.0,2.0,1.5,3.0,0]],"columns":["Min time/rank","Max time/rank","Avg time/rank",
"Total time","path"],"column_metadata":[{"is_value":true},{"is_value":true},{"is_value":true},
{"is_value":true},{"is_value":false}],"nodes":[{"label":"main"}]})"};
}

void run(std::string_view bytes) { import_files({{"run.json", bytes}}, "run.json"); }

}  // namespace perfvault::fuzz
