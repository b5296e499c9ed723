#include "recorder/proc_files.hpp"

#include <fmt/core.h>

#include <fstream>
#include <iterator>
#include <sstream>

#include "schema/base/text.hpp"

namespace perfvault::recorder {

std::string proc_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::string allowed_cpus(pid_t thread) {
  constexpr std::string_view key = "Cpus_allowed_list:";
  const std::string status = proc_file(fmt::format("/proc/{}/status", thread));
  const std::size_t at = status.find(key);
  if (at == std::string::npos) return {};
  return std::string(trim(status.substr(at + key.size(), status.find('\n', at) - at - key.size())));
}

std::vector<ProcessState> process_tree(pid_t root) {
  // The fields of /proc/PID/stat, counted from the one after the name.
  constexpr std::size_t state = 0, user_ticks = 11, threads = 17;
  std::vector<ProcessState> tree;
  for (std::vector<pid_t> rest{root}; !rest.empty();) {
    const pid_t process = rest.back();
    rest.pop_back();
    const std::string stat = proc_file(fmt::format("/proc/{}/stat", process));
    const std::size_t open = stat.find('(');
    const std::size_t close = stat.rfind(')');
    if (close == std::string::npos) continue;
    std::istringstream words(stat.substr(close + 1));
    const std::vector<std::string> fields(std::istream_iterator<std::string>(words), {});
    if (fields.size() <= threads) continue;
    tree.push_back({.name = stat.substr(open + 1, close - open - 1),
                    .threads = static_cast<std::size_t>(parse_integer(fields[threads]).value_or(1)),
                    .running = fields[state] == "R",
                    .has_used_cpu = parse_integer(fields[user_ticks]) >= 5});
    std::istringstream children(proc_file(fmt::format("/proc/{0}/task/{0}/children", process)));
    rest.insert(rest.end(), std::istream_iterator<pid_t>(children), {});
  }
  return tree;
}

}  // namespace perfvault::recorder
