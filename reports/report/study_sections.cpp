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

constexpr std::size_t most_rows = 24;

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

void add_comparison(Document& document, const ReportResults& results) {
  if (!results.comparison) return;
  const Comparison& comparison = *results.comparison;
  document.section("Comparison");
  document.paragraph(fmt::format("Side A is {}, and side B is {}. Every difference is B less A.",
                                 comparison.a.label, comparison.b.label));
  document.keep_with_next();
  document.table(without_notes(compare_totals_table(comparison)), "The two sides as a whole.");
  Table regions = compare_table(comparison);
  std::erase_if(regions.notes, [](const std::string& note) { return note.starts_with("--limit"); });
  document.table(regions, fmt::format("{} by region, the largest difference first.{}", comparison.quantity,
                                      comparison.additive ? " The differences add up to the total's." : ""));
  document.table(first_rows(without_notes(compare_metadata_table(comparison)), most_rows),
                 "The tags and metadata that differ between the sides.");
}

void add_history(Document& document, const ReportResults& results) {
  if (!results.changes) return;
  const Changes& found = *results.changes;
  document.section("History");
  document.paragraph(fmt::format(
      "The {} show {}{}.", counted(found.history.runs.size(), "run"),
      found.changes.empty() ? "no lasting change" : counted(found.changes.size(), "lasting change"),
      found.outliers.empty() ? "" : ", and " + counted(found.outliers.size(), "outlier")));
  if (!results.studies.empty()) document.figure(history_figure(found), "history", history_caption);
  document.table(
      first_rows(changes_table(found), most_rows),
      "Each change, at the first run after it. The smaller p is, the less likely that it is noise.");
  document.table(first_rows(without_notes(causes_table(found)), most_rows),
                 "The regions that account for each change.");
  document.table(first_rows(without_notes(changed_metadata_table(found)), most_rows),
                 "The tags and metadata that changed at the same run.");
}

void add_study(Document& document, const StudyResults& study) {
  const Scaling& scaling = study.scaling;
  document.section(scaling.weak ? "Weak scaling" : "Strong scaling");
  document.subsection(scaling.weak ? "Run time and efficiency" : "Speedup and efficiency");
  document.figure(
      scaling_figure(scaling), "scaling",
      fmt::format("The dashed line is perfect scaling, and the gap to it is time lost. {}In the bottom row, "
                  "load balance times communication efficiency is parallel efficiency: the lower of the two "
                  "is the larger problem.",
                  scaling.weak ? ""
                               : "A level Karp-Flatt fraction points to serial work, and a rising one "
                                 "to overhead that grows with the processors. "));
  document.table(scaling_table(scaling), "Each row is the median run on that many processors.");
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
    document.figure(
        scaling_models_figure(*study.models), "models",
        "Points are measurements, and each line is the model that fits them best. The further beyond the "
        "points, the less a model can be trusted.");
    document.table(scaling_models_table(*study.models),
                   "The models that fit, for p processors: of the run time, and of the costliest regions. "
                   "The error is that of predicting each point from the others.");
  }
}

void add_breakdown(Document& document, const ReportResults& results) {
  if (!results.breakdown || results.breakdown->rows.size() < 2) return;
  const Breakdown& breakdown = *results.breakdown;
  document.section("Where the time goes");
  const auto not_all_work = [](const Breakdown::Row& row) { return row.activities[0] < 0.9995; };
  if (std::any_of(breakdown.rows.begin(), breakdown.rows.end(), not_all_work)) {
    document.figure(
        activity_breakdown_figure(breakdown), "activities",
        "Each bar is one run. Only the working share advances the computation; the rest is the price of "
        "running in parallel.");
  }
  document.figure(
      region_breakdown_figure(breakdown), "regions-by-trial",
      fmt::format("Each bar is one run, divided by exclusive cost in the order of the legend.{}",
                  results.studies.empty()
                      ? ""
                      : " A region that widens as processors are added scales worse than the rest."));
  for (const std::string& note : breakdown.notes) document.note(note);
}

void add_imbalance(Document& document, const ReportResults& results) {
  if (!results.imbalance) return;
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
  document.table(
      few ? imbalance_table(*results.imbalance, std::nullopt)
          : without(imbalance_table(*results.imbalance), {"trial_id", "category"}),
      fmt::format("The share of each thread's time that is {}. Load balance is mean / max; 100% is even.",
                  few ? "computation or MPI" : "kernel computation"));
}

}  // namespace perfvault
