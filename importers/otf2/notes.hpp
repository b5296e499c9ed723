// Tells what an import has repaired, left out or found doubtful.
#pragma once

#include "importers/otf2/blocks.hpp"
#include "importers/otf2/clocks.hpp"

namespace perfvault::otf2 {

void note_records(const Recording& recording, Trial& trial);
void note_messages(const Oddities& oddities, const MessageCounts& counts, std::size_t ragged_instances,
                   Trial& trial);
void note_clocks(const Recording& recording, const ClockShifts& shifts, const MessageCounts& counts,
                 const Dependencies& dependencies, Trial& trial);

}  // namespace perfvault::otf2
