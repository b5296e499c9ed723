// Coarser copies of a line, so that a picture reads about as many steps as it has pixels.
#pragma once

#include "schema/trace/trace_blocks.hpp"

namespace perfvault {

inline constexpr std::size_t events_per_step = 8;

/// Neighbouring steps, joined into groups.
struct Grouping {
  std::vector<std::size_t> cuts;  // the first step of each group, then the number of steps
  std::int64_t blur_ns = 0;       // the longest group of several steps
};

/// At most `most` groups (2 or more), with about the least blur. A step longer than the blur stays alone, so
/// a burst is summarised and the quiet time around it is not.
Grouping group_steps(std::span<const std::int64_t> edges, std::size_t most);

/// A step for each group that takes time. With up to `events_per_step` events it keeps each one's share.
/// With more, the heavy ones keep theirs, and the rest are sampled by time, systematically in event order:
/// no share is biased, and that of a run of events, such as a subtree, is off by at most one sample.
TraceSteps summarise(const TraceSteps& steps, const Grouping& grouping);
/// A step for each group that takes time, with its peak.
GaugeSteps summarise(const GaugeSteps& steps, const Grouping& grouping);

/// `next` starts where `steps` ends.
void append(TraceSteps& steps, const TraceSteps& next);
void append(GaugeSteps& steps, const GaugeSteps& next);

}  // namespace perfvault
