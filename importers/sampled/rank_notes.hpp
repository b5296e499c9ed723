// Tells what the ranks' files lack, and how far their figures can be trusted.
#pragma once

#include "importers/sampled/rank_file.hpp"

namespace perfvault::sampled {

/// The files are in the order of their ranks.
void add_rank_notes(Trial& trial, const std::vector<RankFile>& files);

}  // namespace perfvault::sampled
