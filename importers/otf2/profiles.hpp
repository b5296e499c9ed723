// Adds what the Cube files of an experiment folder know and its trace does not.
#pragma once

#include "importers/common/trace_builder.hpp"

namespace perfvault::otf2 {

/// Call it after the last thread, and before `builder.finish()`. A file that is damaged, or is of another
/// run, is left out with a warning.
void add_profile(const std::string& path, TraceBuilder& builder);

}  // namespace perfvault::otf2
