#pragma once

#include "importers/common/progress.hpp"
#include "schema/trial.hpp"

namespace perfvault::otf2 {

/// Reads the archive of this anchor. Only a build with the OTF2 library has it.
Trial read_archive(const std::string& anchor_path, Progress* progress);

}  // namespace perfvault::otf2
