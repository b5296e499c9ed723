#include <filesystem>

#include "tests/fuzz/harness.hpp"
#include "tests/support/otf2_writer.hpp"
#include "tests/support/support.hpp"

namespace perfvault::fuzz {
namespace {

std::vector<std::string> file_names() {
  using testing::Otf2Writer;
  std::vector<std::string> names{"traces.otf2", "traces.def"};
  for (const auto location : {Otf2Writer::location(0), Otf2Writer::location(1), Otf2Writer::location(0, 1),
                              Otf2Writer::location(0, 2), Otf2Writer::location(0, 3)}) {
    for (const char* extension : {".def", ".evt"})
      names.push_back("traces/" + std::to_string(location) + extension);
  }
  return names;
}

}  // namespace

std::vector<std::string> seeds() {
  const testing::Scratch scratch;
  testing::write_simulated_hybrid(scratch.path("hybrid"));
  testing::write_simulated_ring(scratch.path("ring"), 2, 10);
  std::vector<std::string> all;
  for (const std::string folder : {"hybrid/", "ring/"}) {
    std::vector<std::string> parts;
    for (const std::string& name : file_names()) {
      const std::string path = scratch.path(folder + name);
      if (std::filesystem::exists(path)) parts.push_back(testing::read_file(path));
    }
    all.push_back(join_parts(parts));
  }
  return all;
}

void run(std::string_view bytes) {
  const std::vector<std::string> names = file_names();
  std::vector<File> files;
  for (const std::string_view part : split_parts(bytes, names.size()))
    files.push_back({names[files.size()], part});
  import_files(files);
}

}  // namespace perfvault::fuzz
