// Writes a recording's tapes as the trial's blocks, in nanoseconds from its first record.
#pragma once

#include "importers/otf2/recording.hpp"

namespace perfvault::otf2 {

struct MessageCounts {
  std::size_t unmatched_sends = 0;
  std::size_t unmatched_receives = 0;
  std::size_t unequal_lengths = 0;
  std::size_t early = 0;  // received before they were sent, even with the shifts
  Tick most_early = 0;
};

/// `shifts` are added to each rank's times.
MessageCounts write_blocks(const Recording& recording, const std::vector<Tick>& shifts, Trial& trial);

}  // namespace perfvault::otf2
