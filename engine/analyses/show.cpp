#include <algorithm>

#include "engine/processors.hpp"
#include "engine/registry/analysis.hpp"
#include "engine/upkeep/inventory.hpp"

namespace perfvault {
namespace {

AnalysisResult run_show(AnalysisScope& scope, const AnalysisCall&) {
  const TrialInfo& trial = scope.trial().info();
  std::vector<Fact> facts = facts_of(scope.trial());
  auto place = std::ranges::find_if(facts, [](const Fact& fact) { return fact.section != "trial"; });
  for (const LeftOutThreads& group : left_out_threads(scope.trial(), scope.options().rules)) {
    place = 1 + facts.insert(place, {"left out", group.reason, count_value(group.threads.size()), "",
                                     thread_list(scope.trial().threads(), group.threads)});
  }
  return {facts_table(trial, facts), std::pair(trial, facts)};
}

}  // namespace

Analysis describe_show() {
  return {
      .name = "show",
      .topic = Topic::look,
      .summary = "One trial's size, metrics, tags, metadata and import notes",
      .details =
          "It also lists the threads that do not count as processors, and why. To choose the processors "
          "yourself, give " +
          mention("processor_threads") + " to an analysis.",
      .parameters = Parameters{*find_parameter(rule_parameters(), "processor_threads")} + trial_parameters(),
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
