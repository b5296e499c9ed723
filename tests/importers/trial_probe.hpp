// Looks values up by name, in a trial that an importer has just read.
#pragma once

#include <algorithm>

#include "importers/common/input.hpp"
#include "importers/importer.hpp"
#include "schema/base/error.hpp"

namespace perfvault::testing {

struct ProbedCell {
  bool present = false;
  double exclusive = 0;
  double inclusive = 0;
};

class TrialProbe {
 public:
  TrialProbe(const Importer& importer, const std::string& path, const ImportOptions& options = {}) {
    Source source{.path = path, .is_folder = is_folder(path)};
    source.folder = source.is_folder ? path : path.substr(0, path.rfind('/'));
    if (!source.is_folder) source.prefix = read_prefix(path);
    if (!importer.claim(source)) throw Error("not claimed");
    trial = importer.read(source, options);
  }

  const MetricValues& metric(std::string_view name) const {
    for (const MetricValues& values : trial.metrics) {
      if (values.metric.name == name) return values;
    }
    throw Error("no metric " + std::string(name));
  }

  /// A path is named "outer => inner".
  ProbedCell cell(const Cells& cells, std::string_view event, ThreadIndex thread = 0,
                  EventKind kind = EventKind::region) const {
    for (const auto& [index, column] : cells) {
      if (trial.events[index].kind != kind || name(index) != event) continue;
      const auto at =
          static_cast<std::size_t>(std::ranges::find(column.threads, thread) - column.threads.begin());
      if (at < column.size()) return {true, column.exclusive[at], column.inclusive[at]};
    }
    return {};
  }
  /// In the first metric.
  ProbedCell time(std::string_view event, ThreadIndex thread = 0, EventKind kind = EventKind::region) const {
    return cell(trial.metrics.front().cells, event, thread, kind);
  }
  double calls(std::string_view region, ThreadIndex thread = 0) const {
    return cell(trial.calls, region, thread).exclusive;
  }

  std::string name(EventIndex event) const {
    return trial.events[event].kind == EventKind::path ? path_name(trial.events, event)
                                                       : trial.events[event].name;
  }

  std::string notes() const {
    std::string text;
    for (const Note& note : trial.notes)
      text += std::string(word(note.severity)) + ": " + note.message + "\n";
    return text;
  }

  Trial trial;
};

}  // namespace perfvault::testing
