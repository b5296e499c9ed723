// The descriptions as tables, for a front end that is not written in C++.
#pragma once

#include "engine/table.hpp"

namespace perfvault {

/// A row for each view of each analysis.
Table views_table();
/// A row for each parameter of each analysis.
Table parameters_table();

}  // namespace perfvault
