#pragma once

#include "engine/trial_view.hpp"

namespace perfvault {

/// Writes a line for each calling context, with its exclusive cost summed over the threads, as flame graph
/// tools take it. A time is in nanoseconds. Returns what the reader of the file must be told.
std::vector<std::string> write_folded_stacks(TrialView& trial, const std::string& metric,
                                             const std::string& path);

}  // namespace perfvault
