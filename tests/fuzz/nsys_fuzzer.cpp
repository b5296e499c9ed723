#include "tests/fuzz/harness.hpp"
#include "tests/support/gpu_traces.hpp"

namespace perfvault::fuzz {

std::vector<std::string> seeds() { return {testing::nsys_export()}; }

void run(std::string_view bytes) { import_files({{"run.sqlite", bytes}}, "run.sqlite"); }

}  // namespace perfvault::fuzz
