#include "importers/sampled/rank_file.hpp"
#include "tests/fuzz/harness.hpp"

namespace perfvault::fuzz {

std::vector<std::string> seeds() {
  const sampled::RankFile timed{
      .rank = 2, .ranks = 4, .wall_ns = 9, .counts = {{"PAPI_TOT_INS", 5}}, .problem = "it is forbidden"};
  const sampled::RankFile sampled{
      .wall_ns = 9,
      .samples = {.functions = {{"_Z4maini", "app", "a.c", 1}, {"", "libmpi.so"}, {"<blocked>"}},
                  .nodes = {{-1, 0}, {0, 1}, {1, 2}},
                  .threads = {{.name = "app", .cpu_ns = {{0, 4}, {1, 2}}}, {.blocked_ns = {{2, 8}}}},
                  .taken = 6}};
  return {join_parts({rank_file_text(sampled), rank_file_text(timed)}), rank_file_text(timed)};
}

void run(std::string_view bytes) {
  const std::vector<std::string_view> parts = split_parts(bytes, 2);
  std::vector<File> files{{"rank-0.samples.json", parts[0]}};
  if (!parts[1].empty()) files.push_back({"rank-1.samples.json", parts[1]});
  import_files(files);
}

}  // namespace perfvault::fuzz
