#include "engine/balance/rank_groups.hpp"
#include "engine/registry/analysis.hpp"

namespace perfvault {
namespace {

AnalysisResult run_groups(AnalysisScope& scope, const AnalysisCall&) {
  RankGroups result = rank_groups(scope.trial(), scope.options());
  return {rank_groups_table(result), std::move(result)};
}

}  // namespace

Analysis describe_groups() {
  return {.name = "groups",
          .summary = "Groups of ranks that do different work",
          .details =
              "It finds ranks that run different code, and gives a row for each group. Ranks that only do "
              "more or less of the same work form no groups. Load balance is the mean working time divided "
              "by the maximum, and is given within each group and between the groups. The chart is a heat "
              "map of regions against ranks.",
          .parameters = metric_parameters() + focus_parameters() + rule_parameters() + trial_parameters(),
          .views = {{.name = "groups",
                     .summary = "A row for each group of ranks",
                     .fields = [] { return rank_groups_table({}).fields; },
                     .run = run_groups}},
          .examples = {{{"trials", "gromacs/strong/256"}, {"chart", "ranks.svg"}}}};
}

}  // namespace perfvault
