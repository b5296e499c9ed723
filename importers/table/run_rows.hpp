#pragma once

#include "importers/table/columns.hpp"

namespace perfvault::table {

using RunRows = std::vector<std::size_t>;

struct TableRuns {
  std::vector<RunRows> runs;  // in the order of their first rows
  std::vector<std::string> notes;
};

/// Which rows are one run: each by itself, those that agree in the run's columns, or else those that agree in
/// all tags. Throws Error where the last would take a run apart.
TableRuns rows_by_run(const Grid& grid, const Columns& columns);

/// The first `rows` rows, in groups that agree in the columns `keys`.
std::vector<RunRows> group_rows(const Grid& grid, std::size_t rows, const std::vector<std::size_t>& keys);

/// Throws Error for more runs than one transaction should hold.
void check_run_count(std::size_t runs);

}  // namespace perfvault::table
