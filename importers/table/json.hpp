#pragma once

#include "importers/table/grid.hpp"

namespace perfvault::table {

/// Whether the text starts as an object does, or a list of them.
bool looks_like_json(std::string_view prefix);

/// A row for each object: of a list, of the lines, or of the one list in an outer object, whose other members
/// go into every row. An object within a row gives columns such as "params.size". Throws Error.
Grid read_json(std::string_view text);

}  // namespace perfvault::table
