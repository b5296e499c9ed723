// The names that are worked out from a region's full name.
#pragma once

#include "schema/model.hpp"

namespace perfvault {

/// Brings `function` and `short_name` up to today's rules, for a region that earlier rules named.
void refresh_names(Event& region);

}  // namespace perfvault
