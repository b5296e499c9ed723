// Runs the importer without a store, and looks things up in what it yields.
#pragma once

#include <algorithm>
#include <stdexcept>

#include "importers/common/input.hpp"
#include "importers/hpctoolkit/hpctoolkit.hpp"
#include "schema/base/error.hpp"

namespace perfvault::testing {

inline Trial read_hpctoolkit(const std::string& path) {
  Source source{.path = path, .is_folder = is_folder(path)};
  source.folder = source.is_folder ? path : path.substr(0, path.rfind('/'));
  if (source.is_folder) source.entries = list_folder(path);
  if (!source.is_folder) source.prefix = read_prefix(path);
  if (!hpctoolkit_importer.claim(source)) throw Error("not claimed");
  return hpctoolkit_importer.read(source, {});
}

inline std::string hpctoolkit_refusal(const std::string& path) {
  try {
    read_hpctoolkit(path);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

inline const MetricValues& metric_named(const Trial& trial, std::string_view name) {
  for (const MetricValues& values : trial.metrics) {
    if (values.metric.name == name) return values;
  }
  throw std::runtime_error("no metric " + std::string(name));
}

/// The exclusive values of all events of a kind, by thread; a sum over threads comes last.
inline std::vector<double> thread_totals(const Trial& trial, const MetricValues& values, EventKind kind) {
  std::vector<double> totals(trial.threads.size() + 1);
  for (const auto& [event, column] : values.cells) {
    if (trial.events[event].kind != kind) continue;
    for (std::size_t cell = 0; cell < column.size(); ++cell) {
      totals[std::min<std::size_t>(column.threads[cell], trial.threads.size())] += column.exclusive[cell];
    }
  }
  return totals;
}

inline std::vector<std::string> stack_of(const Trial& trial, EventIndex path, bool with_inlined = true) {
  std::vector<std::string> names;
  for (; path != no_event; path = trial.events[path].parent) {
    const Event& event = trial.events[path];
    if (event.role == PathRole::frame || (with_inlined && event.role == PathRole::inlined)) {
      names.push_back(trial.events[event.region].name);
    }
  }
  std::reverse(names.begin(), names.end());
  return names;
}

inline std::string all_notes(const Trial& trial) {
  std::string text;
  for (const Note& note : trial.notes) text += std::string(word(note.severity)) + ": " + note.message + "\n";
  return text;
}

/// Whether each path's parent is the path before it, or one of that one's ancestors.
inline bool is_depth_first(const Trial& trial) {
  std::vector<EventIndex> open;
  for (EventIndex index = 0; index < trial.events.size(); ++index) {
    const Event& event = trial.events[index];
    if (event.kind != EventKind::path) continue;
    while (!open.empty() && open.back() != event.parent) open.pop_back();
    if (open.empty() && event.parent != no_event) return false;
    open.push_back(index);
  }
  return true;
}

}  // namespace perfvault::testing
