// Arithmetic on columns, for the profiles that a focus derives.
#pragma once

#include "schema/trial.hpp"

namespace perfvault {

/// Which of a cell's two values are taken.
struct CellParts {
  bool exclusive = true;
  bool inclusive = true;
};

/// Adds `more` to `sum`, thread by thread. Both are in thread order.
void add_column(Column& sum, const Column& more, CellParts parts = {});

/// Gives every path, and all above it, the inclusive values that the exclusive ones imply.
void add_up_paths(const std::vector<Event>& events, Cells& cells);

}  // namespace perfvault
