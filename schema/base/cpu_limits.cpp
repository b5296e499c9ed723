#include "schema/base/cpu_limits.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>

namespace perfvault {
namespace {

/// Without a quota, version 2 says "max" and version 1 says -1.
std::optional<std::size_t> quota_of(const std::filesystem::path& group) {
  double quota = 0, period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(static_cast<std::size_t>(std::ceil(quota / period)))
                                 : std::nullopt;
}

}  // namespace

std::optional<std::size_t> cgroup_cpus(const std::string& membership, const std::string& root) {
  std::optional<std::size_t> least;
  std::ifstream lines(membership);
  // "0::/user.slice" in version 2, and "4:cpu,cpuacct:/user.slice" in version 1.
  for (std::string id, controllers, path;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    for (auto group = std::filesystem::path(path).relative_path();; group = group.parent_path()) {
      const auto quota = quota_of(std::filesystem::path(root) / controllers / group);
      if (quota && (!least || *quota < *least)) least = quota;
      if (group.empty()) break;
    }
  }
  return least;
}

std::size_t usable_cpus() {
  std::array<cpu_set_t, 8> allowed{};  // one holds 1,024 CPUs
  const int count = sched_getaffinity(0, sizeof allowed, allowed.data()) == 0
                        ? CPU_COUNT_S(sizeof allowed, allowed.data())
                        : 1;
  const auto cpus = static_cast<std::size_t>(count);
  return std::min(cpus, cgroup_cpus("/proc/self/cgroup", "/sys/fs/cgroup").value_or(cpus));
}

}  // namespace perfvault
