#pragma once

#include "importers/importer.hpp"

namespace perfvault {

/// A table of the user's own timers, as CSV or JSON, and the CSV that `export` writes.
extern const Importer table_importer;

}  // namespace perfvault
