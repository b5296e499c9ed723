#pragma once

#include <set>

#include "engine/regression/history.hpp"
#include "engine/regression/matched_regions.hpp"

namespace perfvault {

/// A trial that stays open, so that more of it can be read.
struct MeasuredTrial {
  MeasuredTrial(StoreReader& reader, const TrialInfo& info, const AnalysisOptions& options)
      : view(reader, info), measure(view, options.metric) {}

  TrialView view;
  Measure measure;
};

/// Passes on the first few notes, since each of thousands of trials may have one that names it.
class TrialNotes {
 public:
  void add(const std::vector<std::string>& more, std::vector<std::string>& notes);
  /// Says how many were not passed on.
  void close(std::vector<std::string>& notes) const;

 private:
  std::set<std::string> seen_;
};

/// A history that lives no longer than its reader.
struct MeasuredHistory {
  History history;
  std::vector<std::unique_ptr<MeasuredTrial>> trials;  // one for each of its runs
};

MeasuredHistory measure_history(StoreReader& reader, RegionMatcher& matcher,
                                const std::vector<TrialInfo>& trials, const HistoryOptions& options);

}  // namespace perfvault
