// What each column of a table of timers means.
#pragma once

#include "importers/importer.hpp"
#include "importers/table/grid.hpp"

namespace perfvault::table {

/// A heading's words in lower case, joined, less a unit of time: "walltime" from "Wall time (ms)".
std::string heading_key(std::string_view heading);
/// "Solve" from "Solve (ms)" or "Solve_ms".
std::string_view without_unit(std::string_view heading);
/// Whether a column under this heading is taken for the time, unless the user names another.
bool names_the_time(std::string_view heading);

struct ValueColumn {
  std::size_t column = 0;
  std::optional<double> seconds_per_unit;  // nothing if it holds no time
};

struct Columns {
  std::vector<ValueColumn> times;
  std::vector<ValueColumn> metrics;
  std::optional<ValueColumn> inclusive;
  std::optional<std::size_t> rank, thread, region, calls, date, host, unit;
  std::vector<std::size_t> tags;
  std::vector<std::size_t> runs;    // those of the tags that the user said tell the runs apart
  std::optional<std::size_t> name;  // a tag whose heading suggests so
  bool adds_rows_up = false;
  std::string note;  // how they were understood

  /// Otherwise each row is a run.
  bool has_several_rows_a_run() const { return rank || thread || region || adds_rows_up; }
  std::vector<std::size_t> of_measurements() const;
};

/// By the options, and otherwise by the headings. Throws Error, listing the columns, if the time is in doubt.
Columns understand_columns(const Grid& grid, const ImportOptions& options);

/// "'compiler', 'size'"
std::string quoted_headings(const Grid& grid, std::span<const std::size_t> columns);

}  // namespace perfvault::table
