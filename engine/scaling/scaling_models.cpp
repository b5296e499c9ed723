#include "engine/scaling/scaling_models.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/scaling/study_regions.hpp"
#include "engine/trial_fields.hpp"

namespace perfvault {
namespace {

constexpr std::string_view too_few = "too few points", poor_fit = "poor fit", too_uncertain = "too uncertain";
constexpr double far_beyond = 4;

std::vector<Observation> fitted_points(const ScalingModel& model) {
  std::vector<Observation> points = model.measured;
  for (Observation& point : points) point.value *= model.weak ? 1 : point.processors;
  return points;
}

void fit(ScalingModel& model, std::optional<std::int64_t> predict) {
  model.form = fit_normal_form(fitted_points(model));
  if (model.measured.size() < fewest_model_points) {
    model.problem = too_few;
  } else if (!model.fits()) {
    model.problem = poor_fit;
  } else if (predict) {
    const Estimate estimate = model.at(static_cast<double>(*predict));
    if (is_informative(estimate)) {
      model.prediction = estimate;
    } else {
      model.problem = too_uncertain;
    }
  }
}

std::string caution(const ScalingSeries& series, const ScalingModel& model,
                    std::optional<std::int64_t> predict) {
  const std::string name = series.name();
  if (model.problem == too_few) {
    return fmt::format(
        "{} has too few points for a model or a prediction: {} processor counts are needed, and it has {}.",
        name, fewest_model_points, series.points.size());
  }
  if (model.problem == poor_fit) {
    return fmt::format(
        "The best model of {} is a poor fit, and predicts nothing: its cross-validated error is {:.0f}%, "
        "above {:.0f}%.",
        name, 100 * model.form.cross_validated_error, 100 * worst_usable_error);
  }
  if (!predict) return {};
  if (model.problem == too_uncertain) {
    return fmt::format(
        "A prediction for {} at {} processors is too uncertain to give; measure nearer to that count.", name,
        *predict);
  }
  const double reach = static_cast<double>(*predict) / model.measured.back().processors;
  if (reach <= far_beyond) return {};
  return fmt::format(
      "{} processors are {:.0f} times the largest run of {}; no model foresees a cost that has not shown "
      "yet.",
      *predict, reach, name);
}

void add_region_models(SeriesModels& result, StoreReader& reader, const ScalingSeries& series,
                       const ScalingOptions& options, std::optional<std::int64_t> predict,
                       std::size_t most_regions) {
  std::vector<TrialInfo> runs;
  for (const ScalingPoint& point : series.points) runs.push_back(point.trial);
  auto regions = study_regions(reader, runs, options);
  std::erase_if(regions, [](const StudyRegion& region) { return !(statistics(region.exclusive).max > 0); });
  std::stable_sort(regions.begin(), regions.end(),
                   [](auto& a, auto& b) { return a.exclusive.back() > b.exclusive.back(); });
  if (most_regions > 0 && regions.size() > most_regions) regions.resize(most_regions);
  for (const StudyRegion& region : regions) {
    ScalingModel model{region.region.name, region.label, options.weak};
    for (std::size_t run = 0; run < runs.size(); ++run) {
      const auto processors = static_cast<double>(series.points[run].processors);
      model.measured.push_back(
          {processors, region.exclusive[run] * series.points[run].sum_factor / processors});
    }
    fit(model, predict);
    result.models.push_back(std::move(model));
  }
}

}  // namespace

Estimate ScalingModel::at(double processors) const {
  const Estimate fitted = extrapolate(fitted_points(*this), processors);
  const double shares = weak ? 1 : processors;
  return {fitted.value / shares, fitted.low / shares, fitted.high / shares};
}

std::string ScalingModel::formula() const {
  if (weak || std::isnan(form.constant)) return form.formula();
  return form.growth.is_constant() ? form.formula() + " / p" : "(" + form.formula() + ") / p";
}

ScalingModels runtime_models(const Scaling& study, std::optional<std::int64_t> predict) {
  ScalingModels result{predict, {}, study.notes};
  for (const ScalingSeries& series : study.series) {
    ScalingModel model{"", series.unit == "s" ? "Run time" : "Largest total", study.weak};
    for (const ScalingPoint& point : series.points)
      model.measured.push_back({static_cast<double>(point.processors), point.runtime});
    fit(model, predict);
    if (auto note = caution(series, model, predict); !note.empty()) result.notes.push_back(std::move(note));
    result.series.push_back({series.application,
                             series.experiment,
                             series.metric,
                             series.unit,
                             {model},
                             series.points[0].trial.group,
                             series.name()});
  }
  return result;
}

ScalingModels scaling_models(StoreReader& reader, const Scaling& study, const ScalingOptions& options,
                             std::optional<std::int64_t> predict, std::size_t most_regions) {
  ScalingModels result = runtime_models(study, predict);
  for (std::size_t at = 0; at < study.series.size(); ++at) {
    if (study.series[at].points.size() < fewest_model_points) continue;
    add_region_models(result.series[at], reader, study.series[at], options, predict, most_regions);
  }
  return result;
}

Table scaling_models_table(const ScalingModels& result) {
  const std::string unit = result.series.empty() ? "s" : result.series.front().unit;
  const Audience series_names = shown_if(result.series.size() > 1);
  const Audience predicting = shown_if(result.predict.has_value());
  Table table{
      {{"application", "Application", Style::name, series_names},
       {"experiment", "Experiment", Style::name, series_names},
       for_programs("event"),
       {"label", "Of", Style::name},
       for_programs("metric"),
       for_programs("unit"),
       for_programs("points", Style::id),
       {"model", "Model", Style::text},
       for_programs("constant", Style::number),
       for_programs("coefficient", Style::number),
       for_programs("exponent", Style::number),
       for_programs("log_exponent", Style::id),
       {"cross_validated_error", "Error", Style::percent},
       for_programs("processors", Style::id),
       {"predicted", fmt::format("At {}", result.predict.value_or(0)), Style::quantity, predicting, unit},
       {"predicted_low", "From", Style::quantity, predicting, unit},
       {"predicted_high", "To", Style::quantity, predicting, unit},
       {"problem", "Problem", Style::text}},
      {},
      result.notes};
  std::vector<std::string> groups;
  for (const SeriesModels& series : result.series) {
    groups.insert(groups.end(), series.models.size(), series.group);
    for (const ScalingModel& model : series.models) {
      const NormalForm& form = model.form;
      const bool fitted = !std::isnan(form.constant);
      table.rows.push_back(
          {series.application, series.experiment, text_or_null(model.event), model.label, series.metric,
           series.unit, count_value(model.measured.size()), text_or_null(model.formula()), form.constant,
           form.coefficient, fitted ? form.growth.power() : unknown,
           fitted ? Value(std::int64_t{form.growth.log_power}) : Value(), form.cross_validated_error,
           optional_value(result.predict), model.prediction.value, model.prediction.low,
           model.prediction.high, text_or_null(model.problem)});
    }
  }
  add_group_column(table, groups);
  return table;
}

}  // namespace perfvault
