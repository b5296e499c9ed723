#pragma once

#include "importers/importer.hpp"
#include "importers/table/grid.hpp"

namespace perfvault::table {

/// The runs in a table of the user's own timers. Throws Error.
NamedRuns read_timers(const Grid& grid, const ImportOptions& options);

}  // namespace perfvault::table
