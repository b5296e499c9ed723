// The names of GPU kernels, which run past 1,000 characters. Both depend on the full name alone, so they are
// the same in every run.
#pragma once

#include <string>
#include <string_view>

namespace perfvault {

/// The module of the regions that run on a GPU, and are named by these rules.
inline constexpr std::string_view gpu_module = "[GPU]";
/// The metric in which a GPU tracer's trial times those regions.
inline constexpr std::string_view gpu_time_metric = "GPU_TIME";
/// The group of such a trial's regions that are calls of a GPU's runtime or driver.
inline constexpr std::string_view gpu_api_group = "API";

/// The name less what changes from build to build, such as the hash in a compiler's name for a file's scope.
std::string stable_kernel_name(std::string_view name);

/// "for_each<solve::lambda#2>" from "void ns::for_each<solve(int)::{lambda(int)#2}>(int)". It keeps template
/// arguments and lambdas' numbers. A name that is still long is cut, and ends with a hash of the whole.
std::string short_kernel_name(std::string_view name);

}  // namespace perfvault
