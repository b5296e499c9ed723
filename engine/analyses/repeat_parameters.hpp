// What `top` and `tree` share: one run or its repeats, and TAU's samples.
#pragma once

#include "engine/focus/samples.hpp"
#include "engine/profile/repeats.hpp"
#include "engine/registry/analysis.hpp"
#include "schema/base/text.hpp"

namespace perfvault {

inline Parameters repeats_parameters() {
  Parameters parameters = trials_parameters();
  parameters.front().help = "one trial, or repeats of one run";
  return parameters;
}

/// Throws Error if the selection has several trials that cannot be repeats.
inline bool has_repeats(AnalysisScope& scope) {
  const std::vector<TrialInfo> trials =
      select_trials(scope.reader(), selection_of(scope.values(), scope.values().texts("trials")));
  if (may_be_repeats(trials)) return trials.size() > 1;
  throw Error("'" + join(scope.values().texts("trials"), "', '") + "' matches " +
              counted(trials.size(), "trial") +
              ", which differ in experiment or size and so are no repeats; choose by name, @id or " +
              mention("last", "1") + ": " + some_labels(trials));
}

/// TAU's samples often hold the hot spots, and would otherwise go unseen.
inline void note_samples(TrialView& trial, std::vector<std::string>& notes) {
  if (trial.focus().samples || trial.reader().find_blocks(trial.info(), {word(EventKind::overlay)}).empty())
    return;
  if (has_samples(trial.events())) {
    notes.push_back("TAU also sampled this run; " + mention("samples") +
                    " shows the functions that its samples hit.");
  }
}

}  // namespace perfvault
