#include "engine/focus/columns.hpp"

#include <algorithm>

namespace perfvault {
namespace {

/// Gives `sum` a cell of 0 for each of `threads` that it lacks.
void widen(Column& sum, const std::vector<ThreadIndex>& threads) {
  if (std::ranges::includes(sum.threads, threads)) return;
  Column wider;
  std::ranges::set_union(sum.threads, threads, std::back_inserter(wider.threads));
  wider.exclusive.resize(wider.size());
  wider.inclusive.resize(wider.size());
  for (std::size_t cell = 0, place = 0; cell < sum.size(); ++cell) {
    while (wider.threads[place] != sum.threads[cell]) ++place;
    wider.exclusive[place] = sum.exclusive[cell];
    wider.inclusive[place] = sum.inclusive[cell];
  }
  sum = std::move(wider);
}

}  // namespace

void add_column(Column& sum, const Column& more, CellParts parts) {
  widen(sum, more.threads);
  for (std::size_t cell = 0, place = 0; cell < more.size(); ++cell) {
    while (sum.threads[place] != more.threads[cell]) ++place;
    if (parts.exclusive) sum.exclusive[place] += more.exclusive[cell];
    if (parts.inclusive) sum.inclusive[place] += more.inclusive[cell];
  }
}

void add_up_paths(const std::vector<Event>& events, Cells& cells) {
  for (auto& entry : cells) entry.second.inclusive = entry.second.exclusive;
  // Children come after their parents, and a parent added on the way is still to be met.
  for (auto cell = cells.end(); cell != cells.begin();) {
    --cell;
    const EventIndex parent = events[cell->first].parent;
    if (parent != no_event) add_column(cells[parent], cell->second, {.exclusive = false});
  }
}

}  // namespace perfvault
