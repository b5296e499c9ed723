// What the commands that read a scaling study share.
#pragma once

#include "cli/shared_options.hpp"
#include "engine/scaling/scaling.hpp"

namespace perfvault {

/// --weak, --baseline, --processors-from
Options scaling_options();
ScalingOptions scaling_options_of(const Arguments& arguments);

}  // namespace perfvault
