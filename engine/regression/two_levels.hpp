// Finds runs that keep jumping between two levels, as when some land on a slow node.
#pragma once

#include <optional>

#include "engine/regression/signal.hpp"

namespace perfvault {

struct TwoLevels {
  double gap = 0;            // the higher level above the lower, as a fraction
  std::vector<bool> higher;  // for each run
};

/// Within the stretches between the series' changes, which move both levels.
std::optional<TwoLevels> find_two_levels(const Signal& signal, const std::vector<Stretch>& levels);

}  // namespace perfvault
