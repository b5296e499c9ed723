// What is known of the programs that start a job's ranks.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace perfvault::recorder {

/// An environment variable's value, or "".
std::string variable(const char* name);

/// The name of the launcher that a command line starts, or "".
std::string launcher_in(const std::vector<std::string>& command);
/// Whether it only asks a daemon to start the ranks, as srun does.
bool is_client(std::string_view launcher);
/// Whether the command starts a launcher that is known to take no agent, and does not name `wrap`.
bool needs_wrap(const std::vector<std::string>& command);
/// The name of the first program after a launcher and its options, else that of the command.
std::string program_in(const std::vector<std::string>& command);

/// Where this process stands in its job, by its launcher's variables.
struct JobPlace {
  std::optional<std::int64_t> rank;
  std::int64_t ranks = 0;  // 0 if unknown
  std::size_t ranks_on_node = 1;
};

JobPlace job_place();

}  // namespace perfvault::recorder
