#include "recorder/wrap.hpp"

#include <fmt/core.h>
#include <glib.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "importers/sampled/rank_folder.hpp"
#include "recorder/launchers.hpp"
#include "recorder/measure.hpp"
#include "schema/base/text.hpp"

namespace perfvault::recorder {
namespace {

// Open MPI takes only variables that begin with OMPI_ to other nodes. Other launchers take all.
constexpr const char* folder_variable = "OMPI_PERFVAULT_FOLDER";
constexpr const char* frequency_variable = "OMPI_PERFVAULT_FREQUENCY";
constexpr const char* counters_variable = "OMPI_PERFVAULT_COUNTERS";
constexpr const char* wrapped_variable = "PERFVAULT_WRAPPED";

/// Returns only if the program cannot be started.
Ending become(std::vector<std::string> command) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  return {.status = errno == ENOENT ? 127 : 126, .start_error = errno};
}

/// A launcher finds a program in the working folder too, and hands an agent the name as it was typed.
void look_in_working_folder(std::string& program) {
  const std::unique_ptr<char, decltype(&g_free)> on_path(g_find_program_in_path(program.c_str()), g_free);
  if (!on_path && program.find('/') == std::string::npos && access(program.c_str(), X_OK) == 0)
    program.insert(0, "./");
}

/// It takes its name when it is whole. It is not synced: thousands of ranks would do that at once.
std::optional<std::string> write_rank_file(const std::string& path, const sampled::RankFile& file) {
  const std::string text = sampled::rank_file_text(file);
  GError* error = nullptr;
  if (g_file_set_contents_full(path.c_str(), text.data(), static_cast<gssize>(text.size()),
                               static_cast<GFileSetContentsFlags>(G_FILE_SET_CONTENTS_CONSISTENT |
                                                                  G_FILE_SET_CONTENTS_ONLY_EXISTING),
                               0666, &error) != 0) {
    return std::nullopt;
  }
  return std::unique_ptr<GError, decltype(&g_error_free)>(error, g_error_free)->message;
}

}  // namespace

std::vector<std::string> wrap_settings(const WrapOptions& options) {
  std::vector<std::string> settings{fmt::format("{}={}", folder_variable, options.folder),
                                    fmt::format("{}={}", frequency_variable, options.frequency),
                                    fmt::format("{}={}", counters_variable, join(options.counters, ","))};
  const std::string self = std::filesystem::read_symlink("/proc/self/exe");
  if (self.find(' ') != std::string::npos) return settings;  // Open MPI splits an agent's command at blanks
  // Open MPI 4's name for it, and Open MPI 5's.
  for (const char* name : {"OMPI_MCA_orte_fork_agent", "PRTE_MCA_odls_base_exec_agent"})
    settings.push_back(fmt::format("{}={}", name, trim(fmt::format("{} wrap -- {}", self, variable(name)))));
  return settings;
}

WrapOptions inherited_wrap_options() {
  const std::int64_t frequency = parse_integer(variable(frequency_variable)).value_or(default_frequency);
  const std::string counters = variable(counters_variable);
  return {variable(folder_variable),
          std::clamp<std::size_t>(static_cast<std::size_t>(frequency), 1, highest_frequency),
          split_counters(counters.empty() ? default_counters : counters)};
}

Ending wrap(std::vector<std::string> command, const WrapOptions& options,
            const std::function<void(const std::string&)>& warn) {
  const JobPlace place = job_place();
  const std::int64_t rank = place.rank.value_or(0);
  if (place.rank) look_in_working_folder(command.front());
  if (options.folder.empty()) {
    if (rank == 0)
      warn("Nothing is measured: run this under `perfvault record --profile`, or give --folder.");
    return become(std::move(command));
  }
  const std::string marker = fmt::format("{}:{}", rank, options.folder);
  if (variable(wrapped_variable) == marker) return become(std::move(command));

  // A script may launch several programs, so a rank can have several files.
  const std::string path =
      fmt::format("{}/rank-{:06}-{:08x}{}", options.folder, rank, g_random_int(), sampled::rank_file_ending);
  bool started = false;
  std::optional<std::string> unwritten;
  const auto save = [&](sampled::RankFile file) {
    file.rank = rank;
    file.ranks = place.ranks;
    unwritten = write_rank_file(path, file);
  };
  try {
    const Measured measured = measure({.command = command,
                                       .settings = {fmt::format("{}={}", wrapped_variable, marker)},
                                       .counters = options.counters,
                                       .frequency = options.frequency,
                                       .ranks_on_node = place.ranks_on_node,
                                       .tied = true,
                                       .before_start = [&](const Measured&) { started = true; },
                                       .save = save});
    if (unwritten) warn(fmt::format("The samples of rank {} are lost: {}.", rank, *unwritten));
    return measured.ending;
  } catch (const std::exception& error) {
    if (started) throw;
    warn(fmt::format("Rank {} is not measured: {}.", rank, error.what()));
  }
  return become(std::move(command));
}

}  // namespace perfvault::recorder
