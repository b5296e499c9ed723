#include "importers/tau/throttling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "importers/common/event_catalog.hpp"
#include "importers/tau/names.hpp"
#include "schema/base/text.hpp"
#include "schema/folded_cells.hpp"

namespace perfvault::tau {
namespace {

using RegionsByName = std::map<std::string_view, EventIndex>;

const Column& first_metric(const Trial& trial, EventIndex event) {
  static const Column empty;
  if (trial.metrics.empty()) return empty;
  const auto found = trial.metrics.front().cells.find(event);
  return found == trial.metrics.front().cells.end() ? empty : found->second;
}

bool share_a_thread(const Column& one, const Column& other) {
  const std::vector<ThreadIndex> others = unfolded(other).threads;
  return std::ranges::any_of(unfolded(one).threads,
                             [&](ThreadIndex thread) { return std::ranges::binary_search(others, thread); });
}

/// The same timer without the mark, or `no_event`. Where the mark took the place of a type, that is the only
/// timer of the name that the marked threads lack.
EventIndex unmarked_twin(const Trial& trial, const RegionsByName& unmarked, std::string_view name,
                         EventIndex marked) {
  if (const auto same = unmarked.find(name); same != unmarked.end()) return same->second;
  const std::string start = std::string(name) + " ";
  EventIndex twin = no_event;
  for (auto next = unmarked.lower_bound(start); next != unmarked.end() && next->first.starts_with(start);
       ++next) {
    const std::string_view type = next->first.substr(start.size());
    // Opari's type is a source position, and the instrumentor's is a class, which follows the position.
    if (!type.starts_with("[OpenMP") && !type.starts_with("[{") && !name.ends_with("}]")) continue;
    if (share_a_thread(first_metric(trial, marked), first_metric(trial, next->second))) continue;
    if (twin != no_event) return no_event;
    twin = next->second;
  }
  return twin;
}

void renumber_cells(Cells& cells, const std::vector<EventIndex>& numbers) {
  Cells renumbered;
  for (auto& [event, column] : cells) {
    Column& into = renumbered[numbers[event]];
    if (cell_count(into) == 0) {
      into = std::move(column);
      continue;
    }
    unfold(into);
    unfold(column);
    for (std::size_t cell = 0; cell < column.size(); ++cell)
      into.add(column.threads[cell], column.exclusive[cell], column.inclusive[cell]);
    sort_and_merge(into);
  }
  cells = std::move(renumbered);
}

/// Replaces each region by `kept[region]`, in paths too.
void replace_regions(Trial& trial, const std::vector<EventIndex>& kept) {
  std::vector<Event> events;
  EventCatalog catalog(events);
  std::vector<EventIndex> numbers;
  for (const Event& event : trial.events) {
    numbers.push_back(event.kind == EventKind::path
                          ? catalog.frame(event.parent == no_event ? no_event : numbers[event.parent],
                                          numbers[event.region])
                          : catalog.add(trial.events[kept[numbers.size()]]));
  }
  trial.events = std::move(events);
  renumber_cells(trial.calls, numbers);
  for (MetricValues& values : trial.metrics) renumber_cells(values.cells, numbers);
}

}  // namespace

void join_throttled_timers(Trial& trial) {
  RegionsByName marked;
  RegionsByName unmarked;
  for (EventIndex index = 0; index < trial.events.size(); ++index) {
    if (trial.events[index].kind != EventKind::region) continue;
    std::string_view name = trial.events[index].name;
    RegionsByName& regions = take_throttle_mark(name) ? marked : unmarked;
    regions.emplace(name, index);
  }
  std::vector<EventIndex> kept(trial.events.size());
  std::iota(kept.begin(), kept.end(), 0);
  std::vector<bool> joined(trial.events.size());
  for (const auto& [name, index] : marked) {
    const EventIndex twin = unmarked_twin(trial, unmarked, name, index);
    if (twin == no_event || joined[twin]) continue;
    joined[twin] = true;
    Event& event = trial.events[twin];
    if (cell_count(first_metric(trial, twin)) == 0 && event.name == name) {
      kept[twin] = index;  // only call paths spell it without the mark
      continue;
    }
    kept[index] = twin;
    if (!is_throttled(event))
      event.groups.append(event.groups.empty() ? "" : group_separator).append("TAU_DISABLE");
  }
  if (std::ranges::count(joined, true) > 0) replace_regions(trial, kept);
}

void note_throttled_timers(Trial& trial) {
  constexpr std::size_t most_named = 3;
  std::multimap<double, const Event*, std::greater<>> by_cost;
  bool in_mpi = false;
  for (EventIndex index = 0; index < trial.events.size(); ++index) {
    const Event& event = trial.events[index];
    if (event.kind != EventKind::region || !is_throttled(event)) continue;
    const std::vector<double>& values = unfolded(first_metric(trial, index)).inclusive;
    if (values.empty()) continue;
    const double cost = std::accumulate(values.begin(), values.end(), 0.0);
    by_cost.emplace(cost > 0 ? cost : 0, &event);
    in_mpi = in_mpi || event.short_name.starts_with("MPI_");
  }
  if (by_cost.empty()) return;
  std::vector<std::string> names;
  for (const auto& entry : by_cost) {
    if (names.size() < most_named) names.push_back(entry.second->short_name);
  }
  const std::size_t others = by_cost.size() - names.size();
  trial.notes.push_back(
      {Severity::warning,
       fmt::format("TAU throttled {}{}, so later calls were not measured and count for their callers{}; set "
                   "TAU_THROTTLE=0 to measure them all",
                   join(names, ", "), others > 0 ? " and " + counted(others, "other timer") : "",
                   in_mpi ? ", which makes some time in MPI look like work" : "")});
}

}  // namespace perfvault::tau
