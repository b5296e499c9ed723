// Makes one trial of a command's own figures and its PAPI regions or sampled ranks.
#pragma once

#include "recorder/child.hpp"
#include "recorder/counters.hpp"

namespace perfvault::recorder {

/// The wall time of a process that none of its first thread's regions covers.
inline constexpr std::string_view outside_region = "<outside regions>";

/// The command's figures alone. Unless it `is_one_thread`, the trial has no threads and they are sums only.
Trial command_trial(const Ending& ending, const std::vector<Count>& counts, bool is_one_thread);

/// Fills the wall clock of PAPI's regions up to the command's, and adds the command's figures as sums only.
void add_command_to_regions(Trial& trial, const Ending& ending, const std::vector<Count>& counts);

/// Adds the command's wall time to sampled ranks, which have the other figures themselves.
void add_command_to_ranks(Trial& trial, const Ending& ending);

bool has_metric(const Trial& trial, std::string_view name);

}  // namespace perfvault::recorder
