// Where the cost that perfect scaling would not have goes: the largest run against the baseline.
#pragma once

#include "engine/scaling/scaling.hpp"

namespace perfvault {

enum class LossBy : std::uint8_t { region, path };

/// With S a cost summed over threads, b the baseline and q the larger run, (S_q - S_b) / S_q(whole run).
/// In a weak study each S is first divided by its processors. Negative where scaling is better than perfect.
inline double scaling_loss_of(double baseline_cost, double cost, double whole_cost) {
  return (cost - baseline_cost) / whole_cost;
}

struct LossRow {
  std::string event;  // a region's full name, or a path of them
  std::string label;
  Activity activity = Activity::working;
  double baseline_sum = 0;  // exclusive, over all threads
  double sum = 0;
  double loss = 0;  // exclusive: the rows' add up to the whole
  double inclusive_loss = unknown;
};

struct SeriesLoss {
  TrialInfo baseline_trial, trial;
  std::int64_t baseline_processors = 0, processors = 0;
  std::string metric, unit;
  double loss = unknown;
  std::vector<LossRow> rows;  // largest loss first
};

struct ScalingLoss {
  bool weak = false;
  LossBy by = LossBy::region;
  std::vector<SeriesLoss> series;  // never empty
  std::vector<std::string> notes;
};

/// `options` are those that gave `study`. Throws NotAvailable if no series has two processor counts, or
/// for paths where a run has none.
ScalingLoss scaling_loss(StoreReader& reader, const Scaling& study, const ScalingOptions& options,
                         LossBy by = LossBy::region);

/// With a `limit`, that many rows of each series: those furthest from no loss.
Table scaling_loss_table(const ScalingLoss& result, std::size_t limit = 0);
/// The rows that `limit` keeps, in order.
std::vector<const LossRow*> largest_losses(const SeriesLoss& series, std::size_t limit);

}  // namespace perfvault
