#include "engine/scaling/normal_form.hpp"

namespace perfvault {
namespace {

FittedModel fit_over_processors(const std::vector<Observation>& observations) {
  std::vector<ParameterPoint> points;
  std::vector<double> values;
  for (const Observation& observation : observations) {
    points.push_back({observation.processors, 1});
    values.push_back(observation.value);
  }
  return ModelSearch(points, 1, false).fit(values);
}

}  // namespace

std::string NormalForm::formula() const {
  ModelFunction function{constant};
  if (!growth.is_constant()) function.terms.push_back({coefficient, {growth}});
  return function.formula({"p"});
}

NormalForm fit_normal_form(const std::vector<Observation>& points) {
  if (points.size() < fewest_model_points) return {};
  const FittedModel model = fit_over_processors(points);
  const ModelTerm term = model.function.terms.empty() ? ModelTerm{} : model.function.terms[0];
  return {model.function.constant, term.coefficient, term.growths[0], model.error};
}

Estimate extrapolate(const std::vector<Observation>& points, double processors) {
  return points.size() < fewest_model_points ? Estimate{} : fit_over_processors(points).at({processors, 1});
}

}  // namespace perfvault
