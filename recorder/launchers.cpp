#include "recorder/launchers.hpp"

#include <glib.h>

#include <algorithm>
#include <filesystem>

#include "schema/base/text.hpp"
#include "schema/rules/launcher_names.hpp"

namespace perfvault::recorder {
namespace {

using Words = std::vector<std::string>;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// Programs that only run another one.
bool is_prefix(std::string_view word) {
  return is_among(base_name(word), {"env", "time", "timeout", "nice", "nohup", "stdbuf", "numactl", "taskset",
                                    "hwloc-bind", "salloc", "perfvault"});
}

/// The file that a word would run, or "". Launchers also look in the working folder.
std::string executable(const std::string& word) {
  for (const std::string& name : {word, "./" + word}) {
    const std::unique_ptr<char, decltype(&g_free)> path(g_find_program_in_path(name.c_str()), g_free);
    if (path) return path.get();
  }
  return {};
}

Words::const_iterator find_launcher(const Words& command) {
  if (command.size() > 1 && base_name(command[0]) == "flux" && command[1] == "run") return command.begin();
  const auto end = is_prefix(command.front()) ? command.end() : command.begin() + 1;
  const auto found = std::find_if(command.begin(), end,
                                  [](const std::string& word) { return is_launcher(base_name(word)); });
  return found == end ? command.end() : found;
}

/// The values of an option that could pass for a program, as "node" does after --map-by.
std::ptrdiff_t word_values(std::string_view option) {
  if (!option.starts_with('-')) return 0;
  option.remove_prefix(option.starts_with("--") ? 2 : 1);
  if (is_among(option, {"mca", "gmca", "prtemca", "pmixmca", "genv", "env"})) return 2;
  return is_among(
      option, {"map-by",  "rank-by", "bind-to",  "H",      "host",     "hosts", "hostfile",  "machinefile",
               "f",       "x",       "launcher", "J",      "job-name", "p",     "partition", "A",
               "account", "C",       "w",        "prolog", "epilog",   "wdir",  "wd",        "chdir",
               "D",       "o",       "output",   "e",      "error",    "qos",   "cpu-bind"});
}

}  // namespace

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string launcher_in(const Words& command) {
  const auto launcher = find_launcher(command);
  return launcher == command.end() ? "" : std::string(base_name(*launcher));
}

bool is_client(std::string_view launcher) {
  return is_among(launcher, {"srun", "aprun", "jsrun", "lrun", "prun", "flux"});
}

bool needs_wrap(const Words& command) {
  const auto launcher = find_launcher(command);
  if (launcher == command.end() || std::find(launcher, command.end(), "wrap") != command.end()) return false;
  std::error_code missing;
  return is_client(base_name(*launcher)) ||
         std::filesystem::canonical(executable(*launcher), missing).filename() == "mpiexec.hydra";
}

std::string program_in(const Words& command) {
  const auto launcher = find_launcher(command);
  if (launcher == command.end()) return std::string(base_name(command.front()));
  for (auto word = launcher + 1; word < command.end();
       word += std::min(1 + word_values(*word), command.end() - word)) {
    const bool wraps = *word == "wrap" || (word + 1 < command.end() && word[1] == "wrap");
    if (!word->starts_with('-') && !is_prefix(*word) && !wraps && !executable(*word).empty())
      return std::string(base_name(*word));
  }
  return std::string(base_name(*launcher));
}

JobPlace job_place() {
  struct Variables {
    const char *rank, *ranks, *ranks_on_node;
  };
  // Slurm writes the ranks on each node as "4(x2),3".
  const auto count = [](const char* name, std::int64_t least) {
    const std::string text = variable(name);
    return std::max(parse_integer(text.substr(0, text.find_first_of("(,"))).value_or(least), least);
  };
  // Slurm's come last, since mpirun's ranks inherit them from the step around them.
  for (const Variables& names :
       {Variables{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"},
        Variables{"PMIX_RANK", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_TASKS_PER_NODE"},
        Variables{"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS"},
        Variables{"PALS_RANKID", "PMI_SIZE", "PALS_LOCAL_SIZE"},
        Variables{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_TASKS_PER_NODE"}}) {
    if (count(names.rank, -1) < 0) continue;
    return {count(names.rank, 0), count(names.ranks, 0),
            static_cast<std::size_t>(count(names.ranks_on_node, 1))};
  }
  return {};
}

}  // namespace perfvault::recorder
