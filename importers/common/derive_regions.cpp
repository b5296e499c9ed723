#include "importers/common/derive_regions.hpp"

#include "schema/base/parallel.hpp"

namespace perfvault {
namespace {

void append(Column& column, const Column& from, bool exclusive, bool inclusive) {
  const auto extend = [&](std::vector<double>& values, const std::vector<double>& more, bool counts) {
    if (counts) values.insert(values.end(), more.begin(), more.end());
    values.resize(column.size());
  };
  column.threads.insert(column.threads.end(), from.threads.begin(), from.threads.end());
  extend(column.exclusive, from.exclusive, exclusive);
  extend(column.inclusive, from.inclusive, inclusive);
}

/// For each event: whether it is a frame with no frame of the same region above it.
std::vector<bool> outermost_frames(const std::vector<Event>& events) {
  std::vector<EventIndex> first_child(events.size(), no_event);
  std::vector<EventIndex> next_sibling(events.size(), no_event);
  EventIndex first_root = no_event;
  for (EventIndex index = 0; index < events.size(); ++index) {
    if (events[index].kind != EventKind::path) continue;
    EventIndex& first = events[index].parent == no_event ? first_root : first_child[events[index].parent];
    next_sibling[index] = first;
    first = index;
  }

  std::vector<bool> outermost(events.size());
  std::vector<std::uint32_t> open_frames(events.size());  // by region
  for (EventIndex at = first_root; at != no_event;) {
    if (events[at].is_frame()) outermost[at] = open_frames[events[at].region]++ == 0;
    EventIndex next = first_child[at];
    for (; next == no_event && at != no_event; at = events[at].parent) {
      if (events[at].is_frame()) --open_frames[events[at].region];
      next = next_sibling[at];
    }
    at = next;
  }
  return outermost;
}

/// Adds to each region its paths' exclusive values, and the inclusive values of those that `counts`.
template <class Predicate>
void add_regions(const std::vector<Event>& events, Cells& cells, Predicate counts) {
  std::map<EventIndex, std::vector<Cells::const_iterator>> paths_by_region;
  for (auto cell = cells.cbegin(); cell != cells.cend(); ++cell) {
    const Event& event = events[cell->first];
    if (event.kind == EventKind::path) paths_by_region[event.region].push_back(cell);
  }
  for (const auto& [region, paths] : paths_by_region) {
    Column& column = cells[region];
    for (const auto& path : paths) append(column, path->second, true, counts(path->first));
    sort_and_merge(column);
  }
}

}  // namespace

void derive_inclusive_paths(const Trial& trial, Cells& cells) {
  for (auto& [index, column] : cells) {
    if (trial.events[index].kind == EventKind::path) column.inclusive = column.exclusive;
  }
  // Children come after their parents, and a parent added on the way is still to be met.
  for (auto cell = cells.end(); cell != cells.begin();) {
    --cell;
    const Event& event = trial.events[cell->first];
    if (event.kind != EventKind::path) continue;
    sort_and_merge(cell->second);
    if (event.parent != no_event) append(cells[event.parent], cell->second, false, true);
  }
}

void derive_regions(Trial& trial) {
  const std::vector<bool> outermost = outermost_frames(trial.events);
  parallel_for(trial.metrics.size(), [&](std::size_t at) {
    MetricValues& values = trial.metrics[at];
    if (values.metric.additive)
      add_regions(trial.events, values.cells, [&](EventIndex path) { return outermost[path]; });
  });
  add_regions(trial.events, trial.calls, [](EventIndex) { return true; });
}

}  // namespace perfvault
