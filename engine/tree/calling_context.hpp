// Finds the events behind what a user typed: a region, "a => b => c", or an id that `tree` printed.
#pragma once

#include "engine/tree/call_graph.hpp"

namespace perfvault {

/// Exclusive values add up over `parts`. Inclusive values add up over `heads`, none of which lies in another.
struct CallingContext {
  EventKind kind = EventKind::region;
  EventIndex event = no_event;      // the region, or the first path that matches
  std::size_t matches = 1;          // contexts that end in the names typed
  std::vector<EventIndex> parts;    // rising
  std::vector<EventIndex> heads;    // rising, and among the parts
  std::vector<EventIndex> entries;  // rising: the parts whose calls count
  std::string name;                 // by stored names
  std::string label;                // by the last few short ones
};

/// Names need not start at a root: all contexts that end in them are taken together. Loops and lines are
/// folded as at `detail`, unless they are named. Throws Error that says how far the names matched.
CallingContext find_context(const std::vector<Event>& events, CallTree tree, std::string_view typed,
                            Detail detail);

}  // namespace perfvault
