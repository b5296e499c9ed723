#include "engine/analyses/study_parameters.hpp"
#include "engine/scaling/study_settings.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

AnalysisResult run_diagnose(AnalysisScope& scope, const AnalysisCall& call) {
  DiagnosisOptions options = diagnosis_options_of(scope);
  const bool is_told = !options.group_by.empty();
  if (!is_told) options.group_by = keys_that_part_study(scope.reader(), scope.trials());
  Diagnosis result =
      diagnose(scope.reader(), with_groups(scope.reader(), scope.trials(), options.group_by), options);
  if (!is_told && !options.group_by.empty()) {
    result.notes.insert(result.notes.begin(), "The runs are grouped by " + join(options.group_by, " and ") +
                                                  ", since they are not alike; " + mention("group_by") +
                                                  " names other keys.");
  }
  return {
      .table = diagnosis_table(result, call.purpose().store), .data = result, .conclusion = result.verdict};
}

}  // namespace

Analysis describe_diagnose() {
  return {.name = "diagnose",
          .summary = "What slows a run down, and what fixing it would save",
          .details =
              "It examines one trial, a scaling study or a history of runs. Each finding gives its evidence, "
              "the most seconds that a fix could save, and a command that shows more. The largest finding "
              "comes first, and a healthy run has none. In a study it also examines the largest run, and in "
              "a history the newest.",
          .parameters = diagnosis_parameters() + metric_parameters() + focus_parameters() +
                        rule_parameters() + trials_parameters(),
          .views = {{.name = "diagnose",
                     .summary = "A row for each finding",
                     .fields = [] { return diagnosis_table({}).fields; },
                     .run = run_diagnose}},
          .examples = {{{"trials", "gromacs/strong"}},
                       {{"trials", "@12"}, {"format", "json"}},
                       {{"trials", "ocean/nightly"}}}};
}

}  // namespace perfvault
