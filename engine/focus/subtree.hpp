// The events that lie under a region or a calling context.
#pragma once

#include "schema/store/store_reader.hpp"

namespace perfvault {

struct Subtree {
  std::string label;
  EventIndex region = no_event;  // where a whole region was named
  /// By event: the paths that were named or lie under one that was, and `region`.
  std::vector<bool> inside;
  /// By event: the paths inside that have no parent inside.
  std::vector<bool> is_head;
  /// By event: the paths inside whose inclusive value counts for their region, which a recursion's do not.
  std::vector<bool> is_outermost;
};

/// Without a name, it holds every event. Throws NotAvailable if the trial has nothing by that name.
Subtree find_subtree(const TrialInfo& trial, const std::vector<Event>& events,
                     const std::optional<std::string>& name);

}  // namespace perfvault
