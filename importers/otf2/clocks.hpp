// Finds the least constant to add to each rank's times, so that no effect comes before its cause.
#pragma once

#include "importers/otf2/collectives.hpp"
#include "importers/otf2/messages.hpp"

namespace perfvault::otf2 {

struct ClockShifts {
  std::vector<Tick> by_rank;       // all 0 if no constants fit
  std::size_t early_messages = 0;  // before the shifts: received before they were sent
};

ClockShifts find_clock_shifts(const Layout& layout, const Messages& messages,
                              const Dependencies& dependencies);

}  // namespace perfvault::otf2
