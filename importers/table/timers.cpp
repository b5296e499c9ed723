#include "importers/table/timers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>
#include <utility>

#include "importers/common/event_catalog.hpp"
#include "importers/common/lines.hpp"
#include "importers/common/rank_names.hpp"
#include "importers/table/nesting.hpp"
#include "importers/table/numbers.hpp"
#include "importers/table/run_rows.hpp"
#include "schema/base/dates.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::table {
namespace {

/// Stands for the whole run in a table without regions.
constexpr std::string_view run_region = "<run>";

/// What the rows say of one region on one thread.
struct Timer {
  std::size_t row = 0;
  std::vector<double> values;  // the time, and then the other metrics
  double inclusive = unknown;
  double calls = unknown;
};

using ThreadId = std::pair<std::int64_t, std::int64_t>;  // rank and thread
using ThreadTimers = std::map<std::size_t, Timer>;       // by region

void add_known(double& sum, double value) {
  if (!std::isnan(value)) sum = std::isnan(sum) ? value : sum + value;
}

class TimerTable {
 public:
  TimerTable(const Grid& grid, const ImportOptions& options)
      : grid_(grid),
        options_(options.table),
        columns_(understand_columns(grid, options)),
        numbers_(grid, columns_.of_measurements(), options.table.decimal_mark),
        found_(rows_by_run(grid, columns_)) {}

  NamedRuns read() {
    find_regions();
    NamedRuns result{.notes = {columns_.note}};
    std::vector<std::size_t> without_time;
    const bool has_names = find_naming_columns();
    for (std::size_t position = 0; position < found_.runs.size(); ++position) {
      const RunRows& rows = found_.runs[position];
      NamedRun run{.trial = trial_of(rows), .name = has_names ? name_of(rows) : "", .number = position + 1};
      if (run.trial.metrics.front().cells.empty()) {
        without_time.push_back(rows.front());
        continue;
      }
      add_tags(run, rows);
      result.runs.push_back(std::move(run));
    }
    if (result.runs.empty())
      throw Error(fmt::format("no row has a time under {}", excerpt(heading(columns_.times.front().column))));
    add_notes(result.notes, without_time);
    return result;
  }

 private:
  const std::string& heading(std::size_t column) const { return grid_.headings()[column]; }
  bool has_threads() const { return columns_.rank || columns_.thread; }
  bool has_region_columns() const { return columns_.times.size() > 1; }

  std::size_t add_region(std::string_view name) {
    const auto [entry, is_new] = region_positions_.try_emplace(name, regions_.size());
    if (is_new) regions_.emplace_back(name);
    return entry->second;
  }

  void find_regions() {
    if (has_region_columns()) {
      std::set<std::string_view> names;
      for (const ValueColumn& time : columns_.times) names.insert(without_unit(heading(time.column)));
      for (const ValueColumn& time : columns_.times)
        add_region(names.size() == columns_.times.size() ? without_unit(heading(time.column))
                                                         : heading(time.column));
    }
    for (const RunRows& rows : found_.runs) {
      for (const std::size_t row : rows) {
        first_thread_ = {std::min(first_thread_.first, thread_of(row).first),
                         std::min(first_thread_.second, thread_of(row).second)};
        if (!columns_.region) continue;
        const std::string_view name = grid_.cell(row, *columns_.region);
        if (name.empty()) grid_.refuse(row, *columns_.region, "names no region; fill it in each row");
        add_region(name);
      }
    }
    if (!columns_.inclusive) nesting_ = find_nesting(regions_, options_, has_region_columns());
    whole_run_ = nesting_.total ? *nesting_.total : add_region(run_region);
    nesting_.outer.resize(regions_.size(), Nesting::outermost);
  }

  ThreadId thread_of(std::size_t row) const {
    return {columns_.rank ? numbers_.index(row, *columns_.rank) : 0,
            columns_.thread ? numbers_.index(row, *columns_.thread) : 0};
  }

  double time_in(std::size_t row, const ValueColumn& time) const {
    std::optional<double> unit = time.seconds_per_unit;
    if (columns_.unit && !(unit && grid_.cell(row, *columns_.unit).empty())) {
      const std::optional<double> stated = seconds_in_unit(grid_.cell(row, *columns_.unit));
      if (!stated) grid_.refuse(row, *columns_.unit, "is no unit of time; name the column with --tag-column");
      if (unit && unit != stated)
        grid_.refuse(row, *columns_.unit,
                     "is another unit than the heading's or --time-unit; correct one of them");
      unit = stated;
    }
    return numbers_.seconds(row, time.column, unit.value_or(1));
  }

  [[noreturn]] void refuse_repeat(std::size_t row, std::size_t earlier) const {
    std::vector<std::size_t> differing;
    for (const std::size_t tag : columns_.tags) {
      if (grid_.cell(row, tag) != grid_.cell(earlier, tag)) differing.push_back(tag);
    }
    throw Error(fmt::format(
        "{}: it has the run, rank and region of {}; {}", grid_.place(row), grid_.place(earlier),
        differing.empty()
            ? "add a column that tells runs apart, such as a repeat's number"
            : fmt::format("they differ in {}: add that to --run-column, or add such rows up with --sum-over",
                          quoted_headings(grid_, differing))));
  }

  /// Returns the number of times that the row lacks.
  std::size_t add_row(ThreadTimers& timers, std::size_t row) const {
    const auto timer_of = [&](std::size_t region) -> Timer& {
      const auto [entry, is_new] = timers.try_emplace(region);
      if (is_new) entry->second = {row, std::vector(1 + columns_.metrics.size(), unknown)};
      if (entry->second.row != row && !columns_.adds_rows_up) refuse_repeat(row, entry->second.row);
      return entry->second;
    };
    const std::size_t region =
        columns_.region ? region_positions_.at(grid_.cell(row, *columns_.region)) : whole_run_;
    std::size_t missing = 0;
    for (std::size_t at = 0; at < columns_.times.size(); ++at) {
      const double time = time_in(row, columns_.times[at]);
      add_known(timer_of(has_region_columns() ? at : region).values.front(), time);
      if (std::isnan(time)) ++missing;
    }
    Timer& timer = timer_of(region);
    for (std::size_t at = 0; at < columns_.metrics.size(); ++at) {
      const auto& [column, unit] = columns_.metrics[at];
      add_known(timer.values[at + 1],
                unit ? numbers_.seconds(row, column, *unit) : numbers_.number(row, column));
    }
    if (columns_.inclusive) add_known(timer.inclusive, time_in(row, *columns_.inclusive));
    if (columns_.calls) add_known(timer.calls, numbers_.number(row, *columns_.calls));
    return missing;
  }

  /// By region: the sum of the timers that lie next within it.
  std::map<std::size_t, double> inner_sums(const ThreadTimers& timers, std::size_t metric) const {
    const auto has_value = [&](std::size_t region) {
      const auto timer = timers.find(region);
      return timer != timers.end() && !std::isnan(timer->second.values[metric]);
    };
    std::map<std::size_t, double> sums;
    for (const auto& [region, timer] : timers) {
      std::size_t outer = nesting_.outer[region];
      while (outer != Nesting::outermost && !has_value(outer)) outer = nesting_.outer[outer];
      if (outer != Nesting::outermost && !std::isnan(timer.values[metric]))
        sums[outer] += timer.values[metric];
    }
    return sums;
  }

  void add_thread_values(Trial& trial, EventCatalog& catalog, ThreadIndex thread,
                         const ThreadTimers& timers) const {
    // Timers are started one after the other, and printed rounded.
    constexpr double slack = 1.02;
    for (std::size_t metric = 0; metric < trial.metrics.size(); ++metric) {
      std::map<std::size_t, double> inner = inner_sums(timers, metric);
      for (const auto& [region, timer] : timers) {
        const double value = timer.values[metric];
        if (std::isnan(value)) continue;
        const double within = inner.contains(region) ? inner[region] : 0;
        const bool holds_them = within == 0 || within <= slack * value;
        if (!holds_them && metric == 0) {
          throw Error(
              fmt::format("{}: {} took {:g} s, but the regions within it add up to {:g} s; say which of "
                          "those lie within others, with --inside INNER=OUTER",
                          grid_.place(timer.row), excerpt(regions_[region]), value, within));
        }
        const double exclusive = holds_them && within != 0 ? std::max(value - within, 0.0) : value;
        const double inclusive = metric == 0 && columns_.inclusive ? timer.inclusive
                                 : holds_them                      ? value
                                                                   : value + within;
        const EventIndex event = catalog.region(regions_[region]);
        trial.metrics[metric].cells[event].add(thread, exclusive, inclusive);
        if (metric == 0 && !std::isnan(timer.calls)) trial.calls[event].add(thread, timer.calls, unknown);
      }
    }
  }

  void add_metrics(Trial& trial) const {
    trial.metrics.push_back(
        {{.name = "time", .unit = "s", .clock = Clock::wall, .description = "Time from a table"}});
    for (const auto& [column, unit] : columns_.metrics) {
      const bool is_size =
          heading_key(heading(column)).starts_with("bytes") && heading(column).find('/') == std::string::npos;
      trial.metrics.push_back({{.name = heading(column),
                                .unit = unit      ? "s"
                                        : is_size ? "B"
                                                  : "count",
                                .clock = unit ? Clock::other : Clock::none}});
    }
    for (MetricValues& values : trial.metrics) values.metric.sums_only = !has_threads();
  }

  ThreadIndex add_thread(Trial& trial, ThreadId id, std::size_t row) const {
    if (!has_threads()) return whole_trial;
    // Fortran and Julia count from 1, but the main thread is 0.
    trial.threads.push_back({.name = columns_.thread ? fmt::format("rank {} thread {}", id.first, id.second)
                                                     : fmt::format("rank {}", id.first),
                             .rank = id.first,
                             .thread = id.second - first_thread_.second,
                             .host = columns_.host ? std::string(grid_.cell(row, *columns_.host)) : ""});
    return static_cast<ThreadIndex>(trial.threads.size() - 1);
  }

  Trial trial_of(const RunRows& rows) const {
    std::map<ThreadId, ThreadTimers> threads;
    std::size_t missing = 0, first_missing = 0;
    for (const std::size_t row : rows) {
      if (missing == 0) first_missing = row;
      missing += add_row(threads[thread_of(row)], row);
    }
    Trial trial{.format = "table", .started_us = date_of(rows)};
    add_metrics(trial);
    EventCatalog catalog(trial.events);
    std::vector<std::int64_t> ranks;
    for (const auto& [id, timers] : threads) {
      add_thread_values(trial, catalog, add_thread(trial, id, timers.begin()->second.row), timers);
      ranks.push_back(id.first);
    }
    std::erase_if(trial.metrics, [](const MetricValues& values) {
      return values.cells.empty() && values.metric.clock != Clock::wall;
    });
    if (!has_threads()) set_run_times(trial);
    note_missing_ranks(trial, ranks, first_thread_.first);
    if (missing > 0) {
      trial.notes.push_back(
          {Severity::warning,
           fmt::format("The table lacks {} of this run, the first in {}, so its totals may be too low.",
                       counted(missing, "time"), grid_.place(first_missing))});
    }
    return trial;
  }

  /// Without ranks, a time is the run's own, and no sum over threads.
  static void set_run_times(Trial& trial) {
    for (MetricValues& values : trial.metrics) {
      if (values.metric.unit != "s") continue;
      values.total_max = 0;
      for (const auto& entry : values.cells) values.total_max += entry.second.exclusive.front();
    }
  }

  std::optional<std::int64_t> date_of(const RunRows& rows) const {
    if (!columns_.date) return std::nullopt;
    std::optional<std::int64_t> earliest;
    std::string_view previous;
    for (const std::size_t row : rows) {
      const std::string_view text = grid_.cell(row, *columns_.date);
      if (text.empty() || text == std::exchange(previous, text)) continue;
      const std::int64_t date_us = date_in(text, row);
      earliest = std::min(earliest.value_or(date_us), date_us);
    }
    return earliest;
  }

  std::int64_t date_in(std::string_view text, std::size_t row) const try {
    // Seconds or milliseconds since 1970, from 2001 on.
    const double number = number_in(text);
    if (number >= 1e9 && number < 2e9) return std::llround(number * 1e6);
    if (number >= 1e12 && number < 2e12) return std::llround(number * 1e3);
    // Spreadsheets count days from 1900 or from 1904, and the number does not say which.
    if (number >= 3e4 && number < 1e5) {
      throw UsageError(fmt::format(
          "'{}' looks like a spreadsheet's count of days; give the column a date format and save it again",
          text));
    }
    return parse_date(text).first_us;
  } catch (const UsageError& error) {
    throw Error(
        fmt::format("{}: {:.300}, or name the column with --tag-column", grid_.place(row), error.what()));
  }

  void add_tags(NamedRun& run, const RunRows& rows) {
    for (const std::size_t column : columns_.tags) {
      const std::string_view text = grid_.cell(rows.front(), column);
      if (!std::ranges::all_of(rows, [&](std::size_t row) { return grid_.cell(row, column) == text; })) {
        varying_tags_.insert(column);
      } else if (!text.empty()) {
        run.tags[valid_utf8(heading(column))] = numbers_.tag(rows.front(), column);
      }
    }
  }

  /// A column that only numbers the repeats of each setting gives no names.
  bool find_naming_columns() {
    naming_columns_ = columns_.runs;
    if (!naming_columns_.empty() || !columns_.name) return !naming_columns_.empty();
    naming_columns_ = {*columns_.name};
    std::set<std::string> names;
    return std::ranges::all_of(found_.runs,
                               [&](const RunRows& rows) { return names.insert(name_of(rows)).second; });
  }

  std::string name_of(const RunRows& rows) const {
    std::vector<std::string> parts;
    for (const std::size_t column : naming_columns_) parts.push_back(numbers_.tag(rows.front(), column));
    return join(parts, "-");
  }

  void add_notes(std::vector<std::string>& notes, const std::vector<std::size_t>& without_time) const {
    if (!nesting_.note.empty()) notes.push_back(nesting_.note);
    notes.insert(notes.end(), found_.notes.begin(), found_.notes.end());
    if (!without_time.empty()) {
      notes.push_back(fmt::format("left out {} without a time, the first in {}",
                                  counted(without_time.size(), "run"), grid_.place(without_time.front())));
    }
    std::map<std::string, std::string_view> spellings;
    for (const std::string& region : regions_) {
      const auto [first, is_new] = spellings.try_emplace(lower_case(region), region);
      if (is_new) continue;
      notes.push_back(fmt::format("kept {} and {} apart, which differ in letter case only",
                                  excerpt(first->second), excerpt(region)));
      break;
    }
    if (varying_tags_.empty()) return;
    notes.push_back(
        fmt::format("left out {} where a run has several values of it; --metric-column keeps a measurement",
                    quoted_headings(grid_, std::vector(varying_tags_.begin(), varying_tags_.end()))));
  }

  const Grid& grid_;
  const TableOptions& options_;
  Columns columns_;
  NumberReader numbers_;
  TableRuns found_;
  std::vector<std::string> regions_;
  std::unordered_map<std::string_view, std::size_t> region_positions_;
  std::size_t whole_run_ = 0;  // the region that holds a row's figures where no column names one
  Nesting nesting_;
  ThreadId first_thread_{1, 1};  // whether ranks and threads count from 0 or from 1
  std::vector<std::size_t> naming_columns_;
  std::set<std::size_t> varying_tags_;
};

}  // namespace

NamedRuns read_timers(const Grid& grid, const ImportOptions& options) {
  return TimerTable(grid, options).read();
}

}  // namespace perfvault::table
