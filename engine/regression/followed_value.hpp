// The one value of a run that `history`, `sweep` and `model` follow: its total, or a region's.
#pragma once

#include "engine/activity.hpp"
#include "engine/regression/matched_regions.hpp"

namespace perfvault {

struct FollowOptions : AnalysisOptions {
  std::string event;  // empty: the run's total
  bool inclusive = false;
};

/// The matcher must outlive it.
class FollowedValue {
 public:
  struct Reading {
    double value = unknown;  // unknown also where the region is absent
    bool summed = false;     // over threads, as the trial has no more
  };

  /// Throws Error, with the nearest names, if no trial of the store has the region.
  FollowedValue(RegionMatcher& matcher, const std::vector<TrialInfo>& trials, FollowOptions options);

  /// Those given, but with the GPU's time as the metric of a kernel, unless one was chosen.
  const FollowOptions& options() const { return options_; }
  Reading read(Measure& measure);
  /// What a value is: "Run time", "Exclusive time per processor".
  std::string quantity(Measure& measure, bool summed) const;
  /// Nothing for the total. Throws NotAvailable if none of the trials that were read has it.
  const std::optional<Event>& region() const;

 private:
  std::optional<MatchedRegion> find_region(Measure& measure);

  RegionMatcher& matcher_;
  FollowOptions options_;
  std::vector<std::size_t> functions_;
  std::size_t named_function_ = 0;
  std::optional<Event> region_;
};

}  // namespace perfvault
