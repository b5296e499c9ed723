// What a timeline draws over its lanes.
#pragma once

#include "engine/timeline/timeline.hpp"
#include "schema/trace/trace_blocks.hpp"

namespace perfvault {

/// These take a painted timeline of `window`, the thread of each lane, and the time at which the trace
/// starts.
struct TimelineFrame {
  const std::vector<ThreadIndex>& threads;
  TimeSpan window;
  std::int64_t start_ns = 0;
};
void add_message_arrows(Timeline& timeline, const TimelineFrame& frame, TrialView& trial);
void add_critical_path(Timeline& timeline, const TimelineFrame& frame, const CriticalPath& path);

}  // namespace perfvault
