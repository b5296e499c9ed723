// What the analyses of a scaling study share.
#pragma once

#include "engine/diagnosis/diagnosis.hpp"
#include "engine/parameters.hpp"
#include "engine/registry/analysis.hpp"

namespace perfvault {

inline Parameters group_parameters() {
  return {{.name = "group_by",
           .type = ParameterType::name,
           .placeholder = "KEY",
           .help = "keep trials apart by this tag or metadata item",
           .repeats = true}};
}

/// The scope's trials, each with its group.
inline std::vector<TrialInfo> grouped_trials(AnalysisScope& scope) {
  return with_groups(scope.reader(), scope.trials(), scope.values().texts("group_by"));
}

inline Parameters study_parameters() {
  return group_parameters() +
         Parameters{
             flag_parameter("weak",
                            "weak scaling: the work grows with the processors, so equal run times are ideal"),
             positive_parameter("baseline", "the processor count to compare with (default: the smallest)"),
             {"processors_from", ParameterType::text, "KEY",
              "take the processor count from this tag or metadata item, or from 'ranks'"}};
}

inline ScalingOptions scaling_options_of(AnalysisScope& scope) {
  const ParameterValues& values = scope.values();
  ScalingOptions options{scope.options(), values.has("weak")};
  if (const auto baseline = values.count("baseline")) options.baseline = static_cast<std::int64_t>(*baseline);
  options.processors_from = values.text("processors_from");
  return options;
}

/// A diagnosis tells the kind of study by itself unless it is told.
inline Parameters diagnosis_parameters() {
  Parameter strong = flag_parameter(
      "strong", "strong scaling: the total work is fixed (default, unless the runs look like weak scaling)");
  strong.excludes = {"weak"};
  return study_parameters() + Parameters{strong};
}

inline DiagnosisOptions diagnosis_options_of(AnalysisScope& scope) {
  return {scaling_options_of(scope), scope.values().has("strong"), scope.values().texts("group_by")};
}

}  // namespace perfvault
