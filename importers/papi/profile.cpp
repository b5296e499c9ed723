#include "importers/papi/profile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "importers/common/derive_regions.hpp"
#include "importers/common/event_catalog.hpp"
#include "importers/common/input.hpp"
#include "importers/papi/library.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::papi {
namespace {

Metric region_metric(const std::string& name) {
  if (name == wall_clock_event) {
    return {.name = name,
            .unit = "s",
            .stored_per_unit = 1e9,
            .clock = Clock::wall,
            .description = "Wall-clock time"};
  }
  if (name == "cycles") {
    return {.name = name,
            .clock = Clock::other,
            .description = "Wall-clock time in cycles, running or not (unlike PAPI_TOT_CYC)"};
  }
  return counter_metric(name);
}

/// The events of all processes, the wall clock first.
std::vector<std::string> event_names(const std::vector<Process>& processes) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const Process& process : processes) {
    for (const std::string& name : process.file.events) {
      if (seen.insert(valid_utf8(name)).second) names.push_back(name);
    }
  }
  limits::metrics.check(names.size());
  std::stable_partition(names.begin(), names.end(),
                        [](const std::string& name) { return name == wall_clock_event; });
  return names;
}

bool records_nesting(const std::vector<Process>& processes) {
  std::set<bool> nested;
  for (const Process& process : processes) {
    for (const ThreadRecords& thread : process.file.threads) {
      for (const RegionRecord& record : thread.regions) nested.insert(record.parent.has_value());
    }
  }
  if (nested.empty()) throw Error("PAPI's output holds no regions; see that each one that begins also ends");
  if (nested.size() > 1) {
    throw Error("it mixes the layouts of PAPI 6 and 7; keep each run's files in a folder of their own");
  }
  return *nested.begin();
}

/// Threads come one after the other, so a thread's cell is the last of its column.
void add_to(Column& column, ThreadIndex thread, double exclusive, double inclusive) {
  if (column.threads.empty() || column.threads.back() != thread)
    return column.add(thread, exclusive, inclusive);
  column.exclusive.back() += exclusive;
  column.inclusive.back() += inclusive;
}

void keep_largest(Column& column, ThreadIndex thread, double reading) {
  if (column.threads.empty() || column.threads.back() != thread) return column.add(thread, reading, reading);
  column.exclusive.back() = column.inclusive.back() = std::fmax(column.inclusive.back(), reading);
}

class Builder {
 public:
  Builder(const std::vector<Process>& processes, Trial& trial)
      : trial_(trial),
        catalog_(trial.events),
        names_(event_names(processes)),
        nested_(records_nesting(processes)) {
    trial.call_tree = nested_ ? CallTree::complete : CallTree::none;
    std::set<std::string> levels;
    for (const Process& process : processes)
      levels.insert(process.file.levels.begin(), process.file.levels.end());
    for (const std::string& name : names_) {
      Metric metric = region_metric(name);
      metric.additive = !levels.contains(name);
      if (!metric.additive) metric.clock = Clock::none;
      trial.metrics.push_back({.metric = std::move(metric)});
    }
  }

  void add_process(const Process& process) {
    const ProcessFile& file = process.file;
    positions_.clear();
    for (const std::string& name : names_) {
      positions_.push_back(
          static_cast<std::size_t>(std::ranges::find(file.events, name) - file.events.begin()));
    }
    std::int64_t number = 0;
    for (const ThreadRecords& records : file.threads) {
      const auto thread = static_cast<ThreadIndex>(trial_.threads.size());
      limits::threads.check(thread);
      std::string name = fmt::format("rank {}", process.rank);
      if (file.threads.size() > 1) name += fmt::format(" thread {}", number);
      trial_.threads.push_back({.name = std::move(name), .rank = process.rank, .thread = number++});
      if (nested_) {
        add_calls(records.regions, thread);
      } else {
        trial_.metadata.push_back({"thread_id", std::to_string(records.id), thread});
        add_totals(records.regions, thread);
      }
    }
  }

 private:
  EventIndex region(const RegionRecord& record) {
    return catalog_.region(record.name.empty() ? "<unnamed>" : record.name);
  }

  void add_totals(const std::vector<RegionRecord>& records, ThreadIndex thread) {
    for (const RegionRecord& record : records) {
      const EventIndex event = region(record);
      add_to(trial_.calls[event], thread, record.calls, unknown);
      for (std::size_t metric = 0; metric < positions_.size(); ++metric) {
        MetricValues& values = trial_.metrics[metric];
        const double value = record.value(positions_[metric]);
        if (values.metric.additive) {
          add_to(values.cells[event], thread, unknown, value);
        } else {
          keep_largest(values.cells[event], thread, value);
        }
      }
    }
  }

  void add_calls(const std::vector<RegionRecord>& records, ThreadIndex thread) {
    std::vector<EventIndex> paths;
    for (const RegionRecord& record : records) {
      EventIndex parent = no_event;
      if (const std::int64_t id = record.parent.value_or(-1); id != -1) {
        const auto found = std::ranges::lower_bound(records, id, {}, &RegionRecord::id);
        if (id >= record.id || found->id != id) {
          throw Error(
              fmt::format("region {} names {} as its parent, which is not an earlier region of its thread",
                          record.id, id));
        }
        parent = paths[static_cast<std::size_t>(found - records.begin())];
      }
      paths.push_back(catalog_.frame(parent, region(record)));
      add_call(record, paths.back(), thread);
    }
  }

  /// A call's values are inclusive: they are taken out of its parent's exclusive ones.
  void add_call(const RegionRecord& record, EventIndex path, ThreadIndex thread) {
    const EventIndex parent = trial_.events[path].parent;
    add_to(trial_.calls[path], thread, record.calls, 0);
    if (parent != no_event) add_to(trial_.calls[parent], thread, 0, record.calls);
    for (std::size_t metric = 0; metric < positions_.size(); ++metric) {
      Cells& cells = trial_.metrics[metric].cells;
      const double value = record.value(positions_[metric]);
      if (trial_.metrics[metric].metric.additive) {
        add_to(cells[path], thread, value, value);
        if (parent != no_event) add_to(cells[parent], thread, -value, 0);
      } else {
        keep_largest(cells[path], thread, value);
        keep_largest(cells[trial_.events[path].region], thread, value);
      }
    }
  }

  Trial& trial_;
  EventCatalog catalog_;
  std::vector<std::string> names_;  // by metric
  bool nested_;
  std::vector<std::size_t> positions_;  // by metric: where the file at hand has it
};

void note_odd_values(const MetricValues& values, std::vector<Note>& notes) {
  bool missing = false;
  bool negative = false;
  for (const auto& [event, column] : values.cells) {
    for (std::size_t cell = 0; cell < column.size(); ++cell) {
      missing |= std::isnan(column.inclusive[cell]);
      negative |= column.exclusive[cell] < 0 || column.inclusive[cell] < 0;
    }
  }
  const std::string& name = values.metric.name;
  if (missing) {
    notes.push_back({Severity::warning,
                     fmt::format("Some regions or ranks did not count {}; it is unknown there.", name)});
  }
  if (!values.metric.additive) {
    notes.push_back(
        {Severity::info,
         fmt::format(
             "{} is an instantaneous value: each region keeps its largest one, and it is never summed.",
             name)});
  } else if (negative) {
    notes.push_back(
        {Severity::warning, fmt::format("{} is negative in some regions, or less than in the regions "
                                        "inside them; it is stored as measured.",
                                        name)});
  }
}

/// The most CPU time that a thread used in a region for each unit of wall time; 0 if none is long enough to
/// say.
double highest_cpu_share(const Trial& trial) {
  constexpr double shortest_ns = 1e7;
  double highest = 0;
  const Cells& wall = trial.metrics.front().cells;
  for (const MetricValues& cpu : trial.metrics) {
    if (cpu.metric.clock != Clock::cpu) continue;
    for (const auto& [event, column] : cpu.cells) {
      const Column& elapsed = wall.at(event);
      const Column& calls = trial.calls.at(event);
      for (std::size_t cell = 0; cell < column.size(); ++cell) {
        // The two are read a moment apart at each call, which matters where calls are short.
        if (elapsed.inclusive[cell] >= shortest_ns * std::max(1.0, calls.exclusive[cell] / 10))
          highest = std::fmax(highest, column.inclusive[cell] / elapsed.inclusive[cell]);
      }
    }
  }
  return highest;
}

/// PAPI 6 counts cycles at a constant rate, but records the processor's highest one, so under turbo their
/// quotient is too short. No thread uses more CPU time than wall time, which shows by how much at least.
void correct_wall_clock(Trial& trial) {
  constexpr double tolerance = 0.02;
  const double share = highest_cpu_share(trial);
  MetricValues& wall = trial.metrics.front();
  wall.metric.description = "Wall-clock time, worked out from cycles";
  if (share > 1 + tolerance && std::isfinite(share)) {
    for (auto& entry : wall.cells) {
      for (double& value : entry.second.inclusive) value *= share;
    }
    trial.notes.push_back(
        {Severity::warning,
         fmt::format("PAPI 6 records cycles and no wall time, and its stated clock rate gives less "
                     "wall time than CPU time, as it does under turbo. Wall times were multiplied "
                     "by {:.3f}, and may still be short; PAPI 7 measures them.",
                     share)});
  } else if (share > 1 - tolerance) {
    trial.notes.push_back({Severity::info,
                           "PAPI 6 records cycles and no wall time, so that is worked out from its "
                           "stated clock rate, which agrees with the CPU time."});
  } else {
    trial.notes.push_back(
        {Severity::warning,
         "PAPI 6 records cycles and no wall time, so that is worked out from the processor's "
         "highest clock rate, and is too short under turbo; PAPI 7 measures it."});
  }
}

}  // namespace

Trial build_profile(const std::vector<Process>& processes) {
  Trial trial{.format = "papi-hl", .metadata = processes.at(0).file.metadata, .importer_version = 2};
  Builder builder(processes, trial);
  if (trial.metrics.empty()) throw Error("PAPI's output holds no values");
  std::size_t reads = 0;
  for (const Process& process : processes) {
    reading(process.file_name, [&] { builder.add_process(process); });
    reads += process.file.reads;
  }
  for (const MetricValues& values : trial.metrics) note_odd_values(values, trial.notes);
  if (reads > 0) {
    trial.notes.push_back(
        {Severity::info, fmt::format("Not stored: {} from PAPI_hl_read.", counted(reads, "value"))});
  }
  if (trial.call_tree == CallTree::complete) {
    derive_regions(trial);
  } else {
    trial.notes.push_back(
        {Severity::info,
         "PAPI 6 does not record how regions nest, so exclusive values and threads' totals are "
         "unknown."});
    if (processes.front().file.wall_clock_from_cycles) correct_wall_clock(trial);
  }
  describe_metrics(trial);
  return trial;
}

}  // namespace perfvault::papi
