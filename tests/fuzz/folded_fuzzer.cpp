#include "tests/fuzz/harness.hpp"

namespace perfvault::fuzz {

std::vector<std::string> seeds() {
  const std::string plain = "solver;main;descend;descend;mesh::Block<double, 3>::flux 92\nsolver;main 1.5\n";
  return {join_parts({plain, plain}),
          "# title\r\nmain;helper_[i];read_[k] 3\r\na.out`main;[libm.so.6];[unknown];_ZN1a1fEv 2\r\n 4"};
}

void run(std::string_view bytes) {
  const std::vector<std::string_view> parts = split_parts(bytes, 2);
  if (parts[1].empty()) return import_files({{"run.folded", parts[0]}}, "run.folded");
  import_files({{"rank-0.folded", parts[0]}, {"rank-2.folded", parts[1]}});
}

}  // namespace perfvault::fuzz
