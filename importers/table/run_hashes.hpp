#pragma once

#include "importers/importer.hpp"

namespace perfvault::table {

/// Gives each run a hash of its own tags, date and values, and not of the file, so that a table that has
/// grown adds only its new runs. Equal runs differ by their turn.
void hash_runs(std::vector<NamedRun>& runs);

}  // namespace perfvault::table
