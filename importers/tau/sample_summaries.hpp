#pragma once

#include "schema/trial.hpp"

namespace perfvault::tau {

/// The groups of the overlays that are added here. They were not measured, so an export leaves them out.
inline constexpr std::string_view added_summary_groups = "TAU_SAMPLE | TAU_DERIVED | PERFVAULT_ADDED";

/// Adds the overlay "[SUMMARY] f [{f.c}]", the sum of the samples "[SAMPLE] f [{f.c} {line}]", for each
/// function sampled on three lines or more. TAU's own readers show these for a profile that has none.
void add_sample_summaries(Trial& trial);

}  // namespace perfvault::tau
