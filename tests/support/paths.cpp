#include <cstdlib>

#include "tests/support/support.hpp"

namespace perfvault::testing {

std::string source_path(std::string_view relative) { return SOURCE_DIR "/" + std::string(relative); }
std::string build_path(std::string_view relative) { return BUILD_DIR "/" + std::string(relative); }

bool has_corpus() {
  const char* folder = std::getenv("PERFVAULT_CORPUS");
  return folder != nullptr && *folder != '\0';
}

std::string corpus_path(std::string_view relative) {
  return std::string(has_corpus() ? std::getenv("PERFVAULT_CORPUS") : "") + "/" + std::string(relative);
}

}  // namespace perfvault::testing
