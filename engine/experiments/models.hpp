// Models of a run's total and of each of its regions, over one or two parameters.
#pragma once

#include "engine/experiments/measured_settings.hpp"
#include "engine/experiments/model_search.hpp"
#include "engine/table.hpp"

namespace perfvault {

struct ModelOptions : SettingsOptions {
  std::optional<ParameterPoint> predict;
  std::size_t most_regions = 0;  // 0: all
};

struct Model {
  std::string event;  // empty for the run
  std::string label;
  std::vector<double> measured;  // the median at each of its group's points
  ModelFunction function;
  double error = unknown;
  std::string
      problem;  // why it predicts nothing: "too few points", "poor fit", "too uncertain", "unlike runs"
  Estimate prediction;

  bool fits() const { return error <= worst_usable_error; }
};

struct ModelGroup {
  std::string label;
  std::vector<ParameterPoint> points;
  std::vector<Model> models;  // the run's; then, given enough points, the regions', the largest first
};

struct Models {
  MeasuredSettings of;  // without its groups
  std::optional<ParameterPoint> predict;
  std::vector<ModelGroup> groups;
};

/// Reads "size=64,ranks=8" in any number of parts, or a lone number for a lone key. Throws UsageError unless
/// each of the keys, of which there are one or two, gets a number above 0.
ParameterPoint parse_parameter_point(const std::vector<std::string>& texts,
                                     const std::vector<std::string>& keys);

/// Throws NotAvailable if a key's value is no number, or if two keys move together.
Models fit_models(StoreReader& reader, const std::vector<TrialInfo>& trials, const ModelOptions& options);

/// A row a model.
Table models_table(const Models& models);

}  // namespace perfvault
