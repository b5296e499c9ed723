#include "engine/analyses/series_parameters.hpp"
#include "engine/experiments/models.hpp"

namespace perfvault {
namespace {

AnalysisResult run_model(AnalysisScope& scope, const AnalysisCall& call) {
  ModelOptions options{{follow_options_of(scope), call.texts("over"), call.texts("group_by")}};
  if (options.over.size() > 2)
    throw UsageError("a model has one or two parameters; give the others to " + mention("group_by"));
  if (call.has("predict")) options.predict = parse_parameter_point(call.texts("predict"), options.over);
  options.most_regions = call.count("limit").value();
  Models models = fit_models(scope.reader(), scope.trials(), options);
  return {models_table(models), std::move(models)};
}

}  // namespace

Analysis describe_model() {
  return {.name = "model",
          .summary = "How the run time and each region grow with one or two parameters",
          .details =
              "It fits a formula in Extra-P's normal form to the median run of each setting. Each parameter "
              "needs five different values. The error is cross-validated: each setting is predicted from the "
              "others. A model that fits poorly makes no prediction, and a prediction's interval covers "
              "every formula that the runs cannot rule out.",
          .parameters =
              Parameters{over_parameter(),
                         {.name = "predict",
                          .type = ParameterType::name,
                          .placeholder = "KEY=V,KEY=V",
                          .help = "predict the values at this setting, with 95% intervals",
                          .repeats = true},
                         keys_parameter("group_by", "separate models for each value of this tag or metadata"),
                         {"event", ParameterType::name, "NAME", "model this region alone"},
                         flag_parameter("inclusive", "include each region's callees"),
                         {"limit", ParameterType::count, "N", "at most N regions; 0 for all", "0", "20"}} +
              metric_parameters() + focus_parameters() + trials_parameters(),
          .views = {{.name = "model",
                     .summary = "A row for the run, and one for each region",
                     .fields = [] { return models_table({}).fields; },
                     .run = run_model,
                     .positional = {"over", "metric", "predict"},
                     .report_title = "Models"}},
          .examples = {{{"trials", "lulesh/sizes"}, {"over", "size"}, {"chart", "model.svg"}},
                       {{"trials", "lulesh/grid"},
                        {"over", "ranks"},
                        {"over", "size"},
                        {"predict", "ranks=1000,size=60"}}}};
}

}  // namespace perfvault
