// The input holds a database's files. An empty one is missing, which is how cct.db comes to be read.
#include "tests/fuzz/harness.hpp"
#include "tests/support/hpctoolkit_run.hpp"

namespace perfvault::fuzz {
namespace {

constexpr const char* names[] = {"meta.db", "profile.db", "cct.db", "trace.db"};

std::string seed(const testing::HpcRun& run, const testing::V4Options& options, const char* missing) {
  testing::Files files = testing::v4_files(run, options);
  files.erase(missing);
  return join_parts({files[names[0]], files[names[1]], files[names[2]], files[names[3]]});
}

}  // namespace

std::vector<std::string> seeds() {
  testing::HpcRun run = testing::random_run({.threads = 2, .functions = 2, .records = 4});
  run.metrics.emplace_back("GSAMP:PER (cyc)");
  run.contexts[4].name = "f(int) [clone .part.1] [libf.so]";
  run.threads[1].thread = 500;
  return {seed(run, {}, "cct.db"), seed(run, {.function_scope = false}, "profile.db"),
          seed(run, {.thread_profiles = false}, "cct.db"),
          seed(testing::random_run({.threads = 1, .functions = 10}), {.longer_records = 8}, "cct.db")};
}

void run(std::string_view bytes) {
  std::vector<File> files;
  const std::vector<std::string_view> parts = split_parts(bytes, std::size(names));
  for (std::size_t index = 0; index < parts.size(); ++index) {
    if (!parts[index].empty()) files.push_back({names[index], parts[index]});
  }
  import_files(files);
}

}  // namespace perfvault::fuzz
