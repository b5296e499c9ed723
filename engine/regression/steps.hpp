// Finds where one signal steps from a level to another. Nothing here is random.
#pragma once

#include "engine/regression/signal.hpp"

namespace perfvault {

struct StepRule {
  double significance = 0;      // the largest p-value, after its correction for the length of the series
  double least_change = 0;      // as a fraction of the lower level
  double least_difference = 0;  // in the metric's unit
  bool in_drift = false;        // the runs are known to drift, so their correlation is no noise
};

/// For each step between these levels, in plain or in correlated noise, whichever is higher. Multiplied by
/// the number of places where the step might have been (Bonferroni), and at most 1.
std::vector<double> corrected_p_values(const Signal& signal, const std::vector<Stretch>& levels);

/// Whether the two levels are as far apart as the rule asks.
bool is_large_enough(const Level& before, const Level& after, const StepRule& rule);

/// The first run after each step within `runs`, rising. Each level has `shortest_level` runs or more.
std::vector<std::size_t> find_steps(const Signal& signal, Stretch runs, const StepRule& rule);

}  // namespace perfvault
