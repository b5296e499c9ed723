// What an analysis looks at: its trials, its metric, its focus and its rules. Their parameters are described
// here, and read nowhere else.
#pragma once

#include "engine/activity.hpp"
#include "engine/registry/parameter.hpp"
#include "engine/selection.hpp"

namespace perfvault {

/// The operand `trials`, and the filters: for one trial, for one or more, and for any or all.
Parameters trial_parameters();
Parameters trials_parameters();
Parameters optional_trials_parameters();
/// The operands `a` and `b`, the filters, and the filters of each side alone, such as `a_tag`.
Parameters two_sides_parameters();
/// `tag`, `since`, `until` and `last`.
Parameters filter_parameters();

Parameters metric_parameters();
Parameters rule_parameters();
/// `within`, `from` and `to`. An analysis only lists them: the scope's trials carry the focus.
Parameters focus_parameters();
/// `samples`, likewise.
Parameters sample_parameters();
FocusRequest focus_of(const ParameterValues& values);

/// With a `side`, its tags add to the common ones, and its other filters replace them.
Selection selection_of(const ParameterValues& values, std::vector<std::string> patterns,
                       std::string_view side = {});

/// Adds the arguments that give `options` again, as far as the request's analysis takes them.
AnalysisRequest in_scope(AnalysisRequest request, const AnalysisOptions& options);

/// Each is "KEY=VALUE", split at its first '='. Throws UsageError if a key is given twice.
Tags parse_tags(const std::vector<std::string>& texts);

/// A call's scope in one store.
class AnalysisScope {
 public:
  AnalysisScope(StoreReader& reader, const ParameterValues& values);

  StoreReader& reader() const { return reader_; }
  const ParameterValues& values() const { return values_; }
  /// With the rules that the store holds for the trials' application.
  const AnalysisOptions& options();
  /// Oldest first. `operand` is "a" or "b" where there are two sides.
  const std::vector<TrialInfo>& trials(const std::string& operand = "trials");
  /// Throws Error unless the selection matches exactly one.
  TrialView& trial();
  /// For trials that were selected elsewhere.
  std::vector<TrialInfo> focused(std::vector<TrialInfo> trials) const;

 private:
  Selection selection(const std::string& operand) const;

  StoreReader& reader_;
  const ParameterValues& values_;
  std::shared_ptr<Focus> focus_;  // null for whole runs
  std::optional<AnalysisOptions> options_;
  std::map<std::string, std::vector<TrialInfo>> trials_;
  std::optional<TrialView> trial_;
};

}  // namespace perfvault
