#include "engine/analyses/study_parameters.hpp"
#include "engine/scaling/pop.hpp"
#include "engine/scaling/scaling_loss.hpp"
#include "engine/scaling/scaling_models.hpp"
#include "schema/base/mention.hpp"

namespace perfvault {
namespace {

struct SelectedStudy {
  SelectedStudy(AnalysisScope& scope, const AnalysisCall& call) : options(scaling_options_of(scope)) {
    if (call.has("kind")) options.weak = call.text("kind") == "weak";
    study = scaling(scope.reader(), grouped_trials(scope), options);
    if (options.weak || call.has("kind")) return;
    for (const ScalingSeries& series : study.series) {
      if (!series.looks_weak()) continue;
      study.notes.push_back(
          "In " + series.name() +
          ", a processor works no less at any count. These figures take the problem's size as "
          "fixed; if it grows with the processors, give " +
          mention("weak") + ".");
    }
  }
  ScalingOptions options;
  Scaling study;
};

AnalysisResult run_scaling(AnalysisScope& scope, const AnalysisCall& call) {
  SelectedStudy selected(scope, call);
  return {scaling_table(selected.study), std::move(selected.study)};
}

AnalysisResult run_scaling_loss(AnalysisScope& scope, const AnalysisCall& call) {
  const SelectedStudy selected(scope, call);
  ScalingLoss result = scaling_loss(scope.reader(), selected.study, selected.options,
                                    call.text("by") == "path" ? LossBy::path : LossBy::region);
  return {scaling_loss_table(result, call.count("limit").value()), std::move(result)};
}

AnalysisResult run_scaling_pop(AnalysisScope& scope, const AnalysisCall& call) {
  const SelectedStudy selected(scope, call);
  Pop result = pop(scope.reader(), selected.study, selected.options);
  return {pop_table(result), std::move(result)};
}

AnalysisResult run_scaling_models(AnalysisScope& scope, const AnalysisCall& call) {
  const SelectedStudy selected(scope, call);
  std::optional<std::int64_t> predict;
  if (const auto processors = call.count("predict")) predict = static_cast<std::int64_t>(*processors);
  ScalingModels result = call.has("model") || call.text("by") == "event"
                             ? scaling_models(scope.reader(), selected.study, selected.options, predict,
                                              call.count("limit").value())
                             : runtime_models(selected.study, predict);
  return {scaling_models_table(result), std::move(result)};
}

Parameters scaling_parameters() {
  return {{.name = "kind",
           .type = ParameterType::choice,
           .help = "strong (default) or weak",
           .choices = {"strong", "weak"},
           .in_commands = false,
           .excludes = {"weak"}},
          choice_parameter(
              "by", "WHAT",
              "trial gives the speedups; event or path gives the scaling loss of each region or call path",
              {"trial", "event", "path"}),
          flag_parameter("pop", "give the POP project's hierarchy of efficiencies"),
          flag_parameter("model", "fit a model to the run time and to each region"),
          positive_parameter("predict", "predict the run time on N processors, with a 95% interval"),
          // Programs get every row, so that the parts add up to the whole.
          {"limit", ParameterType::count, "N", "at most N regions or paths; 0 for all", "0", "20"}};
}

std::vector<AnalysisView> scaling_views() {
  return {{.name = "scaling",
           .summary = "A row for each processor count",
           .fields = [] { return scaling_table({}).fields; },
           .run = run_scaling,
           .positional = {"metric", "kind"}},
          {.name = "scaling_loss",
           .summary = "A row for each region or path, with its share of the scaling loss",
           .fields = [] { return scaling_loss_table({.series = {SeriesLoss{}}}).fields; },
           .run = run_scaling_loss,
           .chosen_by = {{"by", "event"}, {"by", "path"}},
           .positional = {"metric", "kind", "by"}},
          {.name = "scaling_pop",
           .summary = "A row for each processor count, with POP's efficiencies",
           .fields = [] { return pop_table({}).fields; },
           .run = run_scaling_pop,
           .chosen_by = {{"pop"}},
           .refuses = {{"by", "event"}, {"by", "path"}},
           .positional = {"metric", "kind"}},
          {.name = "scaling_models",
           .summary = "A row for each model",
           .fields = [] { return scaling_models_table({}).fields; },
           .run = run_scaling_models,
           .chosen_by = {{"model"}, {"predict"}},
           .refuses = {{"pop"}, {"by", "path"}},
           .positional = {"metric", "kind", "predict"}}};
}

}  // namespace

Analysis describe_scaling() {
  return {.name = "scaling",
          .summary = "Speedup and efficiency over processor counts, and which regions limit them",
          .details =
              "Each processor count gets a row, from its median run, and each experiment is a separate "
              "series. The run time is that of the longest thread. Karp-Flatt is the serial fraction that "
              "would explain the speedup; if it rises with the count, overhead is growing. Parallel "
              "efficiency is load balance times communication efficiency.\nA region's scaling loss is its "
              "cost in the largest run beyond what perfect scaling would give, as a share of that run. A "
              "model needs five processor counts, and makes a prediction only if it fits them.",
          .parameters = study_parameters() + scaling_parameters() + metric_parameters() + focus_parameters() +
                        rule_parameters() + trials_parameters(),
          .views = scaling_views(),
          .examples = {{{"trials", "gromacs/strong"}, {"chart", "scaling.svg"}},
                       {{"trials", "solver/weak-*"}, {"weak"}, {"processors_from", "nodes"}},
                       {{"trials", "solver/strong"}, {"group_by", "compiler"}},
                       {{"trials", "gromacs/strong"}, {"by", "event"}},
                       {{"trials", "gromacs/strong"}, {"pop"}, {"chart", "pop.svg"}},
                       {{"trials", "solver/strong"}, {"predict", "1024"}}}};
}

}  // namespace perfvault
