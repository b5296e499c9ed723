#include "recorder/wrap.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "cli/common/output.hpp"
#include "cli/common/sampling_options.hpp"

namespace perfvault {
namespace {

/// A launcher tells a crash from an exit status, and words its report by it.
void end_by_signal(int signal) {
  prctl(PR_SET_DUMPABLE, 0);  // the core file must stay the program's
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

int run_wrap(const Arguments& arguments) {
  recorder::WrapOptions options = recorder::inherited_wrap_options();
  options.frequency = frequency_of(arguments).value_or(options.frequency);
  if (arguments.has("counters")) options.counters = counters_of(arguments);
  if (const auto folder = arguments.text("folder")) {
    std::error_code told_when_writing;
    options.folder = std::filesystem::absolute(*folder, told_when_writing);
    std::filesystem::create_directories(options.folder, told_when_writing);
  }
  const recorder::Ending ending =
      recorder::wrap(arguments.operands, options, [](const std::string& message) { print_notes({message}); });
  if (ending.start_error != 0)
    print_error(fmt::format("{} could not be started ({})", arguments.operands.front(),
                            std::strerror(ending.start_error)));
  if (ending.signal != 0) end_by_signal(ending.signal);
  return ending.status;
}

Command describe_wrap() {
  return {.name = "wrap",
          .topic = Topic::collect,
          .operands = "-- PROGRAM...",
          .most_operands = any_number,
          .summary = "Sample one rank of a job; it goes between the launcher and the program",
          .details =
              "Under 'record --profile', Open MPI wraps each rank by itself. With srun, MPICH and other "
              "launchers, put 'perfvault wrap --' before the program. Without 'record', give --folder, and "
              "import that folder afterwards.\n"
              "The program's input, output, signals and exit status pass through, and it runs even if it "
              "cannot be sampled. No store is opened.",
          .options = Options{{"folder", "FOLDER", "where the ranks' files go; all nodes must see it"}} +
                     sampling_options(),
          .examples = {"perfvault record --profile --app solver -- srun -n 256 perfvault wrap -- ./solver",
                       "srun -n 256 perfvault wrap --folder samples -- ./solver"},
          .run = run_wrap};
}

const Registration wrap_command(describe_wrap);

}  // namespace
}  // namespace perfvault
