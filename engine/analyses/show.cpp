#include "engine/registry/analysis.hpp"
#include "engine/upkeep/inventory.hpp"

namespace perfvault {
namespace {

AnalysisResult run_show(AnalysisScope& scope, const AnalysisCall&) {
  const TrialInfo& trial = scope.trial().info();
  const std::vector<Fact> facts = facts_of(scope.trial());
  return {facts_table(trial, facts), std::pair(trial, facts)};
}

}  // namespace

Analysis describe_show() {
  return {.name = "show",
          .topic = Topic::look,
          .summary = "One trial's size, metrics, tags, metadata and import notes",
          .parameters = trial_parameters(),
          .views = {{.name = "show",
                     .summary = "A row for each fact",
                     .fields = [] { return facts_table({}, {}).fields; },
                     .run = run_show,
                     .positional = {},
                     .untyped = {"value"}}},
          .examples = {{{"trials", "gromacs/strong/256"}},
                       {{"trials", "solver/nightly"}, {"last", "1"}, {"format", "json"}}}};
}

}  // namespace perfvault
