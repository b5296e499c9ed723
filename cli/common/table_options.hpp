#pragma once

#include "cli/common/command.hpp"
#include "importers/table/options.hpp"

namespace perfvault {

/// The options of `import` that say what a table's columns mean.
Options table_options();
TableOptions table_options_of(const Arguments& arguments);

}  // namespace perfvault
