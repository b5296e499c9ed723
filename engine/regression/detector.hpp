// Finds the changes in a series of runs, and their causes. It sees numbers only, and no store.
#pragma once

#include <functional>

#include "engine/regression/signal.hpp"
#include "schema/model.hpp"

namespace perfvault {

/// One region in one run, on the scale of the run's total.
struct RegionValue {
  std::size_t region = 0;  // any number that stands for the same region in every run
  double value = 0;
  double peak = unknown;    // on the thread that has the most of it
  double weight = unknown;  // for a metric that does not add up: the region's share of the run
};

/// Whole profiles are slow to read, so the detector asks for them only near a step.
struct RunData {
  std::vector<double> totals;  // finite
  bool additive = true;
  bool higher_is_better = false;
  /// Without this, steps are found in the totals alone, and have no causes.
  std::function<std::vector<RegionValue>(std::size_t run)> profile;
  /// For each of these regions, its value in every run; 0 where it is absent.
  std::function<std::vector<std::vector<double>>(const std::vector<std::size_t>& regions)> follow;
  /// Whether a region waits for other threads, and so shows a delay that began elsewhere.
  std::function<bool(std::size_t region)> waits;
};

struct RegionShift {
  std::size_t region = 0;
  double before = 0, after = 0;
  double contribution = 0;  // to the total's change, as a fraction of the total before
};

struct DetectedChange {
  std::size_t run = 0;           // the first after it
  double before = 0, after = 0;  // the total's levels, which reach to the changes on either side
  double p_value = unknown;
  bool hidden = false;              // regions changed, and cancel out in the total
  std::vector<RegionShift> causes;  // the main one first
};

/// In the order of the runs. `least_change` is a fraction of the total.
std::vector<DetectedChange> detect_changes(const RunData& data, double least_change);

/// The steps that the totals show by themselves.
std::vector<std::size_t> steps_in_total(const Signal& total, Stretch runs, double least_change);

/// The runs on either side of a step that are read to explain it.
Stretch runs_around(std::size_t step, Stretch within);

}  // namespace perfvault
