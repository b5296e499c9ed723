#pragma once

#include "engine/sql/virtual_table.hpp"

namespace perfvault {

/// The table-valued functions imbalance, scaling, compare, history and changes, with their commands' keys.
std::vector<VirtualTable> analysis_tables();

}  // namespace perfvault
