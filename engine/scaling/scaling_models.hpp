// Models of the run time, and of each region's cost, against the number of processors.
#pragma once

#include "engine/scaling/normal_form.hpp"
#include "engine/scaling/scaling.hpp"

namespace perfvault {

/// The normal form cannot fall with p, so a strong study's is fitted to cost x processors.
struct ScalingModel {
  std::string event;  // empty for the run time
  std::string label;
  bool weak = false;
  std::vector<Observation> measured;  // the run time, or a region's exclusive sum / processors
  NormalForm form;
  std::string problem;  // why it predicts nothing: "too few points", "poor fit" or "too uncertain"
  Estimate prediction;

  bool fits() const { return form.cross_validated_error <= worst_usable_error; }
  /// In the terms of `measured`.
  Estimate at(double processors) const;
  std::string formula() const;
};

struct SeriesModels {
  std::string application, experiment;
  std::string metric, unit;
  /// The run time's; then, given enough points, the regions', costliest in the largest run first.
  std::vector<ScalingModel> models;
  std::string group, name;  // see TrialInfo
};

struct ScalingModels {
  std::optional<std::int64_t> predict;
  std::vector<SeriesModels> series;
  std::vector<std::string> notes;
};

/// `options` are those that gave `study`. `most_regions` of 0 means all.
ScalingModels scaling_models(StoreReader& reader, const Scaling& study, const ScalingOptions& options,
                             std::optional<std::int64_t> predict = {}, std::size_t most_regions = 0);
/// The run time's model alone.
ScalingModels runtime_models(const Scaling& study, std::optional<std::int64_t> predict = {});

Table scaling_models_table(const ScalingModels& result);

}  // namespace perfvault
