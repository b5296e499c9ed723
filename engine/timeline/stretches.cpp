#include "engine/timeline/stretches.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/event_names.hpp"
#include "engine/messages/mpi_trace.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/parallel.hpp"

namespace perfvault {
namespace {

/// Samples repeat their event while nothing changes. A trace of calls, whose end is known, repeats one only
/// where the same frame is entered again.
bool calls_again(TraceLine& line, EventIndex before, EventIndex after) {
  return before == after && line.index().end_known;
}

/// By `slot`: the outermost frame on the event's stack that is one of the region's, or `no_event`.
std::vector<EventIndex> outermost_frames(const TraceScope& scope, const std::string& region) {
  const std::vector<Event>& events = scope.trial.events();
  std::vector<const Event*> regions;
  for (const Event& event : events) {
    if (event.kind == EventKind::region) regions.push_back(&event);
  }
  std::vector<bool> is_named(events.size());
  for (const Event* named : regions_named(regions, region))
    is_named[static_cast<std::size_t>(named - events.data())] = true;
  std::vector<EventIndex> frames{no_event};
  for (EventIndex event = 0; event < events.size(); ++event) {
    const EventIndex above = frames[slot(events[event].parent)];
    const bool opens = scope.stacks.innermost(event) == event && is_named[scope.stacks.region(event)];
    frames.push_back(above == no_event && opens ? event : above);
  }
  for (std::size_t at = 0; at < frames.size(); ++at) {
    if (!scope.counts[at]) frames[at] = no_event;
  }
  return frames;
}

LongestStretches::OfThread longest_on(const TraceScope& scope, ThreadIndex thread, TimeSpan window,
                                      std::span<const EventIndex> frames) {
  LongestStretches::OfThread found{scope.trial.threads()[thread]};
  TraceLine line = scope.traces.line(thread);
  if (std::ranges::all_of(line.totals().times.events,
                          [&](EventIndex event) { return frames[slot(event)] == no_event; })) {
    return found;
  }
  TimeSpan longest;
  std::int64_t sum_ns = 0, start_ns = 0;
  EventIndex open = no_event, before = no_event;
  const auto close = [&](std::int64_t end_ns) {
    const TimeSpan stretch{std::max(start_ns, window.from_ns), std::min(end_ns, window.to_ns)};
    if (open == no_event || stretch.length_ns() <= 0) return;
    ++found.stretches;
    sum_ns += stretch.length_ns();
    if (stretch.length_ns() <= longest.length_ns()) return;
    longest = stretch;
    found.depth = scope.stacks.depth(open);
  };
  line.scan(window, -1, [&](const TraceSteps& records) {
    for (std::size_t i = 0; i < records.events.size(); before = records.events[i++]) {
      const EventIndex event = records.events[i], frame = frames[slot(event)];
      if (frame == open && !(event == frame && calls_again(line, before, event))) continue;
      close(records.edges[i]);
      open = frame;
      start_ns = records.edges[i];
    }
  });
  close(line.span().to_ns);
  found.from_s = scope.offset_s(longest.from_ns);
  found.to_s = scope.offset_s(longest.to_ns);
  found.longest_s = to_seconds(longest.length_ns());
  found.sum_s = to_seconds(sum_ns);
  return found;
}

/// Follows a stack's frames through the records on one side of a time, until each has ended.
class StackFollower {
 public:
  using End = std::optional<std::int64_t> FrameStretch::*;

  StackFollower(const CallStacks& stacks, TraceLine& line, std::vector<FrameStretch>& frames, End end)
      : stacks_(stacks), line_(line), frames_(frames), end_(end), open_(frames.size()) {}

  /// From record `step` of block `number`, in the `direction` 1 or -1.
  void follow(std::size_t number, TraceSteps records, std::size_t step, std::ptrdiff_t direction,
              std::size_t reach) {
    const bool forward = direction > 0;
    EventIndex last = records.events[step];
    for (auto at = static_cast<std::ptrdiff_t>(step) + direction; open_ > 0; at += direction) {
      if (at < 0 || at == std::ssize(records.events)) {
        if (forward ? number + 1 == line_.blocks() : number == 0)
          return keep(0, forward ? records.edges.back() : records.edges.front());
        if (reach-- == 0) return;
        records = line_.block(forward ? ++number : --number);
        at = forward ? 0 : std::ssize(records.events) - 1;
      }
      const EventIndex event = records.events[static_cast<std::size_t>(at)];
      const std::size_t shared =
          shared_frames(event) -
          (calls_again(line_, last, event) && event == frames_[open_ - 1].frame ? 1 : 0);
      keep(shared, records.edges[static_cast<std::size_t>(forward ? at : at + 1)]);
      last = event;
    }
  }

 private:
  /// How many of the open frames are on the event's stack.
  std::size_t shared_frames(EventIndex event) const {
    EventIndex frame = stacks_.innermost(event);
    while (frame != no_event &&
           (stacks_.depth(frame) > open_ || frames_[stacks_.depth(frame) - 1].frame != frame))
      frame = stacks_.caller(frame);
    return stacks_.depth(frame);
  }

  void keep(std::size_t frames, std::int64_t time_ns) {
    while (open_ > frames) frames_[--open_].*end_ = time_ns;
  }

  const CallStacks& stacks_;
  TraceLine& line_;
  std::vector<FrameStretch>& frames_;
  End end_;
  std::size_t open_;
};

}  // namespace

LongestStretches longest_stretches(TrialView& trial, const std::string& region,
                                   const TimelineOptions& options) {
  const TraceScope scope(trial, options);
  const std::vector<EventIndex> frames = outermost_frames(scope, region);
  const TimeSpan window = scope.window();
  LongestStretches result{trial.info(), std::vector<LongestStretches::OfThread>(scope.threads.size()),
                          scope.notes};
  const std::size_t bands = options.all_cores ? scope.threads.size() : 1;
  naming_damage(trial.info(), [&] {
    parallel_for(bands, [&](std::size_t band) {
      for (std::size_t at = band; at < scope.threads.size(); at += bands)
        result.threads[at] = longest_on(scope, scope.threads[at], window, frames);
    });
  });
  std::erase_if(result.threads, [](const auto& one) { return one.stretches == 0; });
  std::ranges::stable_sort(result.threads, std::greater{}, &LongestStretches::OfThread::longest_s);
  if (result.threads.empty()) {
    result.notes.push_back(fmt::format("The trace has no time in {} on these threads{}.", region,
                                       trial.focus().empty() ? "" : " " + trial.focus().phrase()));
  } else if (!scope.traces.line(scope.threads.front()).index().end_known) {
    result.notes.emplace_back("The trace holds samples, so one stretch may be several calls in a row.");
  }
  return result;
}

Table longest_stretch_table(const LongestStretches& stretches) {
  Table table{.fields = trial_fields(Audience::programs,
                                     {for_programs("thread_id", Style::id),
                                      {"thread", "Thread", Style::name},
                                      for_programs("rank", Style::id),
                                      {"longest_s", "Longest", Style::quantity, Audience::all, "s"},
                                      {"from_s", "From", Style::quantity, Audience::programs, "s"},
                                      {"to_s", "To", Style::quantity, Audience::programs, "s"},
                                      // Four digits would not find a short stretch again.
                                      {"window", "From and to (s)", Style::text, Audience::people},
                                      for_programs("depth", Style::id),
                                      {"stretches", "Stretches", Style::count},
                                      {"sum_s", "Sum", Style::quantity, Audience::all, "s"}}),
              .notes = stretches.notes};
  for (const LongestStretches::OfThread& one : stretches.threads) {
    table.rows.push_back(trial_row(
        stretches.trial, {one.thread.id, one.thread.name, one.thread.rank, one.longest_s, one.from_s,
                          one.to_s, fmt::format("{:.9f} to {:.9f}", one.from_s, one.to_s),
                          count_value(one.depth), count_value(one.stretches), one.sum_s}));
  }
  return table;
}

std::vector<FrameStretch> stretches_at(const TraceScope& scope, ThreadIndex thread, std::int64_t time_ns,
                                       std::size_t reach) {
  TraceLine line = scope.traces.line(thread);
  if (time_ns < line.span().from_ns || time_ns >= line.span().to_ns) return {};
  const std::size_t number = step_at(line.index().line.edges, time_ns);
  const TraceSteps records = line.block(number);
  const std::size_t step = step_at(records.edges, time_ns);
  std::vector<FrameStretch> frames;
  for (EventIndex frame = scope.stacks.innermost(records.events[step]); frame != no_event;
       frame = scope.stacks.caller(frame)) {
    frames.push_back({frame});
  }
  std::ranges::reverse(frames);
  StackFollower(scope.stacks, line, frames, &FrameStretch::from_ns).follow(number, records, step, -1, reach);
  StackFollower(scope.stacks, line, frames, &FrameStretch::to_ns).follow(number, records, step, 1, reach);
  return frames;
}

}  // namespace perfvault
