#include "tests/fuzz/harness.hpp"
#include "tests/support/gpu_traces.hpp"

namespace perfvault::fuzz {

std::vector<std::string> seeds() {
  return {testing::kineto_trace(), testing::rocprof_trace(), testing::plain_chrome_trace()};
}

void run(std::string_view bytes) { import_files({{"run.json", bytes}}, "run.json"); }

}  // namespace perfvault::fuzz
