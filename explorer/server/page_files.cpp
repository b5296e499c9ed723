#include "explorer/server/page_files.hpp"

#include <fmt/core.h>

#include "schema/base/error.hpp"

// From embedded_page.c.in.
extern "C" {
struct EmbeddedFile {
  const char *name, *begin, *end;
};
extern const EmbeddedFile perfvault_page_files[];  // the last has no name
extern const char perfvault_page_absence[];
}

namespace perfvault {

bool has_page() { return perfvault_page_files[0].name != nullptr; }

void expect_page(std::string_view use) {
  if (has_page()) return;
  throw Error(fmt::format("this build of perfvault leaves out {}, because {}; mend that and build it again",
                          use, &perfvault_page_absence[0]));
}

std::string_view page_file(std::string_view name) {
  for (const EmbeddedFile* file = perfvault_page_files; file->name != nullptr; ++file) {
    if (file->name == name) return {file->begin, file->end};
  }
  return {};
}

}  // namespace perfvault
