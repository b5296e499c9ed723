#include "engine/profile/top.hpp"

#include "engine/analyses/repeat_parameters.hpp"
#include "engine/focus/bounds.hpp"

namespace perfvault {
namespace {

TopOptions top_options_of(AnalysisScope& scope, const AnalysisCall& call) {
  TopOptions options{scope.options()};
  options.limit = call.count("limit").value();
  options.activity_by_context = call.purpose().figure;
  if (const auto sort = call.choice("sort")) options.order = static_cast<TopOrder>(1 + *sort);
  return options;
}

Top top_of_one(TrialView& trial, const TopOptions& options) {
  Top profile = top(trial, options);
  if (Measure measure(trial, options.metric); !measure.knows_callees())
    add_notes(profile.notes, bounds_on_callees(measure, options.rules));
  note_samples(trial, profile.notes);
  return profile;
}

AnalysisResult run_top(AnalysisScope& scope, const AnalysisCall& call) {
  const TopOptions options = top_options_of(scope, call);
  const Top profile = has_repeats(scope) ? top_of_repeats(scope.reader(), scope.trials(), options)
                                         : top_of_one(scope.trial(), options);
  return {top_table(profile), std::pair(profile, options.order)};
}

AnalysisResult run_top_by_device(AnalysisScope& scope, const AnalysisCall& call) {
  return {top_by_device(scope.trial(), top_options_of(scope, call))};
}

}  // namespace

Analysis describe_top() {
  return {.name = "top",
          .topic = Topic::look,
          .summary = "The regions that cost most: a flat profile",
          .details =
              "Exclusive cost is a region's own; inclusive cost adds what it calls. Means, minima and maxima "
              "are over the processors, with 0 for one that never entered the region. For repeated runs it "
              "gives the mean, and the spread from run to run.",
          .parameters =
              Parameters{{.name = "sort",
                          .type = ParameterType::choice,
                          .placeholder = "KEY",
                          .help = "exclusive, inclusive or calls (default: exclusive, and time for a ratio)",
                          .choices = {"exclusive", "inclusive", "calls"}},
                         choice_parameter("by", "WHAT",
                                          "event lists the regions; device compares each task's count and "
                                          "mean duration on CPUs and GPUs",
                                          {"event", "device"}),
                         limit_parameter(TopOptions{}.limit)} +
              metric_parameters() + focus_parameters() + sample_parameters() + rule_parameters() +
              repeats_parameters(),
          .views = {{.name = "top",
                     .summary = "A row for each region",
                     .fields = [] { return top_table({}).fields; },
                     .run = run_top,
                     .positional = {"metric", "limit"}},
                    {.name = "top_by_device",
                     .summary = "A row for each task, on CPUs and on GPUs",
                     .fields = [] { return device_fields(""); },
                     .run = run_top_by_device,
                     .chosen_by = {{"by", "device"}},
                     .refuses = {{"sort"}},
                     .positional = {"metric", "limit"}}},
          .examples = {{{"trials", "gromacs/strong/256"}},
                       {{"trials", "solver/nightly"}, {"last", "5"}, {"within", "time_step"}},
                       {{"trials", "@12"}, {"metric", "ipc"}, {"limit", "10"}},
                       {{"trials", "cholesky"}, {"last", "1"}, {"by", "device"}}}};
}

}  // namespace perfvault
