#pragma once

#include "engine/sql/virtual_table.hpp"

namespace perfvault {

/// trace and gauge.
std::vector<VirtualTable> trace_tables();

}  // namespace perfvault
