// Makes one trial of a command's own figures and its PAPI regions.
#pragma once

#include "recorder/child.hpp"
#include "recorder/counters.hpp"

namespace perfvault::recorder {

/// The region that holds the figures of the command as a whole.
inline constexpr std::string_view command_region = "<command>";
/// The wall time of a process that none of its first thread's regions covers.
inline constexpr std::string_view outside_region = "<outside regions>";

/// Without `regions`, the trial has one thread, in `command_region`. With them it has their threads, its
/// `time` is their wall clock filled up to the command's, and the command's figures are sums only.
Trial run_trial(const Ending& ending, const std::vector<Count>& counts, std::optional<Trial> regions);

}  // namespace perfvault::recorder
