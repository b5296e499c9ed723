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
              "It replays the run from MPI_Init to MPI_Finalize as if messages took no time, though ranks "
              "still wait for their partners. Transfer efficiency is the ideal run time divided by the real "
              "one. Serialisation efficiency is the busiest rank's time outside MPI divided by the ideal run "
              "time.\nBoth leave out MPI's start and end, so do not multiply them with the efficiencies of "
              "the whole run.",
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
