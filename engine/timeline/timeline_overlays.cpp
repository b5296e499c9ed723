#include "engine/timeline/timeline_overlays.hpp"

#include <algorithm>

#include "engine/messages/critical_path.hpp"
#include "engine/messages/mpi_trace.hpp"
#include "schema/trace/timed_blocks.hpp"

namespace perfvault {
namespace {

std::optional<std::size_t> lane_of(const TimelineFrame& frame, ThreadIndex thread) {
  const auto found = std::ranges::lower_bound(frame.threads, thread);
  if (found == frame.threads.end() || *found != thread) return std::nullopt;
  return static_cast<std::size_t>(found - frame.threads.begin());
}

}  // namespace

void add_message_arrows(Timeline& timeline, const TimelineFrame& frame, TrialView& trial) {
  const TimedBlocks<Link> blocks(trial.reader(), trial.info(),
                                 {{}, frame.window.from_ns, frame.window.to_ns});
  const std::size_t most = timeline.picture.threads_per_row == 1 ? Timeline::most_messages : 0;
  for (std::size_t block = 0; block < blocks.size(); ++block) {
    const auto to = lane_of(frame, blocks.owner(block));
    if (!to) continue;
    for (const Link& link : blocks.rows(block)) {
      const auto from = lane_of(frame, link.from.thread);
      if (!is_message(link) || !is_matched(link) || !from || from == to ||
          link.to.completed_ns < frame.window.from_ns || link.from.posted_ns > frame.window.to_ns ||
          !(trial.includes(link.from.posted_in) || trial.includes(link.to.completed_in))) {
        continue;
      }
      if (timeline.messages.size() == most) {
        timeline.messages.clear();
        timeline.has_too_many_messages = true;
        return;
      }
      timeline.messages.push_back({*from, *to, to_seconds(link.from.posted_ns - frame.start_ns),
                                   to_seconds(link.to.completed_ns - frame.start_ns)});
    }
  }
}

void add_critical_path(Timeline& timeline, const TimelineFrame& frame, const CriticalPath& path) {
  // Stretches shorter than a pixel are passed over until they have filled one.
  const std::int64_t pixel_ns =
      frame.window.length_ns() / static_cast<std::int64_t>(timeline.picture.columns);
  std::int64_t drawn_ns = frame.window.from_ns;
  for (const CriticalPath::Stretch& stretch : path.stretches) {
    if (&stretch == &path.stretches.front()) drawn_ns = std::max(drawn_ns, stretch.span.from_ns);
    const std::int64_t end_ns = std::min(stretch.span.to_ns, frame.window.to_ns);
    const auto lane = lane_of(frame, stretch.thread);
    if (end_ns - drawn_ns <= pixel_ns) continue;
    if (lane) {
      timeline.critical_path.push_back(
          {*lane, *lane, to_seconds(drawn_ns - frame.start_ns), to_seconds(end_ns - frame.start_ns)});
    }
    drawn_ns = end_ns;
  }
}

}  // namespace perfvault
