#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace perfvault {

/// Whether a program of this name starts a job's ranks.
inline bool is_launcher(std::string_view name) {
  constexpr std::array<std::string_view, 13> names{"mpirun", "mpiexec", "mpirun_rsh", "orterun", "prterun",
                                                   "oshrun", "prun",    "srun",       "aprun",   "jsrun",
                                                   "lrun",   "ibrun",   "charmrun"};
  return std::ranges::find(names, name.substr(0, name.find('.'))) != names.end();  // mpiexec.hydra
}

}  // namespace perfvault
