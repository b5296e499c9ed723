// A stretch is a time for which one frame stays on a thread's stack: a call, or samples in a row.
#pragma once

#include "engine/timeline/trace_scope.hpp"

namespace perfvault {

struct LongestStretches {
  struct OfThread {
    Thread thread;
    double from_s = 0, to_s = 0, longest_s = 0;  // of the longest, or the first of several
    std::size_t depth = 0;                       // of its frame
    std::size_t stretches = 0;                   // that took time
    double sum_s = 0;
  };
  TrialInfo trial;
  std::vector<OfThread> threads;  // those that spent time in the region, the longest first
  std::vector<std::string> notes;
};

/// A recursion's inner frames do not count, and the focus cuts stretches off. Throws Error unless the trial
/// has such a region.
LongestStretches longest_stretches(TrialView& trial, const std::string& region,
                                   const TimelineOptions& options);
Table longest_stretch_table(const LongestStretches& stretches);

struct FrameStretch {
  EventIndex frame = no_event;
  std::optional<std::int64_t> from_ns, to_ns;  // unknown if the end lies too many records away
};

/// The frames on a thread's stack at a time, outermost first. It looks for their ends in at most `reach`
/// blocks on each side.
std::vector<FrameStretch> stretches_at(const TraceScope& scope, ThreadIndex thread, std::int64_t time_ns,
                                       std::size_t reach);

}  // namespace perfvault
