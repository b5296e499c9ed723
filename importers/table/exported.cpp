#include "importers/table/exported.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "importers/common/derive_regions.hpp"
#include "importers/common/event_catalog.hpp"
#include "importers/common/lines.hpp"
#include "importers/hpctoolkit/names.hpp"
#include "importers/sampled/stack_profile.hpp"
#include "importers/table/columns.hpp"
#include "importers/table/numbers.hpp"
#include "importers/table/run_rows.hpp"
#include "importers/tau/names.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/rules/activity.hpp"
#include "schema/rules/thread_roles.hpp"

namespace perfvault::table {
namespace {

struct ExportColumns {
  std::size_t trial_id, trial, thread, rank, thread_number, event, metric, unit, calls, exclusive, inclusive;
};

std::optional<ExportColumns> export_columns(const Grid& grid) {
  const std::vector<std::string>& headings = grid.headings();
  bool has_all = true;
  const auto find = [&](std::string_view name) {
    const auto found = std::ranges::find(headings, heading_key(name), heading_key);
    has_all = has_all && found != headings.end();
    return static_cast<std::size_t>(found - headings.begin());
  };
  const ExportColumns columns{find("trial_id"),      find("trial"),     find("thread"),   find("rank"),
                              find("thread_number"), find("event"),     find("metric"),   find("unit"),
                              find("calls"),         find("exclusive"), find("inclusive")};
  return has_all ? std::optional(columns) : std::nullopt;
}

/// The writer puts an apostrophe before what a spreadsheet would run as a formula.
std::string_view unguarded(std::string_view text) {
  const bool is_guarded = text.starts_with('\'') && trim(text.substr(1)).find_first_of("=+-@") == 0;
  return text.substr(is_guarded ? 1 : 0);
}

/// The file does not say which clock a time is, but each producer's names do.
Clock clock_named(const std::string& name) {
  if (name == "real_time" || name == "wall_time" || name == "real_time_nsec") return Clock::wall;
  if (name == "rank_time" || name == "user_time" || name == "system_time" || name.starts_with("command:"))
    return Clock::other;
  if (const Clock clock = hpctoolkit::describe_metric(name).clock; clock != Clock::none) return clock;
  return tau::describe_metric(name).clock;
}

Metric exported_metric(std::string_view name, std::string_view unit) {
  Metric metric{.name = std::string(name), .unit = unit.empty() ? "count" : valid_utf8(unit)};
  if (unit == "s") metric.clock = clock_named(metric.name);
  metric.additive = unit != "ratio" && !name.ends_with("peak_memory") && name != "min_time" &&
                    name != "max_time" && hpctoolkit::describe_metric(name).additive;
  return metric;
}

class ExportedTrial {
 public:
  ExportedTrial(const Grid& grid, const ExportColumns& columns, const NumberReader& numbers, Trial& trial)
      : grid_(grid), columns_(columns), numbers_(numbers), trial_(trial), catalog_(trial.events) {}

  /// Returns false if the events are to be paths, but are no whole tree.
  bool read(const RunRows& rows, CallTree tree) {
    trial_.call_tree = tree;
    add_threads(rows);
    for (const std::size_t row : rows) add_row(row);
    if (tree == CallTree::complete) {
      if (!is_whole_tree()) return false;
      derive_regions(trial_);
    }
    for (MetricValues& values : trial_.metrics) {
      // These two were clocked from outside the run. Any other sum is over threads.
      if (values.metric.sums_only && (values.metric.name == "time" || values.metric.name == "wall_time"))
        values.total_max =
            sum_of(values, trial_.call_tree == CallTree::none ? EventKind::region : EventKind::path);
    }
    if (has_several_threads_in_a_rank(trial_.threads)) {
      trial_.notes.push_back(
          {Severity::warning,
           "A CSV export does not say which threads are helpers, GPU streams or task workers, so the balance "
           "may differ from the original's. An export to .db keeps all."});
    }
    if (tree == CallTree::none && has_callees_in_waits()) {
      trial_.notes.push_back(
          {Severity::warning,
           "A CSV export by region does not say which functions ran inside MPI calls and other waits, so "
           "they count as work, and the parallel efficiency can be far too high. An export with --kind path "
           "or to .db keeps that."});
    }
    return true;
  }

 private:
  using ThreadKey = std::tuple<std::int64_t, bool, std::int64_t, std::string_view>;

  /// Nothing for a sum over the threads. A rank's GPU streams come after its threads.
  std::optional<ThreadKey> thread_key(std::size_t row) const {
    const std::string_view name = unguarded(grid_.cell(row, columns_.thread));
    if (name.empty() && grid_.cell(row, columns_.rank).empty()) return std::nullopt;
    const auto whole_number = [&](std::size_t column) {
      const double value = numbers_.number(row, column);
      if (!(std::abs(value) < 1e15 && value == std::floor(value)))
        grid_.refuse(row, column, "is no whole number");
      return static_cast<std::int64_t>(value);
    };
    return ThreadKey{whole_number(columns_.rank), name.find(" GPU ") != std::string_view::npos,
                     whole_number(columns_.thread_number), name};
  }

  void add_threads(const RunRows& rows) {
    for (const std::size_t row : rows) {
      if (const auto key = thread_key(row)) threads_.try_emplace(*key);
    }
    for (auto& [key, index] : threads_) {
      const auto& [rank, is_stream, number, name] = key;
      index = static_cast<ThreadIndex>(trial_.threads.size());
      trial_.threads.push_back({.name = std::string(name),
                                .rank = rank,
                                .thread = number,
                                .kind = is_stream ? ThreadKind::gpu : ThreadKind::cpu});
    }
  }

  EventIndex region_named(std::string_view name) {
    Event region = tau::describe_timer(name, EventKind::region);
    if (name == sampled::blocked_region || name == sampled::preempted_region ||
        name == sampled::not_running_region)
      region.activity = Activity::idle;
    return catalog_.add(std::move(region));
  }

  /// "loop at solver.c:12" and "solver.c:14" are places in the function before them.
  EventIndex step_of_path(EventIndex parent, std::string_view name) {
    const std::size_t colon = name.rfind(':');
    const auto line = colon == std::string_view::npos ? std::nullopt : parse_integer(name.substr(colon + 1));
    constexpr std::string_view loop = "loop at ";
    const std::string_view file = name.substr(0, colon).substr(name.starts_with(loop) ? loop.size() : 0);
    if (parent == no_event || !line || file.find(' ') != std::string_view::npos)
      return catalog_.frame(parent, region_named(name));
    return catalog_.place(parent, name.starts_with(loop) ? PathRole::loop : PathRole::line, file, *line);
  }

  EventIndex event_of(std::size_t row) {
    const std::string_view name = unguarded(grid_.cell(row, columns_.event));
    if (name.empty()) grid_.refuse(row, columns_.event, "names no region; check that the file is whole");
    const auto [entry, is_new] = events_.try_emplace(name, no_event);
    if (!is_new) return entry->second;
    if (trial_.call_tree == CallTree::none) return entry->second = region_named(name);
    for (const std::string_view step : tau::split_chain(name))
      entry->second = step_of_path(entry->second, step);
    return entry->second;
  }

  void add_row(std::size_t row) {
    const auto key = thread_key(row);
    const ThreadIndex thread = key ? threads_.at(*key) : whole_trial;
    const std::string_view name = unguarded(grid_.cell(row, columns_.metric));
    const auto [entry, is_new] = metrics_.try_emplace(name, trial_.metrics.size());
    if (is_new) {
      trial_.metrics.push_back({exported_metric(name, grid_.cell(row, columns_.unit))});
      trial_.metrics.back().metric.sums_only = !key;
    }
    MetricValues& values = trial_.metrics[entry->second];
    if (values.metric.sums_only == key.has_value())
      grid_.refuse(row, columns_.thread, "mixes threads and sums in one metric; export the trial again");

    const EventIndex event = event_of(row);
    const std::uint64_t cell = std::uint64_t{event} << 32 | thread;
    // Two paths may have one name, such as a call and its inlined twin.
    const bool is_repeat = !seen_[entry->second].insert(cell).second;
    if (is_repeat && trial_.call_tree == CallTree::none)
      grid_.refuse(row, columns_.event,
                   "is there twice for this thread and metric; remove the repeated rows");
    values.cells[event].add(thread, numbers_.number(row, columns_.exclusive),
                            numbers_.number(row, columns_.inclusive));

    // Each metric's row repeats the calls.
    const double calls = numbers_.number(row, columns_.calls);
    if (std::isnan(calls) || (!key && !threads_.empty())) return;
    if (metric_of_calls_.try_emplace(cell, entry->second).first->second == entry->second)
      trial_.calls[event].add(thread, calls, unknown);
  }

  double sum_of(const MetricValues& values, EventKind kind) const {
    double sum = 0;
    for (const auto& [event, column] : values.cells) {
      if (trial_.events[event].kind == kind)
        sum = std::accumulate(column.exclusive.begin(), column.exclusive.end(), sum);
    }
    return sum;
  }

  /// Whether over a hundredth of some metric lies in what a wait calls, as a sampled MPI library's does.
  bool has_callees_in_waits() const {
    const std::vector<EventClass> classes = classify_events(trial_.events, {});
    return std::ranges::any_of(trial_.metrics, [&](const MetricValues& values) {
      double below = 0;
      for (const auto& [event, column] : values.cells) {
        if (classes[event].activity == Activity::working || classes[event].has(trait::own_time)) continue;
        for (std::size_t cell = 0; cell < column.size(); ++cell)
          below += column.inclusive[cell] - column.exclusive[cell];
      }
      return values.metric.additive && below > 0.01 * sum_of(values, EventKind::region);
    });
  }

  /// The regions follow from the paths only if those hold each cost once. TAU's chains do not.
  bool is_whole_tree() const {
    for (const MetricValues& values : trial_.metrics) {
      double roots = 0;
      for (const auto& [event, column] : values.cells) {
        if (trial_.events[event].parent == no_event)
          roots = std::accumulate(column.inclusive.begin(), column.inclusive.end(), roots);
      }
      if (values.metric.additive && std::abs(sum_of(values, EventKind::path) - roots) > 1e-6 * roots)
        return false;
    }
    return true;
  }

  const Grid& grid_;
  const ExportColumns& columns_;
  const NumberReader& numbers_;
  Trial& trial_;
  EventCatalog catalog_;
  std::map<ThreadKey, ThreadIndex> threads_;
  std::unordered_map<std::string_view, EventIndex> events_;
  std::unordered_map<std::string_view, std::size_t> metrics_;
  std::map<std::size_t, std::unordered_set<std::uint64_t>> seen_;   // by metric; by event and thread
  std::unordered_map<std::uint64_t, std::size_t> metric_of_calls_;  // by event and thread
};

/// The file does not say which --kind it was written with, and a region's own name may hold " => ".
Trial exported_trial(const Grid& grid, const ExportColumns& columns, const NumberReader& numbers,
                     const RunRows& rows) {
  const auto chains = std::ranges::count_if(rows, [&](std::size_t row) {
    return grid.cell(row, columns.event).find(chain_separator) != std::string_view::npos;
  });
  Trial paths, regions;
  if (chains > 0 && ExportedTrial(grid, columns, numbers, paths).read(rows, CallTree::complete)) return paths;
  if (2 * chains > std::ssize(rows)) {
    throw Error(
        fmt::format("the call paths of {} do not form a whole tree, so its regions do not follow from them; "
                    "export it without --kind, or to .db",
                    excerpt(grid.cell(rows.front(), columns.trial))));
  }
  ExportedTrial(grid, columns, numbers, regions).read(rows, CallTree::none);
  return regions;
}

}  // namespace

std::optional<NamedRuns> read_export(const Grid& grid, const TableOptions& options) {
  const std::optional<ExportColumns> found = export_columns(grid);
  if (!found) return std::nullopt;
  const ExportColumns& columns = *found;
  const NumberReader numbers(grid, std::array{columns.calls, columns.exclusive, columns.inclusive},
                             options.decimal_mark);
  const std::vector<RunRows> trials = group_rows(grid, grid.rows(), {columns.trial_id, columns.trial});
  check_run_count(trials.size());
  NamedRuns result{
      .notes = {"a CSV export holds values only; one to .db keeps dates, tags, metadata and traces too"}};
  for (const RunRows& rows : trials) {
    NamedRun run{.trial = exported_trial(grid, columns, numbers, rows),
                 .name = std::string(unguarded(grid.cell(rows.front(), columns.trial))),
                 .number = result.runs.size() + 1};
    run.trial.format = "csv-export";
    result.runs.push_back(std::move(run));
  }
  return result;
}

}  // namespace perfvault::table
