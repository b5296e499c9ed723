// TAU stops measuring a short timer after 100,000 calls, and writes "[THROTTLED]" over the timer's type.
#pragma once

#include "schema/trial.hpp"

namespace perfvault::tau {

/// Makes one region of a timer that is marked on some threads, and not on others or in call paths.
void join_throttled_timers(Trial& trial);

/// Adds a warning that names the costliest throttled timers.
void note_throttled_timers(Trial& trial);

}  // namespace perfvault::tau
