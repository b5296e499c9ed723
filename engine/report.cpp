#include "engine/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/processors.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_featured = 6;
constexpr std::size_t most_listed = 24;
constexpr std::size_t top_regions = 12;
constexpr std::size_t shared_regions = 10;
constexpr std::size_t modelled_regions = 6;
/// Smaller regions would only pad the charts.
constexpr double least_region_share = 0.001;
constexpr double least_imbalance_share = 0.005;
constexpr double least_context_share = 0.0005;
/// The repeats of a scaling study are no history until they are enough to show a change.
constexpr std::size_t least_history_runs = 3;
constexpr std::size_t least_history_runs_in_study = 6;

using Trials = std::vector<TrialInfo>;

bool smaller_or_older(const TrialInfo& a, const TrialInfo& b) {
  return std::tie(a.processors, a.started_at, a.id) < std::tie(b.processors, b.started_at, b.id);
}

const TrialInfo& largest(const Trials& trials) {
  return *std::max_element(trials.begin(), trials.end(), smaller_or_older);
}

Trials united(Trials trials, const Trials& more) {
  trials.insert(trials.end(), more.begin(), more.end());
  std::sort(trials.begin(), trials.end(), [](const auto& a, const auto& b) {
    return std::tie(a.started_at, a.id) < std::tie(b.started_at, b.id);
  });
  trials.erase(
      std::unique(trials.begin(), trials.end(), [](const auto& a, const auto& b) { return a.id == b.id; }),
      trials.end());
  return trials;
}

std::map<std::string, Trials> by_experiment(const Trials& trials) {
  std::map<std::string, Trials> experiments;
  for (const TrialInfo& trial : trials) experiments[trial.experiment_name()].push_back(trial);
  return experiments;
}

void drop_trifles(Top& profile) {
  if (profile.rows.empty() || profile.rows.front().share < least_region_share) return;
  std::erase_if(profile.rows, [](const TopRow& row) { return std::abs(row.share) < least_region_share; });
}

void drop_trifles(TrialRegionImbalance& trial, double sum) {
  const double least = std::fmax(0.0, least_imbalance_share * sum / static_cast<double>(trial.threads));
  std::erase_if(trial.regions, [&](const UnevenRegion& region) { return !(region.imbalance() > least); });
}

class Gatherer {
 public:
  Gatherer(StoreReader& reader, const ReportOptions& options) : reader_(reader), options_(options) {}

  ReportResults gather(const Trials& trials, const Trials& baseline) {
    results_.trials = united(trials, baseline);
    list_trials();
    const Trials measured = with_the_metric(results_.trials);
    const auto experiments = by_experiment(measured);
    if (baseline.empty()) {
      results_.diagnosis = diagnosis_of(measured);
      gather_studies(experiments);
      gather_changes(experiments);
      Trials shown;
      Trials featured;
      for (const auto& entry : experiments) {
        const Trials sizes = one_of_each_size(entry.second);
        shown.insert(shown.end(), sizes.begin(), sizes.end());
        featured.push_back(sizes.back());
      }
      gather_profiles(shown, featured);
    } else {
      results_.comparison = compare(reader_, baseline, trials, {options_, top_regions});
      const TrialInfo& after = largest(results_.comparison->b.trials);
      results_.diagnosis = diagnosis_of({after});
      gather_profiles({largest(results_.comparison->a.trials), after}, {after});
    }
    return std::move(results_);
  }

 private:
  /// Nothing if it is not available. The reason is kept if the part has a `name`.
  template <class Analysis>
  auto attempt(std::string_view name, const Analysis& analysis) -> std::optional<decltype(analysis())> {
    try {
      return analysis();
    } catch (const NotAvailable& reason) {
      if (!name.empty()) add_notes(results_.left_out, {fmt::format("{}: {}.", name, reason.what())});
      return std::nullopt;
    }
  }

  Diagnosis diagnosis_of(const Trials& trials) {
    const auto found = attempt("Findings", [&] { return diagnose(reader_, trials, options_); });
    return found.value_or(Diagnosis{
        .verdict = fmt::format("The metric {} gives no verdict; the pages that follow show its values.",
                               options_.metric)});
  }

  void list_trials() {
    const Trials& all = results_.trials;
    const Trials newest(all.end() - static_cast<std::ptrdiff_t>(std::min(all.size(), most_listed)),
                        all.end());
    results_.trial_list = list_table(reader_, all.size() > most_listed ? newest : by_size(all));
    if (all.size() > most_listed) {
      results_.trial_list.notes.push_back(
          fmt::format("These are the newest {} of {}.", most_listed, counted(all.size(), "trial")));
    }
  }

  Trials with_the_metric(const Trials& trials) {
    if (options_.metric.empty()) return trials;
    Trials kept;
    for_each_available(reader_, trials, results_.left_out, [&](TrialView& trial) {
      const Measure measure(trial, options_.metric);
      kept.push_back(trial.info());
    });
    return kept;
  }

  bool has_several_sizes(const Trials& experiment) const {
    const auto differs = [&](const TrialInfo& trial) {
      return trial.processors != experiment.front().processors;
    };
    return options_.processors_from ? experiment.size() > 1
                                    : std::any_of(experiment.begin(), experiment.end(), differs);
  }

  /// The diagnosis tells a weak study from a strong one, and the pages must agree with it.
  void gather_studies(const std::map<std::string, Trials>& experiments) {
    Trials strong;
    Trials weak;
    for (const auto& entry : experiments) {
      if (!has_several_sizes(entry.second)) continue;
      const bool is_weak = options_.weak || (results_.diagnosis.weak &&
                                             (experiments.size() == 1 || diagnosis_of(entry.second).weak));
      Trials& kind = is_weak ? weak : strong;
      kind.insert(kind.end(), entry.second.begin(), entry.second.end());
    }
    if (!strong.empty()) gather_study(strong, false);
    if (!weak.empty()) gather_study(weak, true);
  }

  void gather_study(const Trials& trials, bool weak) {
    ScalingOptions options = options_;
    options.weak = weak;
    Scaling study = attempt("Scaling", [&] { return scaling(reader_, trials, options); }).value_or(Scaling{});
    std::erase_if(study.series, [](const ScalingSeries& series) { return series.points.size() < 2; });
    if (study.series.empty()) return add_notes(results_.left_out, study.notes);
    StudyResults found{study, attempt("Scaling loss", [&] { return scaling_loss(reader_, study, options); }),
                       attempt("POP's hierarchy", [&] { return pop(reader_, study, options); })};
    ScalingModels models = scaling_models(reader_, study, options, {}, modelled_regions);
    std::erase_if(models.series, [](const SeriesModels& series) { return !series.models.at(0).fits(); });
    if (models.series.empty()) {
      add_notes(results_.left_out,
                {"Scaling models: they need five processor counts, and run times that one of them fits."});
    } else {
      for (SeriesModels& series : models.series) {
        std::erase_if(series.models, [](const ScalingModel& model) { return !model.fits(); });
      }
      found.models = std::move(models);
    }
    results_.studies.push_back(std::move(found));
  }

  const ScalingSeries* study_of(const TrialInfo& trial) const {
    for (const StudyResults& study : results_.studies) {
      for (const ScalingSeries& series : study.scaling.series) {
        if (series.application == trial.application && series.experiment == trial.experiment) return &series;
      }
    }
    return nullptr;
  }

  void gather_changes(const std::map<std::string, Trials>& experiments) {
    Trials runs;
    for (const auto& entry : experiments) {
      std::map<std::optional<std::int64_t>, std::size_t> counts;
      for (const TrialInfo& trial : entry.second) ++counts[trial.processors];
      const std::size_t least =
          study_of(entry.second.front()) ? least_history_runs_in_study : least_history_runs;
      std::copy_if(entry.second.begin(), entry.second.end(), std::back_inserter(runs),
                   [&](const TrialInfo& trial) { return counts[trial.processors] >= least; });
    }
    if (runs.empty()) return;
    const HistoryOptions history{options_, "", false, options_.order_by, options_.group_by};
    results_.changes = attempt("History", [&] { return changes(reader_, united(runs, {}), {history}); });
  }

  Trials one_of_each_size(const Trials& experiment) const {
    const ScalingSeries* study = study_of(experiment.front());
    if (!study) return {largest(experiment)};
    Trials medians;
    for (const ScalingPoint& point : study->points) medians.push_back(point.trial);
    return medians;
  }

  void gather_profiles(const Trials& shown, Trials featured) {
    results_.breakdown = attempt("", [&] { return breakdown(reader_, shown, options_, shared_regions); });
    results_.imbalance = attempt("Load balance", [&] { return imbalance(reader_, shown, options_); });
    const auto uses_mpi = [](const TrialBalance& trial) {
      return trial.categories[static_cast<std::size_t>(Category::mpi)].max > 0;
    };
    if (results_.imbalance &&
        std::none_of(results_.imbalance->trials.begin(), results_.imbalance->trials.end(), uses_mpi)) {
      results_.imbalance.reset();
      if (!results_.studies.empty() || largest(shown).ranks > 1) {
        results_.left_out.emplace_back("The balance of computation and MPI: no time was spent in MPI calls.");
      }
    }
    if (featured.size() > most_featured) {
      results_.left_out.push_back(fmt::format("Details of {}: give each a report of its own.",
                                              counted(featured.size() - most_featured, "more experiment")));
      featured.resize(most_featured);
    }
    for (const TrialInfo& trial : featured) results_.featured.push_back(details_of(trial));
  }

  FeaturedTrial details_of(const TrialInfo& info) {
    TrialView trial(reader_, info);
    FeaturedTrial details{info, facts_of(trial)};
    if (info.has_trace) gather_trace(trial, details);
    details.top = attempt("Regions", [&] {
      return top(trial, {options_, TopOrder::usual, top_regions, true});
    });
    if (!details.top) return details;
    drop_trifles(*details.top);
    if (info.call_tree != CallTree::none) gather_tree(trial, details);
    // A task runtime gives work to whoever is free, so an uneven task is no fault.
    if (info.processors > 1 && !details.task_timeline) gather_balance(trial, details.top->sum, details);
    details.counters = attempt("Counters", [&] { return counter_profile(trial, *details.top); });
    if (details.counters && details.counters->ratios.empty()) details.counters.reset();
    return details;
  }

  void gather_tree(TrialView& trial, FeaturedTrial& details) {
    const auto tree = attempt("Call tree", [&] { return top_down(trial, {options_}); });
    const auto is_called = [](const CostNode& node) { return node.depth > 0 && node.inclusive > 0; };
    if (!tree) return;
    CostTree shown = pruned(*tree, least_context_share);
    if (std::none_of(shown.nodes.begin(), shown.nodes.end(), is_called)) return;
    details.hot_path = hot_path(*tree);
    details.tree = std::move(shown);
  }

  void gather_balance(TrialView& trial, double sum, FeaturedTrial& details) {
    details.uneven_regions = attempt("", [&] {
      return region_imbalance(reader_, {trial.info()}, {options_, false, shared_regions});
    });
    if (!details.uneven_regions) return;
    drop_trifles(details.uneven_regions->trials.front(), sum);
    Measure measure(trial, options_.metric);
    details.processors =
        processor_activity(measure, options_.rules, "imbalance", details.uneven_regions->notes).processors;
    if (trial.info().ranks > 1) details.groups = attempt("", [&] { return rank_groups(trial, options_); });
    if (details.groups && details.groups->groups.empty()) details.groups.reset();
  }

  void gather_trace(TrialView& trial, FeaturedTrial& details) {
    TimelineOptions options{.rules = options_.rules, .picture = true};
    details.timeline = attempt("Timeline", [&] { return timeline(trial, options); });
    if (!details.timeline || !details.timeline->of_workers()) return;
    options.colouring = Colouring::task;
    details.task_timeline = timeline(trial, options);
    details.tasks_by_device = attempt("", [&] {
      return top_by_device(trial, {options_, TopOrder::usual, top_regions});
    });
  }

  StoreReader& reader_;
  const ReportOptions& options_;
  ReportResults results_;
};

}  // namespace

ReportResults gather_report(StoreReader& reader, const Trials& trials, const Trials& baseline,
                            const ReportOptions& options) {
  return Gatherer(reader, options).gather(trials, baseline);
}

}  // namespace perfvault
