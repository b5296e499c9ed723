#pragma once

#include "engine/registry/request.hpp"
#include "schema/store/store_reader.hpp"

namespace perfvault {

/// The findings of one run never claim the same seconds. Those of a study or a history measure a loss from
/// outside, so their seconds may hold a run's.
enum class Scope : std::uint8_t { run, study, history };
std::string_view word(Scope scope);

struct Finding {
  std::string id;  // public, and never renamed: "rank-groups"
  Scope scope = Scope::run;
  TrialInfo trial;    // whose run time is at stake
  std::string event;  // the full name of the region that matters most, if there is one
  /// By how much that run would be shorter, at best, with this mended. Unknown unless the metric is a time.
  double seconds = unknown;
  double share = unknown;  // the same, as a fraction of the run
  /// For the verdict. Of a run, the cause: "imbalance in solve". Otherwise what follows the experiment's
  /// name: "is slower on 256 processors than on 128".
  std::string headline;
  std::string message;      // whole sentences, with the evidence
  AnalysisRequest command;  // shows more
};

}  // namespace perfvault
