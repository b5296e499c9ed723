#include "importers/tau/ppk_origin.hpp"

#include <algorithm>
#include <cmath>

#include "importers/hpctoolkit/names.hpp"
#include "importers/tau/run_metadata.hpp"
#include "schema/folded_cells.hpp"
#include "schema/rules/region_names.hpp"

namespace perfvault::tau {
namespace {

/// Sums of the same values in another order and unit agree to this fraction.
constexpr double sum_rounding = 1e-9;

std::string_view value_of(const Trial& trial, std::string_view key) {
  const auto found = std::ranges::find(trial.metadata, key, &Metadata::key);
  return found == trial.metadata.end() ? std::string_view() : found->value;
}

void rename_functions(Trial& trial) {
  // Release 1 wrote no format, but only HPCToolkit's trials had this key.
  const std::string_view format = value_of(trial, format_key);
  const bool sampled =
      format.empty() ? !value_of(trial, "database_version").empty() : format.starts_with("hpctoolkit");
  for (Event& event : trial.events) {
    if (event.kind != EventKind::region) continue;
    event.function = sampled ? hpctoolkit::describe_procedure(event.name).function : event.name;
    refresh_names(event);
  }
}

/// Whether each chain's inclusive value is its own and its callees', as it is unless chains were left out.
bool chains_add_up(const Trial& trial, const Cells& cells) {
  std::vector<double> rest(trial.events.size());
  std::vector<double> size(trial.events.size());
  for (const auto& [index, column] : cells) {
    const Event& event = trial.events[index];
    if (event.kind != EventKind::path || event.parent == no_event) continue;
    for (std::size_t cell = 0; cell < column.size(); ++cell) {
      rest[index] += column.inclusive[cell] - column.exclusive[cell];
      rest[event.parent] -= column.inclusive[cell];
      size[index] += std::abs(column.inclusive[cell]) + std::abs(column.exclusive[cell]);
    }
  }
  for (std::size_t index = 0; index < rest.size(); ++index) {
    if (trial.events[index].parent != no_event && std::abs(rest[index]) > sum_rounding * size[index])
      return false;
  }
  return true;
}

/// TAU has no timer for a path of one name. A root's own values are its region's, less all longer paths'.
class Roots {
 public:
  explicit Roots(std::vector<Event>& events) : events_(events) {
    for (EventIndex index = 0; index < events.size(); ++index) {
      if (events[index].kind == EventKind::path && events[index].parent == no_event)
        roots_[events[index].region] = index;
    }
  }

  /// In a column of calls, `inclusive` is the calls made, which is a path's own figure too.
  void add(Cells& cells, bool are_calls) {
    std::map<EventIndex, std::vector<const Column*>> paths;    // by region
    std::map<EventIndex, std::vector<const Column*>> callees;  // by the root's region
    for (const auto& [index, column] : cells) {
      const Event& event = events_[index];
      if (event.kind != EventKind::path) continue;
      paths[event.region].push_back(&column);
      if (!are_calls && events_[event.parent].parent == no_event)
        callees[events_[event.parent].region].push_back(&column);
    }
    Cells added;
    for (const auto& [region, column] : cells) {
      if (events_[region].kind != EventKind::region) continue;
      Column own = rest_of(column, paths[region], are_calls);
      for (const Column* callee : callees[region]) {
        for (std::size_t cell = 0; cell < callee->size(); ++cell)
          own.add(callee->threads[cell], 0, callee->inclusive[cell]);
      }
      sort_and_merge(own);
      if (own.size() > 0) added[root_of(region)] = std::move(own);
    }
    cells.merge(added);
  }

 private:
  static Column rest_of(const Column& region, const std::vector<const Column*>& paths, bool are_calls) {
    Column left = region;
    for (const Column* path : paths) {
      for (std::size_t cell = 0; cell < path->size(); ++cell) {
        const auto at = std::ranges::lower_bound(left.threads, path->threads[cell]);
        if (at == left.threads.end() || *at != path->threads[cell]) continue;
        const auto row = static_cast<std::size_t>(at - left.threads.begin());
        left.exclusive[row] -= path->exclusive[cell];
        left.inclusive[row] -= path->inclusive[cell];
      }
    }
    Column rest;
    for (std::size_t row = 0; row < left.size(); ++row) {
      const double own = left.exclusive[row];
      if (std::abs(own) > sum_rounding * std::abs(region.exclusive[row]) || (paths.empty() && own != 0))
        rest.add(left.threads[row], own, are_calls ? left.inclusive[row] : own);
    }
    return rest;
  }

  EventIndex root_of(EventIndex region) {
    const auto [root, is_new] = roots_.try_emplace(region, static_cast<EventIndex>(events_.size()));
    if (is_new) events_.push_back({.kind = EventKind::path, .region = region});
    return root->second;
  }

  std::vector<Event>& events_;
  std::map<EventIndex, EventIndex> roots_;  // by region
};

void complete_tree(Trial& trial) {
  // Release 1 did not say so, but all its formats with paths, TAU's aside, had complete trees.
  const std::string_view stated = value_of(trial, call_tree_key);
  if (stated.empty() ? trial.call_tree == CallTree::none : stated != word(CallTree::complete)) return;
  unfold(trial);
  for (const MetricValues& values : trial.metrics) {
    if (values.metric.additive && !chains_add_up(trial, values.cells)) return;
  }
  Roots roots(trial.events);
  for (MetricValues& values : trial.metrics) {
    if (values.metric.additive) roots.add(values.cells, false);
  }
  roots.add(trial.calls, true);
  trial.call_tree = CallTree::complete;
}

}  // namespace

void restore_origin(Trial& trial) {
  if (value_of(trial, thread_name_key).empty() && value_of(trial, format_key).empty()) return;
  rename_functions(trial);
  complete_tree(trial);
}

}  // namespace perfvault::tau
