#include "engine/timeline/call_stacks.hpp"

#include <algorithm>

#include "schema/base/text.hpp"

namespace perfvault {

CallStacks::CallStacks(const std::vector<Event>& events) : events_(events) {
  for (const Event& event : events) {
    const bool is_frame = event.kind != EventKind::path || event.is_frame();
    frames_.push_back(is_frame ? static_cast<EventIndex>(frames_.size()) : innermost(event.parent));
    depths_.push_back(static_cast<std::uint32_t>(depth(event.parent) + (is_frame ? 1 : 0)));
  }
}

std::string CallStacks::text(EventIndex event, std::size_t levels) const {
  std::vector<std::string> names;
  for (EventIndex frame = innermost(event); frame != no_event; frame = caller(frame)) {
    if (depth(frame) <= levels) names.push_back(named(events_, frame).name);
  }
  std::ranges::reverse(names);
  return join(names, " => ");
}

std::vector<EventIndex> CallStacks::naming_regions(std::optional<std::size_t> level,
                                                   std::span<const Activity> activities) const {
  std::vector<EventIndex> regions;
  for (EventIndex event = 0; event < events_.size(); ++event) {
    const EventIndex parent = events_[event].parent;
    const bool settled = parent != no_event &&
                         (level ? depth(parent) >= *level : activities[parent] == Activity::communication);
    regions.push_back(settled ? regions[parent] : region(event));
  }
  return regions;
}

}  // namespace perfvault
