#include "engine/focus/subtree.hpp"

#include <fmt/core.h>

#include <utility>

#include "engine/tree/calling_context.hpp"

namespace perfvault {
namespace {

CallingContext context_named(const TrialInfo& trial, const std::vector<Event>& events,
                             const std::string& name) {
  try {
    CallingContext context = find_context(events, trial.call_tree, name, Detail::frames);
    if (context.kind != EventKind::overlay) return context;
    throw Error(fmt::format(
        "'{}' is an overlay, such as a sample, and has no callees to count; name a region", name));
  } catch (const Error& error) {
    throw NotAvailable(fmt::format("in {}, {}", trial.label(), error.what()));
  }
}

void mark_outermost(const std::vector<Event>& events, Subtree& subtree) {
  std::vector<EventIndex> first_child(events.size(), no_event), next_sibling(events.size(), no_event);
  EventIndex first_head = no_event;
  for (EventIndex path = 0; path < events.size(); ++path) {
    if (events[path].kind != EventKind::path || !subtree.inside[path]) continue;
    EventIndex& first = subtree.is_head[path] ? first_head : first_child[events[path].parent];
    next_sibling[path] = std::exchange(first, path);
  }
  // A loop that is a head stands for the function around it.
  const auto opens = [&](EventIndex path) { return events[path].is_frame() || subtree.is_head[path]; };
  std::vector<std::uint32_t> open(events.size());  // by region
  for (EventIndex at = first_head; at != no_event;) {
    if (opens(at)) subtree.is_outermost[at] = open[events[at].region]++ == 0;
    EventIndex next = first_child[at];
    for (; next == no_event && at != no_event; at = subtree.is_head[at] ? no_event : events[at].parent) {
      if (opens(at)) --open[events[at].region];
      next = next_sibling[at];
    }
    at = next;
  }
}

}  // namespace

Subtree find_subtree(const TrialInfo& trial, const std::vector<Event>& events,
                     const std::optional<std::string>& name) {
  Subtree subtree{.inside = std::vector<bool>(events.size(), !name),
                  .is_head = std::vector<bool>(events.size()),
                  .is_outermost = std::vector<bool>(events.size())};
  if (name) {
    const CallingContext context = context_named(trial, events, *name);
    subtree.label = context.label;
    if (context.kind == EventKind::region) subtree.region = context.event;
    for (const EventIndex head : context.heads) subtree.inside[head] = true;
  }
  for (EventIndex path = 0; path < events.size(); ++path) {
    const Event& event = events[path];
    if (event.kind != EventKind::path) continue;
    const bool is_below = event.parent != no_event && subtree.inside[event.parent];
    if (is_below || event.region == subtree.region) subtree.inside[path] = true;
    subtree.is_head[path] = subtree.inside[path] && !is_below;
  }
  mark_outermost(events, subtree);
  return subtree;
}

}  // namespace perfvault
