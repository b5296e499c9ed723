#include "engine/messages/critical_path.hpp"

#include "engine/analyses/row_limit.hpp"
#include "engine/timeline/timeline.hpp"

namespace perfvault {
namespace {

template <Table (*table_of)(const CriticalPath&)>
AnalysisResult run_critical_path(AnalysisScope& scope, const AnalysisCall& call) {
  const CriticalPath path = critical_path(scope.trial());
  AnalysisResult result{.table = limited(table_of(path), call), .conclusion = critical_path_sentence(path)};
  if (call.purpose().figure) {
    const ActivityRules rules = with_stored_rules(scope.trial(), {});
    result.data = timeline(scope.trial(), {.rules = rules, .picture = true, .critical_path = &path});
  }
  return result;
}

}  // namespace

Analysis describe_critical_path() {
  return {.name = "critical-path",
          .summary = "The regions and ranks that decide how long a run takes, from a trace",
          .details =
              "The critical path leads from MPI_Init to the last rank's MPI_Finalize. It holds no waiting: "
              "where a rank waits, the path follows the rank that is waited for. The run only gets shorter "
              "if something on the path gets faster. A region's imbalance is its time on the path minus its "
              "mean time over the ranks. The chart draws the path on the timeline.",
          .parameters = Parameters{choice_parameter("by", "event|thread",
                                                    "give a row for each region, or for each rank",
                                                    {"event", "thread"}),
                                   limit_for_people()} +
                        focus_parameters() + trial_parameters(),
          .views = {{.name = "critical_path",
                     .summary = "A row for each region on the critical path",
                     .fields = [] { return critical_region_table({}).fields; },
                     .run = run_critical_path<critical_region_table>,
                     .positional = {"from", "to"},
                     .report_title = "Critical path"},
                    {.name = "critical_path_by_thread",
                     .summary = "A row for each rank, with its time on the critical path",
                     .fields = [] { return critical_rank_table({}).fields; },
                     .run = run_critical_path<critical_rank_table>,
                     .chosen_by = {{"by", "thread"}},
                     .positional = {"from", "to"}}},
          .examples = {{{"trials", "@12"}, {"chart", "path.svg"}}, {{"trials", "@12"}, {"by", "thread"}}}};
}

}  // namespace perfvault
