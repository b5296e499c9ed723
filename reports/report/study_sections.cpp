// The sections that span trials.
#include <fmt/core.h>

#include "reports/figures/history_figure.hpp"
#include "reports/figures/imbalance_figures.hpp"
#include "reports/figures/pop_figure.hpp"
#include "reports/figures/profile_figures.hpp"
#include "reports/figures/scaling_figures.hpp"
#include "reports/figures/scaling_loss_figure.hpp"
#include "reports/figures/scaling_models_figure.hpp"
#include "reports/report/sections.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

std::vector<Imbalance> by_experiment(const Imbalance& all) {
  std::vector<Imbalance> experiments;
  for (const TrialBalance& trial : all.trials) {
    if (experiments.empty() ||
        experiments.back().trials.back().trial.series_name() != trial.trial.series_name()) {
      experiments.emplace_back();
    }
    experiments.back().trials.push_back(trial);
  }
  return experiments;
}

}  // namespace

CaptionedFigure history_chart(const Changes& found) {
  return {
      history_figure(found), "history",
      "Each point is a run. A vertical line marks the first run after a lasting change; a run that stands "
      "out alone is an outlier, not a change."};
}

std::optional<CaptionedFigure> activities_chart(const Breakdown& breakdown) {
  const auto not_all_work = [](const Breakdown::Row& row) { return row.activities[0] < 0.9995; };
  if (std::ranges::none_of(breakdown.rows, not_all_work)) return std::nullopt;
  return CaptionedFigure{
      activity_breakdown_figure(breakdown), "activities",
      fmt::format("Each bar is one run, divided by what its processors did. {}",
                  std::ranges::any_of(breakdown.rows, &Breakdown::Row::has_blind_spot)
                      ? "Waiting that was not timed counts as work, so that share is an upper bound."
                      : "Only the working share advances the computation.")};
}

CaptionedFigure regions_by_trial_chart(const ReportResults& results, const Breakdown& breakdown) {
  return {region_breakdown_figure(breakdown), "regions-by-trial",
          fmt::format("Each bar is one run, divided by exclusive cost in the order of the legend.{}",
                      results.studies.empty()
                          ? ""
                          : " A region that widens as processors are added scales worse than the rest.")};
}

void add_history(Pages& pages) {
  if (!pages.results.changes) return;
  const Changes& found = *pages.results.changes;
  Document& document = pages.document;
  document.section("History");
  document.paragraph(fmt::format(
      "The {} show {}{}.", counted(found.history.runs.size(), "run"),
      found.changes.empty() ? "no lasting change" : counted(found.changes.size(), "lasting change"),
      found.outliers.empty() ? "" : ", and " + counted(found.outliers.size(), "outlier")));
  if (!pages.on_first_page.history) history_chart(found).add_to(document);
  add_table_of_runs(
      document, first_rows(changes_table(found), most_table_rows),
      "Each change, at the first run after it. The smaller p is, the less likely that it is noise.");
  document.table(first_rows(without_notes(causes_table(found)), most_table_rows),
                 "The regions that account for each change.");
  document.table(first_rows(without_notes(changed_metadata_table(found)), most_table_rows),
                 "The tags and metadata that changed at the same run.");
}

void add_study(Pages& pages, const StudyResults& study) {
  Document& document = pages.document;
  const Scaling& scaling = study.scaling;
  document.section(scaling.weak ? "Weak scaling" : "Strong scaling");
  document.subsection(scaling.weak ? "Run time and efficiency" : "Speedup and efficiency");
  document.figure(
      scaling_figure(scaling), "scaling",
      fmt::format("The dashed line is perfect scaling, and the gap to it is time lost.{}{}",
                  scaling.weak ? ""
                               : " A level Karp-Flatt fraction points to serial work, and a rising one "
                                 "to overhead that grows with the processors.",
                  shows_pop_factors(scaling)
                      ? " In the bottom row, load balance times communication efficiency is parallel "
                        "efficiency: the lower of the two is the larger problem."
                      : ""));
  add_table_of_runs(document, scaling_table(scaling), "Each row is the median run on that many processors.");
  if (study.pop) {
    document.subsection("Why efficiency falls");
    document.figure(
        pop_figure(*study.pop), "pop",
        "The hierarchy of the POP Centre of Excellence. Each row is the product of the rows indented under "
        "it, so follow the lowest values inwards to find the cause. Above 80% is usually acceptable.");
  }
  if (study.loss) {
    document.subsection("Scaling loss by region");
    document.figure(
        scaling_loss_figure(*study.loss), "scaling-loss",
        "Each bar is the share of the largest run that perfect scaling would not have spent in that region. "
        "The bars add up to the whole loss; one that points left scales better than perfectly.");
  }
  if (study.models) {
    document.subsection("Scaling models");
    // With the regions of several series, the panels would be too small to read.
    ScalingModels drawn = *study.models;
    for (SeriesModels& series : drawn.series) {
      if (drawn.series.size() > 1) series.models.resize(1);
    }
    document.figure(
        scaling_models_figure(drawn), "models",
        "Points are measurements, and each line is the model that fits them best. The further beyond the "
        "points, the less a model can be trusted.");
    document.table(scaling_models_table(*study.models),
                   "The models that fit, for p processors: of the run time, and of the costliest regions. "
                   "The error is that of predicting each point from the others.");
  }
}

void add_breakdown(Pages& pages) {
  const ReportResults& results = pages.results;
  if (!results.breakdown || results.breakdown->rows.size() < 2) return;
  const Breakdown& breakdown = *results.breakdown;
  Document& document = pages.document;
  document.section("Where the time goes");
  const auto activities = pages.on_first_page.activities ? std::nullopt : activities_chart(breakdown);
  if (activities) activities->add_to(document);
  if (!pages.on_first_page.regions_by_trial && breakdown.regions.size() > 1)
    regions_by_trial_chart(results, breakdown).add_to(document);
  add_notes_on_runs(document, breakdown.notes);
}

void add_imbalance(Pages& pages) {
  const ReportResults& results = pages.results;
  if (!results.imbalance) return;
  Document& document = pages.document;
  document.section("Load balance");
  bool study = false;
  for (const Imbalance& experiment : by_experiment(*results.imbalance)) {
    if (experiment.trials.front().trial.processors == experiment.trials.back().trial.processors) continue;
    study = true;
    document.figure(
        imbalance_figure(experiment), "imbalance",
        "Each thread's time is divided into computation and MPI, and each plot is one statistic of those "
        "shares over the threads. The further the minimum and the maximum of computation drift apart, the "
        "longer some threads wait for others.");
  }
  if (results.imbalance->trials.size() == 1) {
    document.figure(imbalance_figure(*results.imbalance), "imbalance",
                    "Each thread's time is divided into computation and MPI. A long line means that threads "
                    "differ: those that compute least wait for those that compute most.");
  }
  const bool few = !study && results.imbalance->trials.size() <= 2;
  add_table_of_runs(
      document,
      few ? known_rows(imbalance_table(*results.imbalance, std::nullopt))
          : without(imbalance_table(*results.imbalance), {"trial_id", "category"}),
      fmt::format(
          "The share of each thread's own total that is {}. Load balance is mean / max, and 100% is even{}.",
          few ? "computation, or MPI and other communication" : "kernel computation",
          few ? "; that of computation is the one that costs time" : ""));
}

}  // namespace perfvault
