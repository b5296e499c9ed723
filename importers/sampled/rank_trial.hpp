// Makes one trial of what the sampler measured on a job's ranks.
#pragma once

#include "importers/sampled/rank_file.hpp"

namespace perfvault::sampled {

/// The region that holds the figures of a rank, or of a command, as a whole.
inline constexpr std::string_view command_region = "<command>";

/// There must be some.
Trial trial_of_ranks(std::vector<RankFile> files);

}  // namespace perfvault::sampled
