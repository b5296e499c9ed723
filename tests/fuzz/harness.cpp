#include "tests/fuzz/harness.hpp"

#include <cstdlib>
#include <filesystem>

#include "importers/registry.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/store/packed_trial.hpp"
#include "tests/support/support.hpp"

namespace perfvault::fuzz {
namespace {

constexpr std::string_view separator = "\n<next file>\n";

}  // namespace

void import_files(const std::vector<File>& files, const std::string& path) {
  static const testing::Scratch scratch;
  std::filesystem::remove_all(scratch.path("input"));
  for (const File& file : files) scratch.write("input/" + file.name, file.bytes);
  const Recognised claim = recognise(scratch.path("input/" + path));
  for (NamedRun& run : read_runs(claim).runs) pack(std::move(run.trial));
}

std::string join_parts(const std::vector<std::string>& parts) { return join(parts, separator); }

std::vector<std::string_view> split_parts(std::string_view bytes, std::size_t count) {
  std::vector<std::string_view> parts;
  while (parts.size() < count) {
    parts.push_back(bytes.substr(0, bytes.find(separator)));
    bytes.remove_prefix(std::min(bytes.size(), parts.back().size() + separator.size()));
  }
  return parts;
}

}  // namespace perfvault::fuzz

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  const char* folder = std::getenv("PERFVAULT_FUZZ_SEEDS");
  if (folder == nullptr) return 0;
  int count = 0;
  for (const auto& seed : perfvault::fuzz::seeds()) {
    perfvault::testing::write_file(std::string(folder) + "/seed-" + std::to_string(++count), seed);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    perfvault::fuzz::run({data, size});
  } catch (const perfvault::Error&) {
    return 0;
  }
  return 0;
}
