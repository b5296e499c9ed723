// What /proc tells of running processes.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace perfvault::recorder {

/// Empty if it cannot be read, as when its process has ended.
std::string proc_file(const std::string& path);

/// The CPUs that a thread may use, as "0-3,8". Empty if it has ended.
std::string allowed_cpus(pid_t thread);

struct ProcessState {
  std::string name;
  std::size_t threads = 1;
  bool running = false;
  bool has_used_cpu = false;  // more than the start of a shell's step does
};

/// A process, and the descendants that main threads have started.
std::vector<ProcessState> process_tree(pid_t root);

}  // namespace perfvault::recorder
