#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace perfvault {

/// The CPUs that this process may run on, or fewer if its control group grants less time than they have.
std::size_t usable_cpus();

/// The tightest CPU quota, rounded up, of the control groups that `membership` lists (as /proc/self/cgroup
/// does) and of those above them. `root` is where they are mounted.
std::optional<std::size_t> cgroup_cpus(const std::string& membership, const std::string& root);

}  // namespace perfvault
