// Finds each call's wait, and the thread that it waited for.
#pragma once

#include "engine/messages/coverage.hpp"

namespace perfvault {

/// It takes 24 bytes, since a trace may have one for each message.
class Wait {
 public:
  Wait(WaitKind kind, TimeSpan time, EventIndex call, ThreadIndex cause)
      : span(time), path(call), cause_and_kind_(cause << 3 | static_cast<std::uint32_t>(kind)) {}

  WaitKind kind() const { return static_cast<WaitKind>(cause_and_kind_ & 7); }
  ThreadIndex cause() const { return cause_and_kind_ >> 3; }

  TimeSpan span;
  EventIndex path;

 private:
  std::uint32_t cause_and_kind_;
};

struct WaitStates {
  std::vector<std::vector<Wait>> by_thread;  // each in order, and none overlaps another
  /// `early_reduce` up to the first sender's entry, as Scalasca counts it.
  std::int64_t until_first_sender_ns = 0;
  MessageCoverage coverage;
};

/// Of the whole trace, whatever the focus. Throws NotAvailable as CoverageCheck does.
WaitStates find_wait_states(const MpiTrace& trace);

/// The part of a wait that lies in the trial's focus.
std::int64_t ns_in_focus(const MpiTrace& trace, const Wait& wait);

}  // namespace perfvault
