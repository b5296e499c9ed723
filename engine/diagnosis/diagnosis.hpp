// Says what is wrong with a run, a scaling study or a history, and what mending it would save.
#pragma once

#include "engine/diagnosis/finding.hpp"
#include "engine/scaling/scaling.hpp"

namespace perfvault {

struct DiagnosisOptions : ScalingOptions {
  /// With neither this nor `weak`, a study is weak if each processor's work is the same at every count.
  bool strong = false;
  std::vector<std::string>
      group_by;  // the keys behind the trials' groups, for the commands that findings offer
};

struct Diagnosis {
  std::string verdict;            // a sentence or two
  std::vector<Finding> findings;  // most seconds first; none if all is well
  /// The runs that were looked into: of each experiment, a study's largest or else the newest.
  std::vector<TrialInfo> examined;
  /// Why a run without findings cannot be called healthy: "it ran on one processor". Empty if it can.
  std::string blind_spot;
  /// What a healthy verdict leaves open: "they leave out time asleep".
  std::vector<std::string> reservations;
  double lowest_efficiency = 1;  // the parallel efficiency of the worst examined run
  bool has_too_short_run = false;
  std::size_t runs_in_history = 0;  // that were searched for slowdowns
  bool weak = false;                // a study was taken as weak scaling
  std::vector<std::string> notes;
};

/// `trials` are oldest first. What a trial lacks the data for is skipped, with a note; but a metric
/// that was asked for and suits no trial throws NotAvailable.
Diagnosis diagnose(StoreReader& reader, const std::vector<TrialInfo>& trials,
                   const DiagnosisOptions& options = {});

/// With a `store`, the findings' commands name it.
Table diagnosis_table(const Diagnosis& diagnosis, std::string_view store = {});

}  // namespace perfvault
