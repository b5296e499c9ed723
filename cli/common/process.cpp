#include "cli/common/process.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "cli/common/output.hpp"
#include "cli/common/signals.hpp"
#include "schema/base/parallel.hpp"

namespace perfvault {
namespace {

void prepare_output(const std::string& path, const Arguments& arguments) {
  std::error_code missing;
  if (path != "-" && std::filesystem::equivalent(path, store_options(arguments).path, missing))
    throw UsageError(fmt::format("{} is the store itself; write to another file", path));
  remove_unfinished_on_signal(path);
}

}  // namespace

Options process_options() {
  return {{"db", "FILE", "the store (default: $PERFVAULT_DB, else ./perfvault.db)"},
          {"wait", "SECONDS", "how long to wait for another process's lock (default: 600)"},
          {"jobs", "N", "how many threads perfvault may use (default: the available CPUs, up to 8)"},
          {.name = "help", .help = "show this help", .letter = 'h'}};
}

void prepare_process(const Arguments& arguments) {
  if (const auto jobs = arguments.count("jobs", 1)) limit_threads(*jobs);
  for (const char* option : {"output", "chart"}) {
    if (const auto path = arguments.text(option)) prepare_output(*path, arguments);
  }
  end_cleanly_on_signals();
}

StoreOptions store_options(const Arguments& arguments) {
  const char* from_environment = std::getenv("PERFVAULT_DB");
  const bool is_set = from_environment != nullptr && *from_environment != '\0';
  StoreOptions options{arguments.text("db").value_or(is_set ? from_environment : "perfvault.db")};
  if (options.path.empty()) throw UsageError("--db needs the name of a file");
  options.wait_s = arguments.number("wait", 0).value_or(options.wait_s);
  options.cancellation = &signal_cancellation();
  options.notify = [](const std::string& note) { print_notes({note}); };
  return options;
}

}  // namespace perfvault
