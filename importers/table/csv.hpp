#pragma once

#include <functional>

#include "importers/table/grid.hpp"

namespace perfvault::table {

/// Whether a cell is the heading of a column that the table must have.
using HeadingTest = std::function<bool(std::string_view cell)>;

/// Whether the start of a file has a row of headings with rows of numbers below it.
bool looks_like_csv(std::string_view prefix);

/// Finds the separator and the row of headings, below any title. Throws Error.
Grid read_csv(std::string_view text, const HeadingTest& is_wanted);

}  // namespace perfvault::table
