// Everything that a report shows, gathered in one go so that the store is free while pages are drawn.
#pragma once

#include "engine/balance/imbalance.hpp"
#include "engine/balance/rank_groups.hpp"
#include "engine/balance/region_imbalance.hpp"
#include "engine/diagnosis/diagnosis.hpp"
#include "engine/profile/breakdown.hpp"
#include "engine/profile/counter_profile.hpp"
#include "engine/profile/top.hpp"
#include "engine/regression/changes.hpp"
#include "engine/regression/compare.hpp"
#include "engine/report_request.hpp"
#include "engine/scaling/pop.hpp"
#include "engine/scaling/scaling_loss.hpp"
#include "engine/scaling/scaling_models.hpp"
#include "engine/timeline/timeline.hpp"
#include "engine/tree/cost_tree.hpp"
#include "engine/upkeep/inventory.hpp"

namespace perfvault {

/// The largest trial of an experiment, or of a group of it; of several, the median run of a study, or else
/// the newest.
struct FeaturedTrial {
  TrialInfo trial;
  std::vector<Fact> facts;
  std::optional<Top> top;
  TopOrder top_order = TopOrder::usual;    // inclusive, where no exclusive value is known
  std::vector<ThreadActivity> processors;  // in the unit of `top`; none if there is one, or waiting is unseen
  std::optional<RegionImbalance> uneven_regions;
  std::optional<RankGroups> groups;  // only where there are some
  std::optional<CostTree> tree;      // without its smallest contexts
  std::optional<CostTree> hot_path;
  std::optional<Timeline> timeline;
  std::optional<Timeline> task_timeline;  // of task workers, coloured by task
  std::optional<Table> tasks_by_device;
  std::optional<CounterProfile> counters;
};

/// The experiments that have several processor counts, and scale the same way: weak, or strong.
struct StudyResults {
  Scaling scaling;
  std::optional<ScalingLoss> loss;
  std::optional<Pop> pop;
  std::optional<ScalingModels> models;  // of the series whose run time has a model that fits
};

/// The result of a view that has a `report_title`.
struct DescribedSection {
  const AnalysisView* view = nullptr;
  std::optional<TrialId> trial;  // a featured one, if the view takes one trial
  AnalysisResult result;
};

/// A part that does not apply, that the trials lack the data for, or that no chosen section shows, is absent.
struct ReportResults {
  SectionChoice sections;
  DiagnosisOptions options;
  std::vector<std::string> group_by;
  std::vector<TrialInfo> trials;  // oldest first
  Table trial_list;               // the newest of them
  Diagnosis diagnosis;            // in a comparison, of side B
  std::optional<Comparisons> comparison;
  std::optional<Changes> changes;
  std::vector<StudyResults> studies;
  std::optional<Breakdown> breakdown;
  std::optional<Imbalance> imbalance;
  std::vector<FeaturedTrial> featured;
  std::vector<DescribedSection> described;  // those with a conclusion first
  std::vector<std::string> warnings;        // what a reader must know before trusting the first page
  std::vector<std::string> left_out;        // why, for the absent parts that a reader would miss
};

/// `values` are of `report_parameters`. Throws NotAvailable if no trial has the metric, or the two sides
/// cannot be compared.
ReportResults gather_report(StoreReader& reader, const ParameterValues& values);

}  // namespace perfvault
