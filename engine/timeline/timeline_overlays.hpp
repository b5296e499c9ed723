// What a timeline draws over its lanes.
#pragma once

#include <functional>

#include "engine/timeline/trace_scope.hpp"
#include "schema/trace/timed_rows.hpp"

namespace perfvault {

/// An arrow leads from a link's posting to this: a receive's completion, or the start of launched work.
inline std::int64_t arrow_end_ns(const Link& link) {
  return link.kind == LinkKind::launch ? link.to.posted_ns : link.to.completed_ns;
}

bool has_links(TrialView& trial);

struct ArrowSearch {
  std::function<bool(ThreadIndex)> may_end_on;
  std::size_t most_blocks = SIZE_MAX;
};
/// Visits the matched links between two threads that meet the window and the focus, until `visit` returns
/// false or the blocks are too many. Returns whether it got through them all.
bool for_each_arrow(TrialView& trial, TimeSpan window, const ArrowSearch& search,
                    const std::function<bool(const Link&)>& visit);

struct Arrows {
  enum class Shown : std::uint8_t { all, preferred, none };
  std::vector<Link> links;
  Shown shown = Shown::all;
};
/// The links in the scope's window that have an end on one of its threads. If those are more than `most`, the
/// preferred thread's alone, or else none: any other choice among them would mislead.
Arrows arrows_in(const TraceScope& scope, std::optional<std::int64_t> preferred_id, std::size_t most);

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
