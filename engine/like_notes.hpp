#pragma once

#include <string>
#include <vector>

namespace perfvault {

/// The same warning on every run of a study would bury the other notes. Of three or more notes of the form
/// "Warning for LABEL: TAU throttled ..." that start alike, the last stays, and names the others' trials.
void merge_like_notes(std::vector<std::string>& notes);

}  // namespace perfvault
