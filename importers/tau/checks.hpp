#pragma once

#include "schema/trial.hpp"

namespace perfvault::tau {

/// Adds a warning for missing ranks and threads, for threads whose regions do not add up to their roots, for
/// clocks that disagree, and for files that are left over from another run.
void check_profile(Trial& trial);

}  // namespace perfvault::tau
