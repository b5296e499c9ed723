#pragma once

#include "importers/common/progress.hpp"
#include "schema/trial.hpp"

namespace perfvault::otf2 {

/// Reads the archive of this anchor, with the Cube files of the same run. Only a build with the OTF2 library
/// has it.
Trial read_archive(const std::string& anchor_path, const std::vector<std::string>& profiles,
                   Progress* progress);

}  // namespace perfvault::otf2
