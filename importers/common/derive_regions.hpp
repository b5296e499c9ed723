#pragma once

#include "schema/trial.hpp"

namespace perfvault {

/// Sets the inclusive values of a complete call tree's paths from their exclusive ones.
void derive_inclusive_paths(const Trial& trial, Cells& cells);

/// Adds the regions' columns of every metric that adds up, and of the calls, from a complete call tree's.
/// A region's inclusive value counts a recursion once.
void derive_regions(Trial& trial);

}  // namespace perfvault
