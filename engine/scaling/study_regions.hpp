// The regions of several runs, side by side.
#pragma once

#include "engine/scaling/scaling.hpp"

namespace perfvault {

/// One function in each of the runs. Sums are over all threads, and 0 where a run lacks it.
struct StudyRegion {
  Event region;  // as the last run that has it names it
  std::string label;
  std::vector<double> exclusive;
  std::vector<double> inclusive;
};

/// Matched by `match_key`, and in its order.
std::vector<StudyRegion> study_regions(StoreReader& reader, const std::vector<TrialInfo>& runs,
                                       const AnalysisOptions& options);

/// Calls `analyse` for each series with at least two processor counts, and names the others in `notes`.
/// Throws NotAvailable if there is none.
void for_each_study(const Scaling& scaling, std::string_view analysis, std::vector<std::string>& notes,
                    const std::function<void(const ScalingSeries&)>& analyse);

}  // namespace perfvault
