// Finding, matching and labelling regions by name.
#pragma once

#include <span>

#include "schema/model.hpp"

namespace perfvault {

/// Equal for the same function in any trial: its name and its file's base name, but no folder, line or
/// address. Several regions of one trial may share a key; add them up.
std::string match_key(const Event& region);

/// The regions that `typed` names: by full name, else by function, short name or label, else by those in
/// another letter case. Throws Error, with the nearest names, if there are none.
std::vector<const Event*> regions_named(std::span<const Event* const> regions, std::string_view typed);

/// The one region of a trial that `typed` names. Throws Error that lists them if there are several.
EventIndex find_region(const std::vector<Event>& events, std::string_view typed);

/// Short names for people. Where two would be the same, they gain "(file.c:12)", or else become the full
/// names.
std::vector<std::string> region_labels(std::span<const Event* const> regions);

}  // namespace perfvault
