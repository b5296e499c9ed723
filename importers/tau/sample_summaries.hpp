#pragma once

#include "schema/trial.hpp"

namespace perfvault::tau {

/// Adds the overlay "[SUMMARY] f [{f.c}]", the sum of the samples "[SAMPLE] f [{f.c} {line}]", for each
/// function sampled on three lines or more. TAU's own readers show these for a profile that has none.
void add_sample_summaries(Trial& trial);

}  // namespace perfvault::tau
