#pragma once

#include "schema/trial.hpp"

namespace perfvault::hpctoolkit {

/// Names the threads, and gives them to the trial by rank, CPU threads before GPU streams. Returns where
/// each one went.
std::vector<ThreadIndex> place_threads(std::vector<Thread> threads, Trial& trial);

}  // namespace perfvault::hpctoolkit
