#include "engine/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/analyses/study_parameters.hpp"
#include "engine/balance/rank_sums.hpp"
#include "engine/like_notes.hpp"
#include "engine/processors.hpp"
#include "engine/report_parts.hpp"
#include "engine/scaling/study_settings.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_featured = 6;
constexpr std::size_t most_listed = 24;
constexpr std::size_t modelled_regions = 6;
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

/// The trials of each experiment, or of each group of one. Groups keep the order that they have in `trials`.
std::vector<Trials> by_series(const Trials& trials) {
  std::vector<Trials> series;
  std::map<std::string, std::size_t> places;
  for (const TrialInfo& trial : trials) {
    const auto [place, is_new] = places.emplace(trial.series_name(), series.size());
    if (is_new) series.emplace_back();
    series[place->second].push_back(trial);
  }
  std::ranges::stable_sort(series, {}, [](const Trials& one) { return one.front().experiment_name(); });
  return series;
}

bool has_any_factor(const Pop& hierarchy) {
  for (const PopSeries& series : hierarchy.series) {
    for (const PopPoint& point : series.points) {
      for (std::size_t factor = 0; factor < pop_factors.size(); ++factor) {
        if (std::isfinite(point.shown(factor))) return true;
      }
    }
  }
  return false;
}

class Gatherer : ReportPart {
 public:
  Gatherer(const ReportPart& part, AnalysisScope& scope, const ParameterValues& values)
      : ReportPart(part), values_(values), scope_(scope) {}

  void gather() {
    results_.sections = SectionChoice(values_.texts("sections"));
    results_.group_by = group_keys();
    const Trials baseline =
        values_.has("against")
            ? scope_.focused(select_trials(reader_, selection_of(values_, values_.texts("against"))))
            : Trials();
    results_.trials = united(scope_.trials(), baseline);
    list_trials();
    const Trials measured = measurable(results_.trials);
    if (baseline.empty()) {
      if (results_.group_by.empty()) results_.group_by = keys_that_part_study(reader_, measured);
      options_.group_by = results_.group_by;
      gather_series(with_groups(reader_, measured, results_.group_by));
    } else {
      gather_comparison(baseline);
    }
    gather_described(*this, values_);
    std::stable_partition(results_.described.begin(), results_.described.end(),
                          [](const DescribedSection& section) { return !section.result.conclusion.empty(); });
  }

 private:
  bool is_sweep() const { return values_.takes("over") && values_.has("over"); }

  /// The settings of a sweep are no repeats of each other, so they are groups too. Sizes make a study.
  std::vector<std::string> group_keys() const {
    std::vector<std::string> keys = values_.texts("group_by");
    std::ranges::copy(values_.texts("pair_by"), std::back_inserter(keys));
    if (!is_sweep()) return keys;
    for (const std::string& key : values_.texts("over")) {
      const bool is_size = key == "processors" || key == "ranks" || key == "threads";
      if (!is_size && std::ranges::count(keys, key) == 0) keys.push_back(key);
    }
    return keys;
  }

  void gather_series(const Trials& trials) {
    const std::vector<Trials> series = by_series(trials);
    if (needs(Section::findings) || shows(Section::scaling)) results_.diagnosis = diagnosis_of(trials);
    gather_studies(series);
    const auto is_pooled = [](const StudyResults& study) { return study.scaling.pools_unlike_runs; };
    const bool may_be_history = !is_sweep() && std::ranges::none_of(results_.studies, is_pooled);
    if (results_.sections.names(word(Section::history)) || (needs(Section::history) && may_be_history))
      gather_changes(series);
    Trials shown;
    Trials featured;
    for (const Trials& one : series) {
      const Trials sizes = one_of_each_size(one);
      shown.insert(shown.end(), sizes.begin(), sizes.end());
      featured.push_back(sizes.back());
    }
    if (!results_.studies.empty() && results_.trials.size() > most_listed && shown.size() <= most_listed) {
      results_.trial_list = list_table(reader_, shown);
      results_.trial_list.notes.push_back(fmt::format("Of {}, these stand for each size in the pages above.",
                                                      counted(results_.trials.size(), "trial")));
    }
    gather_profiles(shown, featured);
  }

  void gather_comparison(const Trials& baseline) {
    const Comparisons& compared = results_.comparison.emplace(
        compare_groups(reader_, baseline, scope_.trials(), results_.group_by, {options_, top_regions}));
    if (!compared.unlike.empty()) results_.warnings.push_back(compared.unlike);
    Trials shown;
    Trials featured;
    for (const Comparison& comparison : compared.groups) {
      for (const ComparedSide* side : {&comparison.a, &comparison.b}) {
        shown.push_back(largest(side->trials));
        shown.back().group = comparison.group;
      }
      featured.push_back(shown.back());
    }
    if (needs(Section::findings)) results_.diagnosis = diagnosis_of(featured);
    gather_profiles(shown, featured);
  }

  Diagnosis diagnosis_of(const Trials& trials) {
    const auto found = attempt("Findings", [&] { return diagnose(reader_, trials, options_); });
    return found.value_or(Diagnosis{
        .verdict = fmt::format("The metric {} gives no verdict; the pages that follow show its values.",
                               options_.metric_or_time())});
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

  /// Those that have the metric and the focus.
  Trials measurable(const Trials& trials) {
    if (options_.metric.empty() && options_.focus.empty()) return trials;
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
  void gather_studies(const std::vector<Trials>& series) {
    Trials strong;
    Trials weak;
    for (const Trials& one : series) {
      if (!has_several_sizes(one)) continue;
      const bool is_weak =
          options_.weak || (results_.diagnosis.weak && (series.size() == 1 || diagnosis_of(one).weak));
      Trials& kind = is_weak ? weak : strong;
      kind.insert(kind.end(), one.begin(), one.end());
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
    for (const std::string& note : study.notes) {
      const bool advises_groups =
          note.find(std::string(mention_marks::parameter) + "group_by") != std::string::npos;
      if (study.pools_unlike_runs && advises_groups) results_.warnings.push_back(note);
    }
    add_notes(results_.warnings, study.cautions);
    StudyResults& found = results_.studies.emplace_back(StudyResults{study});
    if (!shows(Section::scaling)) return;
    found.loss = attempt("Scaling loss", [&] { return scaling_loss(reader_, study, options); });
    found.pop = attempt("POP's hierarchy", [&] { return pop(reader_, study, options); });
    if (found.pop && !has_any_factor(*found.pop)) found.pop.reset();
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
  }

  const ScalingSeries* study_of(const TrialInfo& trial) const {
    for (const StudyResults& study : results_.studies) {
      for (const ScalingSeries& series : study.scaling.series) {
        if (series.name() == trial.series_name()) return &series;
      }
    }
    return nullptr;
  }

  void gather_changes(const std::vector<Trials>& series) {
    Trials runs;
    for (const Trials& one : series) {
      std::map<std::optional<std::int64_t>, std::size_t> counts;
      for (const TrialInfo& trial : one) ++counts[trial.processors];
      const std::size_t least = study_of(one.front()) ? least_history_runs_in_study : least_history_runs;
      std::ranges::copy_if(one, std::back_inserter(runs),
                           [&](const TrialInfo& trial) { return counts[trial.processors] >= least; });
    }
    if (runs.empty()) return;
    const HistoryOptions history{{options_}, values_.text("order_by").value_or(""), results_.group_by};
    results_.changes = attempt("History", [&] { return changes(reader_, united(runs, {}), {history}); });
    if (!results_.changes) return;
    for (const RunSeries& one : results_.changes->history.series) {
      if (!one.unlike.empty()) results_.warnings.push_back(one.unlike);
    }
  }

  Trials one_of_each_size(const Trials& experiment) const {
    const ScalingSeries* study = study_of(experiment.front());
    if (!study) return {largest(experiment)};
    Trials medians;
    for (const ScalingPoint& point : study->points) medians.push_back(point.trial);
    return medians;
  }

  void gather_profiles(const Trials& shown, Trials featured) {
    for (const TrialInfo& info : shown) {
      TrialView trial(reader_, info);
      add_notes(results_.warnings,
                attempt("", [&] { return trial_warnings(trial); }).value_or(std::vector<std::string>()));
    }
    merge_like_notes(results_.warnings);
    if (needs(Section::breakdown) || shows(Section::imbalance)) gather_shares(shown);
    if (featured.size() > most_featured) {
      results_.left_out.push_back(
          fmt::format("Details of {}: give each a report of its own.",
                      counted(featured.size() - most_featured,
                              results_.group_by.empty() ? "more experiment" : "more group")));
      featured.resize(most_featured);
    }
    for (const TrialInfo& trial : featured) results_.featured.push_back(gather_featured(*this, trial));
  }

  void gather_shares(const Trials& shown) {
    results_.breakdown = attempt("", [&] { return breakdown(reader_, shown, options_, shared_regions); });
    if (results_.breakdown) {
      for (Breakdown::Row& row : results_.breakdown->rows) {
        if (!balance_options(row.trial)) row.forget_activities();
      }
    }
    const TrialInfo& widest = largest(shown);
    const auto options = balance_options(widest);
    if (!shows(Section::imbalance) || !options || widest.processors == 1) return;
    if (std::ranges::all_of(shown, has_ranks_without_threads)) {
      results_.left_out.emplace_back("The load balance of whole ranks: these runs keep no rank's own times.");
      return;
    }
    results_.imbalance = attempt("Load balance", [&] { return imbalance(reader_, shown, *options); });
    if (!results_.imbalance) return;
    const auto has = [&](Category category) {
      return std::ranges::any_of(results_.imbalance->trials, [&](const TrialBalance& trial) {
        return trial.categories[static_cast<std::size_t>(category)].max >= least_region_share;
      });
    };
    if (has(Category::mpi) && has(Category::computation)) return;
    if (!results_.studies.empty() || widest.ranks > 1) {
      results_.left_out.push_back(fmt::format(
          "The balance of computation and MPI: next to none of the processors' measured time is {}.",
          has(Category::mpi) ? "computation" : "communication"));
    }
    results_.imbalance.reset();
  }

  const ParameterValues& values_;
  AnalysisScope& scope_;
};

}  // namespace

ReportResults gather_report(StoreReader& reader, const ParameterValues& values) {
  AnalysisScope scope(reader, values);
  ReportResults results;
  results.options = diagnosis_options_of(scope);
  Gatherer({reader, results}, scope, values).gather();
  return results;
}

}  // namespace perfvault
