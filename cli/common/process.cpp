#include "cli/common/process.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "schema/base/interrupt.hpp"

namespace perfvault {
namespace {

void protect_the_store(const Arguments& arguments) {
  for (const char* option : {"output", "chart"}) {
    const auto path = arguments.text(option);
    std::error_code missing;
    if (!path || !std::filesystem::equivalent(*path, store_options(arguments).path, missing)) continue;
    throw UsageError(fmt::format("{} is the store itself; write to another file", *path));
  }
}

}  // namespace

Options process_options() {
  return {{"db", "FILE", "the store (default: $PERFVAULT_DB, else ./perfvault.db)"},
          {"wait", "SECONDS", "how long to wait for another process's lock (default: 600)"},
          {.name = "help", .help = "show this help", .letter = 'h'}};
}

void prepare_process(const Arguments& arguments) {
  end_cleanly_on_signals();
  protect_the_store(arguments);
}

StoreOptions store_options(const Arguments& arguments) {
  const char* from_environment = std::getenv("PERFVAULT_DB");
  const bool is_set = from_environment != nullptr && *from_environment != '\0';
  StoreOptions options{arguments.text("db").value_or(is_set ? from_environment : "perfvault.db")};
  if (options.path.empty()) throw UsageError("--db needs the name of a file");
  options.wait_s = arguments.number("wait", 0).value_or(options.wait_s);
  return options;
}

}  // namespace perfvault
