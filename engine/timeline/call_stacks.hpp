#pragma once

#include <span>

#include "schema/model.hpp"

namespace perfvault {

/// The call stacks that a trace's events stand for: frames, inlined ones too, without loops and lines.
/// A region in a trace is a stack of one frame, and `no_event` an empty one.
class CallStacks {
 public:
  /// The events must outlive it.
  explicit CallStacks(const std::vector<Event>& events);

  /// These take any event, and give a frame or `no_event`.
  EventIndex innermost(EventIndex event) const { return event == no_event ? no_event : frames_[event]; }
  EventIndex caller(EventIndex frame) const { return innermost(events_[frame].parent); }
  std::size_t depth(EventIndex event) const { return event == no_event ? 0 : depths_[event]; }

  /// The region in effect.
  EventIndex region(EventIndex event) const {
    return event != no_event && events_[event].kind == EventKind::path ? events_[event].region : event;
  }
  /// "main => solve", outermost first, and at most `levels` of them.
  std::string text(EventIndex event, std::size_t levels = SIZE_MAX) const;

  /// For each event, the region that names its stack: the one at `level` (1 is the outermost), or the
  /// innermost of a shorter stack. Without a level, the outermost one that communicates, or else the
  /// innermost.
  std::vector<EventIndex> naming_regions(std::optional<std::size_t> level,
                                         std::span<const Activity> activities) const;

 private:
  const std::vector<Event>& events_;
  std::vector<EventIndex> frames_;
  std::vector<std::uint32_t> depths_;
};

}  // namespace perfvault
