#pragma once

#include "importers/common/progress.hpp"
#include "importers/otf2/recording.hpp"

namespace perfvault::otf2 {

/// Reads every location's records into the recording, with one file open at a time.
void read_locations(Archive& archive, Recording& recording, Progress* progress);

}  // namespace perfvault::otf2
