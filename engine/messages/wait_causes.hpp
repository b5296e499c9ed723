// Charges each instant of a wait to what ran at the start of its chain of waits.
#pragma once

#include <algorithm>

#include "engine/messages/wait_states.hpp"

namespace perfvault {

struct WaitCause {
  ThreadIndex thread = 0;
  EventIndex region = no_event;  // as MpiTrace names time
  double seconds = 0;            // of waiting, summed over the threads that wait
  double direct_s = 0;           // the part in which they wait for this thread itself
  ByWaitKind<double> by_kind{};  // `seconds`, by the kind of each waiting thread's own wait

  WaitKind main_kind() const {
    return static_cast<WaitKind>(std::ranges::max_element(by_kind) - by_kind.begin());
  }
};

/// The largest first. They add up to the waits in the trial's focus.
std::vector<WaitCause> find_wait_causes(const MpiTrace& trace, const WaitStates& waits);

}  // namespace perfvault
