#include "engine/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/analyses/study_parameters.hpp"
#include "engine/balance/rank_sums.hpp"
#include "engine/like_notes.hpp"
#include "engine/metrics/named_metrics.hpp"
#include "engine/processors.hpp"
#include "engine/scaling/study_settings.hpp"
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
/// With less under its roots, a call tree would only repeat the top regions.
constexpr double least_called_share = 0.1;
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

void omit_small_regions(Top& profile) {
  if (profile.rows.empty() || profile.rows.front().share < least_region_share) return;
  std::erase_if(profile.rows, [](const TopRow& row) { return std::abs(row.share) < least_region_share; });
}

void omit_even_regions(TrialRegionImbalance& trial, double sum) {
  const double least = std::fmax(0.0, least_imbalance_share * sum / static_cast<double>(trial.threads));
  std::erase_if(trial.regions, [&](const UnevenRegion& region) { return !(region.imbalance() > least); });
}

/// Where rows include their callees, a chain of callers would repeat one imbalance.
void omit_mere_callers(TrialRegionImbalance& trial) {
  constexpr double nearly_all = 0.9;
  const std::vector<UnevenRegion> all = trial.regions;
  std::erase_if(trial.regions, [&](const UnevenRegion& caller) {
    return caller.is_inclusive && std::ranges::any_of(all, [&](const UnevenRegion& callee) {
             return callee.path.starts_with(caller.path + " => ") &&
                    callee.imbalance() >= nearly_all * caller.imbalance();
           });
  });
  trial.regions.resize(std::min(trial.regions.size(), shared_regions));
}

bool has_several_trials(const Analysis& analysis) {
  const Parameter* operand = find_parameter(analysis.parameters, "trials");
  return operand != nullptr && operand->type == ParameterType::trials;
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

/// Leaves out the ratios, and then the regions, that have no value at all.
void omit_unknown_ratios(CounterProfile& profile) {
  std::erase_if(profile.ratios, [](const CounterProfile::Ratio& ratio) {
    return std::ranges::none_of(ratio.values, [](double value) { return std::isfinite(value); });
  });
  for (std::size_t row = profile.regions.size(); row-- > 0;) {
    const auto is_known = [&](const CounterProfile::Ratio& ratio) {
      return std::isfinite(ratio.values[row]);
    };
    if (std::ranges::any_of(profile.ratios, is_known)) continue;
    const auto at = static_cast<std::ptrdiff_t>(row);
    profile.regions.erase(profile.regions.begin() + at);
    profile.shares.erase(profile.shares.begin() + at);
    for (CounterProfile::Ratio& ratio : profile.ratios) ratio.values.erase(ratio.values.begin() + at);
  }
}

class Gatherer {
 public:
  Gatherer(StoreReader& reader, const ParameterValues& values)
      : reader_(reader), values_(values), scope_(reader, values), options_(diagnosis_options_of(scope_)) {}

  ReportResults gather() {
    results_.sections = SectionChoice(values_.texts("sections"));
    results_.options = options_;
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
    gather_described();
    std::stable_partition(results_.described.begin(), results_.described.end(),
                          [](const DescribedSection& section) { return !section.result.conclusion.empty(); });
    return std::move(results_);
  }

 private:
  bool shows(Section section) const { return results_.sections.has(section); }
  /// The first page draws on these.
  bool needs(Section section) const { return shows(section) || shows(Section::summary); }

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

  /// Nothing if it is not available. The reason is kept if the part has a `name`.
  template <class Work>
  auto attempt(std::string_view name, const Work& work) -> std::optional<decltype(work())> {
    try {
      return work();
    } catch (const NotAvailable& reason) {
      if (!name.empty()) add_notes(results_.left_out, {fmt::format("{}: {}.", name, reason.what())});
      return std::nullopt;
    }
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
    for (const TrialInfo& trial : featured) results_.featured.push_back(details_of(trial));
  }

  /// Balance is judged as the diagnosis judges it: by the metric asked for, by time, or else by cycles.
  std::optional<AnalysisOptions> balance_options(const TrialInfo& info) {
    AnalysisOptions options = options_;
    if (!options.metric.empty() || !info.time_metric.empty()) return options;
    TrialView trial(reader_, info);
    const StoredMetric* cycles = find_counter(trial, HardwareCount::cycles);
    if (cycles == nullptr) return std::nullopt;
    options.metric = cycles->name;
    return options;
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

  std::vector<Fact> whole_run_facts(TrialInfo info) {
    info.focus.reset();
    TrialView whole(reader_, std::move(info));
    return facts_of(whole);
  }

  /// What can and cannot be known in it. That there is one, the title says.
  void warn_of_focus(TrialView& trial) {
    const Measure measure(trial, options_.metric);
    for (const std::string& note : measure.notes()) {
      if (!note.starts_with("Only the time ")) add_notes(results_.warnings, {note});
    }
  }

  FeaturedTrial details_of(const TrialInfo& info) {
    TrialView trial(reader_, info);
    FeaturedTrial details{info};
    if (shows(Section::trials)) details.facts = whole_run_facts(info);
    if (!options_.focus.empty()) warn_of_focus(trial);
    if (info.has_trace) gather_trace(trial, details);
    gather_top(trial, details);
    if (!details.top) return details;
    if (shows(Section::tree) && info.call_tree != CallTree::none) gather_tree(trial, details);
    // A task runtime gives work to whoever is free, so an uneven task is no fault.
    if (info.processors > 1 && !details.task_timeline) gather_balance(trial, *details.top, details);
    if (!shows(Section::counters)) return details;
    CounterProfile counters =
        attempt("Counters", [&] { return counter_profile(trial, *details.top); }).value_or(CounterProfile());
    omit_unknown_ratios(counters);
    if (!counters.ratios.empty()) details.counters = std::move(counters);
    return details;
  }

  /// PAPI 6 does not record how regions nest, so it has inclusive values alone.
  void gather_top(TrialView& trial, FeaturedTrial& details) {
    for (const TopOrder order : {TopOrder::usual, TopOrder::inclusive}) {
      auto profile = attempt("Regions", [&] { return top(trial, {options_, order, top_regions, true}); });
      if (!profile) return;
      std::erase_if(profile->rows, [&](const TopRow& row) {
        return !std::isfinite(order == TopOrder::usual ? row.values.exclusive : row.values.inclusive);
      });
      if (profile->rows.empty()) continue;
      omit_small_regions(*profile);
      details.top = std::move(profile);
      details.top_order = order;
      return;
    }
  }

  void gather_tree(TrialView& trial, FeaturedTrial& details) {
    // Helper threads that sleep throughout would often be the hot path.
    const bool processors_only = !Measure(trial, options_.metric).sums_only();
    const auto tree = attempt("Call tree", [&] {
      return top_down(trial, {options_, Detail::frames, processors_only});
    });
    if (!tree) return;
    CostTree shown = pruned(*tree, least_context_share);
    double called = 0;
    for (const CostNode& node : shown.nodes) called += node.depth == 1 ? node.inclusive : 0;
    if (!(called > least_called_share * shown.total)) return;
    details.hot_path = hot_path(*tree);
    details.tree = std::move(shown);
  }

  void gather_balance(TrialView& trial, const Top& profile, FeaturedTrial& details) {
    const auto options = balance_options(trial.info());
    if (!options) return;
    details.uneven_regions = attempt("", [&] {
      return region_imbalance(reader_, {trial.info()}, {*options, false, 3 * shared_regions});
    });
    if (!details.uneven_regions) return;
    omit_mere_callers(details.uneven_regions->trials.front());
    omit_even_regions(details.uneven_regions->trials.front(), profile.sum);
    std::vector<std::string>& notes = details.uneven_regions->notes;
    Measure measure(trial, options_.metric);
    auto activity =
        attempt("", [&] { return processor_activity(measure, options_.rules, "imbalance", notes); });
    if (activity && !std::isnan(unless_blindly_perfect(efficiencies_of(activity->processors).parallel,
                                                       activity->has_blind_spot)))
      details.processors = std::move(activity->processors);
    if (shows(Section::groups) && trial.info().ranks > 1)
      details.groups = attempt("", [&] { return rank_groups(trial, *options); });
    if (details.groups && details.groups->groups.empty()) details.groups.reset();
  }

  void gather_trace(TrialView& trial, FeaturedTrial& details) {
    TimelineOptions options{.rules = options_.rules, .picture = needs(Section::timeline)};
    details.timeline = attempt("Timeline", [&] { return timeline(trial, options); });
    if (!details.timeline || !details.timeline->of_workers()) return;
    options.colouring = Colouring::task;
    details.task_timeline = timeline(trial, options);
    details.tasks_by_device = attempt("", [&] {
      return top_by_device(trial, {options_, TopOrder::usual, top_regions});
    });
  }

  void gather_described() {
    for (const Analysis& analysis : all_analyses()) {
      for (const AnalysisView& view : analysis.views) {
        if (view.report_title.empty() || !results_.sections.has(view.name)) continue;
        if (has_several_trials(analysis)) {
          gather_view(analysis, view, nullptr);
        } else {
          for (const FeaturedTrial& featured : results_.featured)
            gather_view(analysis, view, &featured.trial);
        }
      }
    }
  }

  /// The report's own arguments, as far as the analysis takes them; with a `trial`, that in place of the
  /// selection.
  AnalysisRequest request_for(const Analysis& analysis, const TrialInfo* trial) const {
    const Parameters selection = trials_parameters();
    AnalysisRequest request{analysis.name};
    if (trial != nullptr) request.arguments.push_back({"trials", fmt::format("@{}", number(trial->id))});
    for (const Parameter& parameter : analysis.parameters) {
      const Parameter* own = find_parameter(values_.parameters(), parameter.name);
      if (own == nullptr || own->type != parameter.type ||
          (trial && find_parameter(selection, parameter.name)))
        continue;
      for (std::string& value : values_.texts(parameter.name))
        request.arguments.push_back({parameter.name, std::move(value)});
    }
    return request;
  }

  /// Most views apply to few runs, so the reason for leaving one out is given only to a user who asked.
  void gather_view(const Analysis& analysis, const AnalysisView& view, const TrialInfo* trial) {
    bool is_asked_for = results_.sections.names(view.name);
    for (const Parameter& parameter : analysis.parameters) {
      if (!parameter.is_required || parameter.is_operand) continue;
      if (!is_asked_for && !values_.has(parameter.name)) return;
      is_asked_for = true;
    }
    const AnalysisCall call(for_view(request_for(analysis, trial), view),
                            {.for_people = true, .figure = true});
    auto result = attempt(is_asked_for ? view.report_title : "", [&] { return call.run(reader_); });
    if (result && !result->table.rows.empty())
      results_.described.push_back(
          {&view, trial ? std::optional(trial->id) : std::nullopt, std::move(*result)});
  }

  StoreReader& reader_;
  const ParameterValues& values_;
  AnalysisScope scope_;
  DiagnosisOptions options_;
  ReportResults results_;
};

}  // namespace

ReportResults gather_report(StoreReader& reader, const ParameterValues& values) {
  return Gatherer(reader, values).gather();
}

}  // namespace perfvault
