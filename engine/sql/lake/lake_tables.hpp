// What python/perfvault/lake asks of the extension. These functions are internal, as their names say.
#pragma once

#include "engine/sql/virtual_table.hpp"

namespace perfvault {

/// `stored_lake_columns('ID=KEY ID=KEY ...')`: the lake's tables for those trials, in chunks of bounded size.
/// A row is one whole column of a chunk, so that Python never touches a single value.
VirtualTable lake_columns_table();

/// `stored_series_changes(...)`: the detector of `changes`, for a series that is given as arrays.
VirtualTable series_changes_table();

/// `stored_date_span(text)`: the first and the last second of a date, in any spelling that the program takes.
VirtualTable date_span_table();

}  // namespace perfvault
