#pragma once

#include "engine/sql/virtual_table.hpp"

namespace perfvault {

/// measurement, path_measurement, overlay_measurement, counter and trial_event.
std::vector<VirtualTable> profile_tables();

}  // namespace perfvault
