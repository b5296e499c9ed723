// Stands in for libFuzzer. It runs the seeds, and then any files that are named, such as a finding.
#include <fmt/core.h>

#include "tests/fuzz/harness.hpp"
#include "tests/support/support.hpp"

int main(int count, char** paths) try {
  using namespace perfvault;
  std::vector<std::string> inputs = fuzz::seeds();
  for (int at = 1; at < count; ++at) inputs.push_back(testing::read_file(paths[at]));
  // Fuzzing from a seed that is refused would not get past that refusal.
  for (const std::string& input : inputs) fuzz::run(input);
  return inputs.empty() ? 1 : 0;
} catch (const std::exception& error) {
  std::fputs(fmt::format("an input is refused: {}\n", error.what()).c_str(), stderr);
  return 1;
}
