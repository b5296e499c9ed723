// The names that are worked out from a region's full name.
#pragma once

#include "schema/model.hpp"

namespace perfvault {

/// Brings `function` and `short_name` up to today's rules, for a region that earlier rules named, and fills
/// an empty `module` where the name gives one.
void refresh_names(Event& region);

/// "ns::Grid<int>::at" from "double &ns::Grid<int>::at(int) const". It keeps a label such as "Loop: ", a
/// clone's suffix and TAU's parameters. Anything but a signature stays as it is.
std::string short_function_name(std::string_view function);

/// "libc.so.6" from "read [libc.so.6]", "libc.so.6+0x3f2a0" or "UNRESOLVED /lib/libc.so.6"; or nothing.
std::string module_in_name(const Event& region);

/// Whether TAU stopped measuring the timer during the run, on some thread.
bool is_throttled(const Event& region);

// The parts of a TAU timer's name.
inline constexpr std::string_view chain_separator = " => ";
inline constexpr std::string_view openmp_mark = " [OpenMP]";
/// "[SAMPLE] " and its kin at the start of a name, or nothing.
std::string_view overlay_tag(std::string_view name);
/// Cuts " [THROTTLED]" off the end of a name, and tells whether it was there.
bool take_throttle_mark(std::string_view& name);
/// Cuts " [ <size> = <100> ]" off the end of a name, and returns it.
std::string_view take_parameters(std::string_view& name);

}  // namespace perfvault
