#pragma once

#include "engine/regression/history.hpp"
#include "engine/regression/matched_regions.hpp"

namespace perfvault {

/// A trial that stays open, so that more of it can be read.
struct MeasuredTrial {
  MeasuredTrial(StoreReader& reader, const TrialInfo& info, std::string_view metric)
      : view(reader, info), measure(view, metric) {}

  TrialView view;
  Measure measure;
};

/// A history that lives no longer than its reader.
struct MeasuredHistory {
  History history;
  std::vector<std::unique_ptr<MeasuredTrial>> trials;  // one for each of its runs
};

MeasuredHistory measure_history(StoreReader& reader, RegionMatcher& matcher,
                                const std::vector<TrialInfo>& trials, const HistoryOptions& options);

}  // namespace perfvault
