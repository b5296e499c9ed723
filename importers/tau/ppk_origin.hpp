#pragma once

#include "schema/trial.hpp"

namespace perfvault::tau {

/// For a trial of another format that perfvault wrote in TAU's terms: names its functions by that format's
/// rules, and turns its chains back into a complete call tree. A profile that TAU measured stays as it is.
void restore_origin(Trial& trial);

}  // namespace perfvault::tau
