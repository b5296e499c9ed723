#include "importers/table/run_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::table {
namespace {

/// A spreadsheet's last rows may sum up those above. Among regions, "total" is a timer like any other.
bool sums_others_up(const Grid& grid, const Columns& columns, std::size_t row) {
  std::size_t first = 0;
  while (first + 1 < grid.headings().size() && grid.cell(row, first).empty()) ++first;
  const std::initializer_list<std::string_view> words{"total",   "totals", "grandtotal", "sum",
                                                      "average", "mean",   "median"};
  if (first == columns.region || std::ranges::count(words, heading_key(grid.cell(row, first))) == 0)
    return false;
  // A benchmark that is called "sum" has its other settings.
  const auto is_set = [&](std::size_t tag) {
    return tag != first && !grid.cell(row, tag).empty() && !parse_real(grid.cell(row, tag));
  };
  if (std::ranges::any_of(columns.tags, is_set)) return false;
  return std::ranges::count(words, heading_key(grid.cell(0, first))) == 0;
}

/// Whole runs share a first rank, a first thread and some region. Pieces of one run do not.
bool are_whole(const Grid& grid, const Columns& columns, const std::vector<RunRows>& runs) {
  for (const std::optional<std::size_t>& column : {columns.rank, columns.thread, columns.region}) {
    if (!column) continue;
    std::unordered_map<std::string_view, std::size_t> runs_with;
    bool is_in_all = false;
    for (std::size_t run = 0; run < runs.size(); ++run) {
      for (const std::size_t row : runs[run]) {
        std::size_t& count = runs_with[grid.cell(row, *column)];
        if (count == run) ++count;
        is_in_all = is_in_all || count == runs.size();
      }
    }
    if (!is_in_all) return false;
  }
  return true;
}

std::vector<RunRows> group_by_tags(const Grid& grid, const Columns& columns, std::size_t rows) {
  std::vector<std::size_t> keys = columns.tags;
  if (columns.date) keys.push_back(*columns.date);
  std::vector<RunRows> runs = group_rows(grid, rows, keys);
  if (are_whole(grid, columns, runs)) return runs;
  if (columns.name && heading_key(grid.headings()[*columns.name]) != "name")
    return group_rows(grid, rows, {*columns.name});

  std::erase_if(keys, [&](std::size_t column) {
    return std::ranges::all_of(
        runs, [&](const RunRows& run) { return grid.cell(run[0], column) == grid.cell(0, column); });
  });
  throw Error(
      fmt::format("the rows that agree in {} have no rank or region in common with the others, so they may "
                  "be pieces of a run; "
                  "name what tells runs apart with --run-column, and what was measured with --metric-column",
                  quoted_headings(grid, keys)));
}

}  // namespace

std::vector<RunRows> group_rows(const Grid& grid, std::size_t rows, const std::vector<std::size_t>& keys) {
  std::vector<RunRows> runs;
  std::unordered_map<std::string, std::size_t> positions;
  std::string key;
  for (std::size_t row = 0; row < rows; ++row) {
    key.clear();
    for (const std::size_t column : keys) (key += grid.cell(row, column)) += '\0';
    const auto [position, is_new] = positions.try_emplace(key, runs.size());
    if (is_new) runs.emplace_back();
    runs[position->second].push_back(row);
  }
  return runs;
}

void check_run_count(std::size_t runs) {
  constexpr std::size_t most = 100'000;
  if (runs > most) {
    throw Error(
        fmt::format("it holds more than {} runs; split it, or name a column of steps with --sum-over", most));
  }
}

TableRuns rows_by_run(const Grid& grid, const Columns& columns) {
  TableRuns found;
  std::size_t rows = grid.rows();
  while (rows > 1 && sums_others_up(grid, columns, rows - 1)) --rows;
  if (rows < grid.rows())
    found.notes.push_back(
        fmt::format("left out the rows from {} on, which sum up those above", grid.place(rows)));

  if (!columns.has_several_rows_a_run()) {
    check_run_count(rows);
    for (std::size_t row = 0; row < rows; ++row) found.runs.push_back({row});
  } else if (columns.runs.empty()) {
    found.runs = group_by_tags(grid, columns, rows);
  } else {
    for (std::size_t row = 0; row < rows; ++row) {
      if (std::ranges::all_of(columns.runs,
                              [&](std::size_t column) { return grid.cell(row, column).empty(); }))
        grid.refuse(row, columns.runs.front(), "names no run; fill it in each row");
    }
    found.runs = group_rows(grid, rows, columns.runs);
  }
  check_run_count(found.runs.size());
  return found;
}

}  // namespace perfvault::table
