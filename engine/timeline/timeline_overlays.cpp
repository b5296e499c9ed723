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

bool has_links(TrialView& trial) { return TimedBlocks<Link>(trial.reader(), trial.info(), {}).size() > 0; }

bool for_each_arrow(TrialView& trial, TimeSpan window, const ArrowSearch& search,
                    const std::function<bool(const Link&)>& visit) {
  const TimedBlocks<Link> blocks(trial.reader(), trial.info(), {{}, window.from_ns, window.to_ns});
  std::size_t read = 0;
  for (std::size_t block = 0; block < blocks.size(); ++block) {
    if (!search.may_end_on(blocks.owner(block))) continue;
    if (++read > search.most_blocks) return false;
    for (const Link& link : blocks.rows(block)) {
      const bool is_arrow = is_matched(link) && link.from.thread != link.to.thread &&
                            arrow_end_ns(link) >= window.from_ns && link.from.posted_ns <= window.to_ns &&
                            (trial.includes(link.from.posted_in) || trial.includes(link.to.completed_in));
      if (is_arrow && !visit(link)) return false;
    }
  }
  return true;
}

void add_message_arrows(Timeline& timeline, const TimelineFrame& frame, TrialView& trial) {
  const std::size_t most = timeline.picture.threads_per_row == 1 ? Timeline::most_messages : 0;
  const ArrowSearch search{[&](ThreadIndex thread) { return lane_of(frame, thread).has_value(); }};
  timeline.has_too_many_messages = !for_each_arrow(trial, frame.window, search, [&](const Link& link) {
    const auto from = lane_of(frame, link.from.thread), to = lane_of(frame, link.to.thread);
    if (!is_message(link) || !from || !to) return true;
    timeline.messages.push_back({*from, *to, to_seconds(link.from.posted_ns - frame.start_ns),
                                 to_seconds(arrow_end_ns(link) - frame.start_ns)});
    return timeline.messages.size() <= most;
  });
  if (timeline.has_too_many_messages) timeline.messages.clear();
}

Arrows arrows_in(const TraceScope& scope, std::optional<std::int64_t> preferred_id, std::size_t most) {
  const std::vector<Thread>& threads = scope.trial.threads();
  const TimelineFrame frame{scope.threads, scope.window()};
  // A short window meets a block or two on each thread. With many more, it has more links than can be drawn.
  const ArrowSearch search{[](ThreadIndex) { return true; }, 2 * scope.traces.threads().size() + 64};
  std::vector<Link> all, preferred;
  const bool read_all = for_each_arrow(scope.trial, frame.window, search, [&](const Link& link) {
    const ThreadIndex from = link.from.thread, to = link.to.thread;
    if (!scope.traces.has_line(from) || !scope.traces.has_line(to)) return true;
    if (!lane_of(frame, from) && !lane_of(frame, to)) return true;
    if (all.size() <= most) all.push_back(link);
    if (threads[from].id == preferred_id || threads[to].id == preferred_id) preferred.push_back(link);
    return (preferred_id ? preferred : all).size() <= most;
  });
  if (!read_all) return {{}, Arrows::Shown::none};
  if (all.size() <= most) return {std::move(all), Arrows::Shown::all};
  return {std::move(preferred), Arrows::Shown::preferred};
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
