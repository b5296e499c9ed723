#include "tests/fuzz/harness.hpp"
#include "tests/support/tau_files.hpp"

namespace perfvault::fuzz {

std::vector<std::string> seeds() {
  const Trial trial = testing::tau_sampler();
  return {join_parts({testing::tau_text(trial, 0, 0), testing::tau_text(trial, 0, 1)})};
}

void run(std::string_view bytes) {
  const auto parts = split_parts(bytes, 2);
  import_files({{"MULTI__A/profile.0.0.0", parts[0]},
                {"MULTI__A/profile.1.0.0", parts[0]},
                {"MULTI__B/profile.0.0.0", parts[1]},
                {"MULTI__B/profile.1.0.0", parts[1]}});
}

}  // namespace perfvault::fuzz
