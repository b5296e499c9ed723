#pragma once

#include <memory>

#include "schema/model.hpp"
#include "schema/rules/region_names.hpp"

namespace perfvault {

/// Adds events to a trial, each once, with their texts made valid UTF-8. Every importer goes through it.
/// Two nodes of a source may yield one event: add both to its column, and they are summed.
class EventCatalog {
 public:
  explicit EventCatalog(std::vector<Event>& events);
  ~EventCatalog();

  /// A region or an overlay, told apart by kind and name; the first one given is kept.
  /// An empty `function` defaults to the name, and an empty `short_name` to `short_function_name(function)`.
  EventIndex add(Event event);
  EventIndex region(std::string_view name) { return add({.name = std::string(name)}); }

  /// A call of `region` from the path `parent`, or from nowhere (`no_event`).
  EventIndex frame(EventIndex parent, EventIndex region, PathRole role = PathRole::frame);
  /// A loop or line inside the path `parent`.
  EventIndex place(EventIndex parent, PathRole role, std::string_view file, std::int64_t line);

 private:
  struct Index;
  std::vector<Event>& events_;
  std::unique_ptr<Index> index_;
};

}  // namespace perfvault
