#include "tests/fuzz/harness.hpp"
#include "tests/support/papi_samples.hpp"

namespace perfvault::fuzz {

std::vector<std::string> seeds() {
  using namespace testing;
  const std::string odd_names =
      papi7_output({{{R"(read "input")", -1, 5}, {R"(\u00e9\t)", 0, 2}}}, "instant");
  return {join_parts({papi7_output({papi_steps(1), papi_recursion(2)}), papi7_output({papi_steps(1)})}),
          join_parts({papi6_output({papi_steps(1)}), papi6_output({papi_recursion(1)})}), odd_names};
}

void run(std::string_view bytes) {
  const std::vector<std::string_view> parts = split_parts(bytes, 2);
  std::vector<File> files{{"papi_hl_output/rank_000000.json", parts[0]}};
  if (!parts[1].empty()) files.push_back({"papi_hl_output/rank_000002.json", parts[1]});
  import_files(files);
}

}  // namespace perfvault::fuzz
