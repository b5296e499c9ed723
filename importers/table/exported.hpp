// The CSV file that `perfvault export` writes: a row for each trial, thread, event and metric.
#pragma once

#include "importers/importer.hpp"
#include "importers/table/grid.hpp"

namespace perfvault::table {

/// Nothing if the table has other columns. Throws Error.
std::optional<NamedRuns> read_export(const Grid& grid, const TableOptions& options);

}  // namespace perfvault::table
