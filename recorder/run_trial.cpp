#include "recorder/run_trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "importers/papi/library.hpp"
#include "importers/papi/process_file.hpp"
#include "importers/sampled/rank_trial.hpp"

namespace perfvault::recorder {
namespace {

using sampled::command_region;

struct Figure {
  Metric metric;
  double value = 0;
};

Figure seconds(std::string name, double nanoseconds, Clock clock, std::string description) {
  return {{.name = std::move(name),
           .unit = "s",
           .stored_per_unit = 1e9,
           .clock = clock,
           .description = std::move(description)},
          nanoseconds};
}

Figure count(std::string name, long value, std::string description) {
  return {{.name = std::move(name), .description = std::move(description)}, static_cast<double>(value)};
}

std::vector<Figure> system_figures(const Ending& ending) {
  const rusage& usage = ending.usage;
  const double user = nanoseconds(usage.ru_utime);
  const double system = nanoseconds(usage.ru_stime);
  return {
      seconds("wall_time", ending.wall_ns, Clock::wall, "Wall-clock time of the command"),
      seconds("cpu_time", user + system, Clock::cpu, "CPU time of the command and its children"),
      seconds("user_time", user, Clock::other, "CPU time outside the kernel"),
      seconds("system_time", system, Clock::other, "CPU time in the kernel"),
      {{.name = "peak_memory",
        .unit = "B",
        .additive = false,
        .description = "Largest resident memory of any one of the command's processes"},
       static_cast<double>(usage.ru_maxrss) * 1024},
      count("page_faults", usage.ru_minflt + usage.ru_majflt, "Page faults of the command and its children"),
      count("major_page_faults", usage.ru_majflt, "Page faults that had to read from a disk"),
      count("context_switches", usage.ru_nvcsw + usage.ru_nivcsw, "Context switches, voluntary or not"),
  };
}

std::vector<Figure> figures_of(const Ending& ending, const std::vector<Count>& counts) {
  std::vector<Figure> figures = system_figures(ending);
  for (const Count& counted : counts) {
    if (counted.value)
      figures.push_back({papi::counter_metric(counted.name), static_cast<double>(*counted.value)});
  }
  return figures;
}

void add_figure(Trial& trial, const std::vector<EventIndex>& events, Figure figure, bool on_first_thread) {
  figure.metric.sums_only = !on_first_thread;
  MetricValues values{.metric = std::move(figure.metric)};
  if (values.metric.clock == Clock::wall) values.total_max = figure.value;
  for (const EventIndex event : events)
    values.cells[event].add(on_first_thread ? 0 : whole_trial, figure.value, figure.value);
  trial.metrics.push_back(std::move(values));
}

/// Adds a region and, where the trial has a call tree, its outermost path.
std::vector<EventIndex> add_root(Trial& trial, std::string_view name) {
  const auto is_it = [&](const Event& event) {
    return event.kind == EventKind::region && event.name == name;
  };
  std::string text(name);
  if (std::ranges::any_of(trial.events, is_it)) text += " (perfvault)";
  std::vector<EventIndex> events{static_cast<EventIndex>(trial.events.size())};
  trial.events.push_back({.name = text, .function = text, .short_name = text});
  if (trial.call_tree == CallTree::complete) {
    events.push_back(events.front() + 1);
    trial.events.push_back({.kind = EventKind::path, .region = events.front()});
  }
  return events;
}

/// Brings each process's first thread up to the command's wall time, so that a trial's run time is the same
/// however much of the program has regions. It is the program's unmarked work, on any number of ranks.
void add_time_outside_regions(Trial& trial, double wall_ns) {
  Cells& cells = trial.metrics.front().cells;
  std::vector<double> covered(trial.threads.size());
  for (const auto& [event, column] : cells) {
    if (trial.events[event].kind != EventKind::region) continue;
    for (std::size_t cell = 0; cell < column.size(); ++cell)
      covered[column.threads[cell]] += column.exclusive[cell];
  }
  Column outside;
  for (ThreadIndex thread = 0; thread < trial.threads.size(); ++thread) {
    const double rest = wall_ns - covered[thread];
    if (trial.threads[thread].thread == 0 && rest > 0) outside.add(thread, rest, rest);
  }
  if (outside.size() == 0) return;
  for (const EventIndex event : add_root(trial, outside_region)) cells[event] = outside;

  const double share = std::accumulate(outside.exclusive.begin(), outside.exclusive.end(), 0.0) /
                       (wall_ns * static_cast<double>(outside.size()));
  if (trial.threads.front().rank == trial.threads.back().rank || share < 0.05) return;
  trial.notes.push_back(
      {Severity::warning,
       fmt::format(
           "{:.0f}% of the ranks' time is outside the program's regions. It counts as work, though it "
           "may hold waits, so the run can look better balanced than it is.",
           100 * share)});
}

}  // namespace

Trial command_trial(const Ending& ending, const std::vector<Count>& counts, bool is_one_thread) {
  Trial trial{.format = "record", .started_us = ending.started_us};
  const std::vector<EventIndex> command = add_root(trial, command_region);
  if (is_one_thread) {
    trial.threads.push_back({.name = "rank 0"});
    trial.calls[command.front()].add(0, 1, 0);
  }
  for (Figure& figure : figures_of(ending, counts))
    add_figure(trial, command, std::move(figure), is_one_thread);
  return trial;
}

void add_command_to_regions(Trial& trial, const Ending& ending, const std::vector<Count>& counts) {
  trial.format = "record";
  trial.started_us = ending.started_us;
  if (trial.call_tree == CallTree::complete && trial.metrics.front().metric.name == papi::wall_clock_event)
    add_time_outside_regions(trial, ending.wall_ns);
  const std::vector<EventIndex> command = add_root(trial, command_region);
  for (Figure& figure : figures_of(ending, counts)) {
    if (has_metric(trial, figure.metric.name)) {
      figure.metric.description = figure.metric.name + " of the whole command";
      figure.metric.name = "command:" + figure.metric.name;
    }
    add_figure(trial, command, std::move(figure), false);
  }
}

void add_command_to_ranks(Trial& trial, const Ending& ending) {
  trial.started_us = ending.started_us;
  std::vector<EventIndex> command;
  for (EventIndex event = 0; event < trial.events.size(); ++event) {
    if (named(trial.events, event).name == command_region) command.push_back(event);
  }
  Figure wall_time = system_figures(ending).front();
  if (!has_metric(trial, wall_time.metric.name)) add_figure(trial, command, std::move(wall_time), false);
}

bool has_metric(const Trial& trial, std::string_view name) {
  return std::ranges::any_of(trial.metrics,
                             [&](const MetricValues& values) { return values.metric.name == name; });
}

}  // namespace perfvault::recorder
