#include "engine/messages/replay.hpp"

#include "engine/registry/analysis.hpp"

namespace perfvault {
namespace {

AnalysisResult run_replay(AnalysisScope& scope, const AnalysisCall&) {
  const IdealReplay result = replay_ideally(scope.trial());
  return {replay_table(result), result, {}, replay_sentence(result)};
}

}  // namespace

Analysis describe_replay() {
  return {.name = "replay",
          .summary = "How long a traced run would take on an ideal network",
          .details =
              "Replays the run between MPI_Init and MPI_Finalize with MPI calls that take no time, but still "
              "wait for their partners. Transfer efficiency is the ideal run time over the real one. "
              "Serialisation efficiency is the busiest rank's time outside MPI over the ideal run time.\n"
              "These hold for that window alone, so do not multiply them with the whole run's factors.",
          .parameters = trial_parameters(),
          .views = {{.name = "replay",
                     .summary = "The efficiencies between MPI_Init and MPI_Finalize",
                     .fields = replay_fields,
                     .run = run_replay,
                     .positional = {},
                     .report_title = "On an ideal network"}},
          .examples = {{{"trials", "@12"}}}};
}

}  // namespace perfvault
