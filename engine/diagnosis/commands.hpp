// The analyses that findings offer. Each carries those of the user's arguments that it takes.
#pragma once

#include "engine/diagnosis/diagnosis.hpp"

namespace perfvault {

class Commands {
 public:
  Commands(StoreReader& reader, const DiagnosisOptions& options) : reader_(reader), options_(options) {}

  AnalysisRequest top(const TrialInfo& trial) const;
  AnalysisRequest groups(const TrialInfo& trial) const;
  AnalysisRequest imbalance_by_event(const TrialInfo& trial) const;
  AnalysisRequest wait_causes(const TrialInfo& trial) const;
  AnalysisRequest timeline(const TrialInfo& trial) const;
  AnalysisRequest gpu(const TrialInfo& trial, const std::string& by) const;
  /// One region on every thread, the costliest first.
  AnalysisRequest threads(TrialView& trial, EventIndex region) const;
  AnalysisRequest scaling(const std::vector<TrialInfo>& trials, bool weak,
                          std::vector<NamedValue> more = {}) const;
  AnalysisRequest changes(const std::vector<TrialInfo>& trials) const;
  AnalysisRequest history(const std::vector<TrialInfo>& trials) const;

 private:
  AnalysisRequest request(std::string analysis, std::string trials, std::vector<NamedValue> more = {}) const;
  std::string selection(const std::vector<TrialInfo>& trials) const;

  StoreReader& reader_;
  const DiagnosisOptions& options_;
};

}  // namespace perfvault
