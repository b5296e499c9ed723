#include "tests/fuzz/harness.hpp"
#include "tests/support/tau_files.hpp"

namespace perfvault::fuzz {

std::vector<std::string> seeds() {
  const Trial trial = testing::tau_sampler();
  return {testing::tau_xml(trial)};
}

void run(std::string_view bytes) { import_files({{"tauprofile.xml", bytes}}, "tauprofile.xml"); }

}  // namespace perfvault::fuzz
