#include "engine/tree/calling_context.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/event_names.hpp"
#include "engine/nearest_names.hpp"
#include "schema/base/error.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_labels = 3;

/// At each "=>" that is not part of "operator<=>".
std::vector<std::string> split_names(std::string_view typed) {
  std::vector<std::string> names;
  std::size_t start = 0;
  for (std::size_t at = typed.find("=>"); at != std::string_view::npos; at = typed.find("=>", at + 2)) {
    if (typed.substr(0, at).ends_with("operator<")) continue;
    names.emplace_back(trim(typed.substr(start, at - start)));
    start = at + 2;
  }
  names.emplace_back(trim(typed.substr(start)));
  return names;
}

Detail detail_that_shows(const Event& event) {
  return event.role == PathRole::line   ? Detail::lines
         : event.role == PathRole::loop ? Detail::loops
                                        : Detail::frames;
}

bool is_place(const Event& event) { return event.kind == EventKind::path && !event.is_frame(); }

class ContextSearch {
 public:
  ContextSearch(const std::vector<Event>& events, Detail detail)
      : events_(events), folded_(fold_paths(events, detail)) {
    for (const Event& event : events) {
      if (event.kind == EventKind::region) regions_.push_back(&event);
    }
  }

  CallingContext of_path(EventIndex path) const {
    std::vector<bool> matched(events_.size());
    matched[folded_[path]] = true;
    return gather(matched, SIZE_MAX);
  }

  CallingContext of_names(const std::vector<std::string>& names, CallTree tree) const {
    std::vector<bool> matched = bearers(names.front());
    for (std::size_t next = 1; next < names.size(); ++next) {
      std::vector<bool> below = bearers(names[next]);
      for (EventIndex index = 0; index < events_.size(); ++index) {
        below[index] = below[index] && above(index) != no_event && matched[above(index)];
      }
      if (std::find(below.begin(), below.end(), true) == below.end()) fail(names, next, matched, tree);
      matched = std::move(below);
    }
    return gather(matched, names.size());
  }

 private:
  EventIndex above(EventIndex path) const {
    return events_[path].parent == no_event ? no_event : folded_[events_[path].parent];
  }

  /// The contexts whose last name is `name`.
  std::vector<bool> bearers(const std::string& name) const {
    const auto is_named_place = [&](const Event& event) { return is_place(event) && event.name == name; };
    std::vector<const Event*> regions;
    if (std::none_of(events_.begin(), events_.end(), is_named_place)) regions = regions_named(regions_, name);
    std::vector<bool> found(events_.size());
    for (EventIndex index = 0; index < events_.size(); ++index) {
      if (folded_[index] != index) continue;
      found[index] = is_named_place(events_[index]) ||
                     std::binary_search(regions.begin(), regions.end(), &named(events_, index));
    }
    return found;
  }

  [[noreturn]] void fail(const std::vector<std::string>& names, std::size_t next,
                         const std::vector<bool>& matched, CallTree tree) const {
    std::vector<std::string> children;
    for (EventIndex index = 0; index < events_.size(); ++index) {
      if (folded_[index] == index && above(index) != no_event && matched[above(index)])
        children.push_back(named(events_, index).short_name);
    }
    const std::vector<std::string> known(names.begin(), names.begin() + static_cast<std::ptrdiff_t>(next));
    const bool cut = children.empty() && tree != CallTree::complete && next > 1;
    throw Error(fmt::format(
        "'{}' has no '{}' directly under it{}", join(known, " => "), names[next],
        cut ? fmt::format("; the source may keep only {} names of a path, so give the last ones", next)
            : did_you_mean(names[next], std::move(children))));
  }

  CallingContext gather(const std::vector<bool>& matched, std::size_t name_count) const {
    CallingContext context{.kind = EventKind::path, .matches = 0};
    std::vector<bool> within(events_.size());  // a match stands above it
    for (EventIndex index = 0; index < events_.size(); ++index) {
      if (folded_[index] == no_event) continue;
      const EventIndex parent = events_[index].parent;
      within[index] = parent != no_event && (within[parent] || matched[folded_[parent]]);
      if (!matched[folded_[index]]) continue;
      context.parts.push_back(index);
      if (!within[index]) context.heads.push_back(index);
      if (above(index) != folded_[index]) context.entries.push_back(index);
      if (folded_[index] == index) ++context.matches;
    }
    if (context.parts.empty()) throw Error("the trial has no such calling context");
    context.event = context.parts.front();
    std::vector<std::string> names;
    std::vector<std::string> labels;
    for (EventIndex at = context.event; at != no_event && names.size() < name_count; at = above(at)) {
      names.push_back(named(events_, at).name);
      labels.push_back(named(events_, at).short_name);
    }
    context.name = join({names.rbegin(), names.rend()}, " => ");
    if (labels.size() > most_labels) {
      labels.resize(most_labels);
      labels.back() = "...";
    }
    context.label = join({labels.rbegin(), labels.rend()}, " => ");
    return context;
  }

  const std::vector<Event>& events_;
  std::vector<EventIndex> folded_;
  std::vector<const Event*> regions_;  // by address
};

CallingContext whole_event(const std::vector<Event>& events, EventIndex index) {
  return {events[index].kind,      index, 1, {index}, {index}, {index}, events[index].name,
          events[index].short_name};
}

}  // namespace

CallingContext find_context(const std::vector<Event>& events, CallTree tree, std::string_view typed,
                            Detail detail) {
  const auto index_where = [&](auto test) {
    const auto found = std::find_if(events.begin(), events.end(), test);
    return found == events.end() ? no_event : static_cast<EventIndex>(found - events.begin());
  };
  const EventIndex exact =
      index_where([&](const Event& event) { return event.kind != EventKind::path && event.name == typed; });
  if (exact != no_event) return whole_event(events, exact);

  if (const auto id = parse_integer(trim(typed))) {
    const EventIndex index = index_where([&](const Event& event) { return event.id == *id; });
    if (index == no_event)
      throw Error(fmt::format("the trial has no event with the id {}; {} shows the ids", *id,
                              mention_command("tree")));
    if (events[index].kind != EventKind::path) return whole_event(events, index);
    return ContextSearch(events, std::max(detail, detail_that_shows(events[index]))).of_path(index);
  }

  const std::vector<std::string> names = split_names(typed);
  bool names_a_place = false;
  for (const Event& event : events) {
    if (!is_place(event) || std::find(names.begin(), names.end(), event.name) == names.end()) continue;
    detail = std::max(detail, detail_that_shows(event));
    names_a_place = true;
  }
  if (names.size() == 1 && !names_a_place) return whole_event(events, find_region(events, typed));
  if (tree == CallTree::none)
    throw NotAvailable("the trial is a flat profile, without call paths; name a region");
  return ContextSearch(events, detail).of_names(names, tree);
}

}  // namespace perfvault
