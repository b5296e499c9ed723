#include "engine/analyses/series_parameters.hpp"

namespace perfvault {
namespace {

AnalysisResult run_history(AnalysisScope& scope, const AnalysisCall& call) {
  const ChangesOptions options = changes_options_of(scope);
  // Only the figure shows change points, so only the figure pays for finding them.
  Changes found = call.purpose().figure ? changes(scope.reader(), scope.trials(), options)
                                        : Changes{history(scope.reader(), scope.trials(), options)};
  return {history_table(found.history), std::move(found)};
}

}  // namespace

Analysis describe_history() {
  return {.name = "history",
          .summary = "How the run time, a region or a metric moves from run to run",
          .details =
              "A run's time is that of its longest thread, and a region's time is its mean per processor. "
              "Each experiment, processor count and group is a separate series. The chart marks the change "
              "points that " +
              mention_command("changes") + " lists.",
          .parameters = series_parameters() + metric_parameters() + focus_parameters() + trials_parameters(),
          .views = {{.name = "history",
                     .summary = "A row for each run",
                     .fields = [] { return history_table({}).fields; },
                     .run = run_history,
                     .positional = {"metric", "event", "order_by"},
                     .untyped = {"order_value"}}},
          .examples = {{{"trials", "ocean/nightly"}, {"chart", "nightly.svg"}},
                       {{"trials", "ocean/nightly"}, {"event", "apply_stencil"}, {"metric", "ipc"}},
                       {{"trials", "ocean/releases"}, {"order_by", "version"}, {"group_by", "compiler"}}}};
}

}  // namespace perfvault
