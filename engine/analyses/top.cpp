#include "engine/profile/top.hpp"

#include "engine/registry/analysis.hpp"

namespace perfvault {
namespace {

TopOptions top_options_of(AnalysisScope& scope, const AnalysisCall& call) {
  TopOptions options{scope.options()};
  options.limit = call.count("limit").value();
  options.activity_by_context = call.purpose().figure;
  if (const auto sort = call.choice("sort")) options.order = static_cast<TopOrder>(1 + *sort);
  return options;
}

AnalysisResult run_top(AnalysisScope& scope, const AnalysisCall& call) {
  const TopOptions options = top_options_of(scope, call);
  const Top profile = top(scope.trial(), options);
  return {top_table(profile), std::pair(profile, options.order)};
}

AnalysisResult run_top_by_device(AnalysisScope& scope, const AnalysisCall& call) {
  return {top_by_device(scope.trial(), top_options_of(scope, call))};
}

}  // namespace

Analysis describe_top() {
  return {
      .name = "top",
      .topic = Topic::look,
      .summary = "The regions that cost most: a flat profile",
      .details =
          "Exclusive cost is a region's own; inclusive cost adds what it calls. Means, minima and maxima "
          "are over all threads, with 0 for a thread that never entered the region.",
      .parameters =
          Parameters{{.name = "sort",
                      .type = ParameterType::choice,
                      .placeholder = "KEY",
                      .help = "exclusive, inclusive or calls (default: exclusive, and time for a ratio)",
                      .choices = {"exclusive", "inclusive", "calls"}},
                     choice_parameter("by", "WHAT",
                                      "event, or device: each task's count and mean duration, CPU beside GPU",
                                      {"event", "device"}),
                     limit_parameter(TopOptions{}.limit)} +
          metric_parameters() + focus_parameters() + sample_parameters() + rule_parameters() +
          trial_parameters(),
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
                   {{"trials", "@12"}, {"metric", "ipc"}, {"limit", "10"}},
                   {{"trials", "cholesky"}, {"last", "1"}, {"by", "device"}}}};
}

}  // namespace perfvault
