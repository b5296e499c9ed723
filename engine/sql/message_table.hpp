#pragma once

#include "engine/sql/virtual_table.hpp"

namespace perfvault {

/// `message`: a row for each point-to-point message of a trace.
VirtualTable message_table();

}  // namespace perfvault
