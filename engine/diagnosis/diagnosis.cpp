#include "engine/diagnosis/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/balance/rank_sums.hpp"
#include "engine/diagnosis/phrases.hpp"
#include "engine/diagnosis/rules.hpp"
#include "engine/diagnosis/verdict.hpp"
#include "engine/metrics/named_metrics.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/error.hpp"
#include "schema/base/mention.hpp"

namespace perfvault {
namespace {

/// Counts closer than this are one job whose number of helper threads varies.
constexpr double least_growth_of_a_study = 1.25;

/// Waiting shows in a time or in cycles. In other counts it does not, so those must be asked for.
void require_time_or_cycles(Measure& measure) {
  TrialView& trial = measure.trial();
  if (find_time(trial) != nullptr || find_counter(trial, HardwareCount::cycles) != nullptr) return;
  throw NotAvailable(
      fmt::format("the processors of {} cannot be judged: neither their time nor their cycles were measured; "
                  "{} chooses another measure",
                  trial.info().label(), mention("metric")));
}

constexpr std::string_view lone_processor =
    "only one processor was measured, and it has no other to wait for";
constexpr std::string_view trace_metric = "trace time";

bool has_threads_only_in_its_trace(TrialView& trial) {
  const StoredMetric* time = find_time(trial);
  return time != nullptr && time->sums_only &&
         std::ranges::find(trial.metrics(), trace_metric, &StoredMetric::name) != trial.metrics().end();
}

/// The trials of one experiment, or of one group of it.
class Examination {
 public:
  Examination(StoreReader& reader, const std::vector<TrialInfo>& trials, const DiagnosisOptions& options,
              Diagnosis& result)
      : reader_(reader), trials_(trials), options_(options), commands_(reader, options_), result_(result) {}

  void run() {
    if (trials_.size() > 1) where_available([&] { find_study(); });
    if (has_study()) where_available([&] { add(find_scaling_losses(study())); });
    if (trials_.size() >= fewest_runs_of_a_history && (!scaling_ || has_study()))
      where_available([&] { search_history(); });

    TrialView trial(reader_, scaling_ ? scaling_->series[0].points.back().trial : trials_.back());
    if (trials_.size() > 1) {
      note(fmt::format("Findings about a single run are for the {}, {}.", scaling_ ? "largest" : "newest",
                       trial.info().label()));
    }
    if (!scaling_ && trials_.size() > 1 && trials_.size() < fewest_runs_of_a_history) {
      note(fmt::format("It takes {} runs to find a slowdown; {} sets fewer side by side.",
                       fewest_runs_of_a_history, mention_command("compare")));
    }
    std::vector<Finding> findings;
    where_available([&] { findings = examine(trial); });
    where_available([&] { examine_gpus(trial, findings); });
    add(findings);
  }

 private:
  void note(std::string text) { add_notes(result_.notes, {std::move(text)}); }
  void add(const std::vector<Finding>& findings) {
    result_.findings.insert(result_.findings.end(), findings.begin(), findings.end());
  }
  bool has_study() const { return scaling_ && !scaling_->pools_unlike_runs; }
  Study study() const { return {reader_, trials_, scaling_.value(), options_, commands_}; }

  void where_available(const std::function<void()>& step) {
    try {
      step();
    } catch (const NotAvailable& reason) {
      note(capitalised(reason.what()) + ".");
    }
  }

  void search_history() {
    const Slowdowns found = find_slowdowns(reader_, trials_, options_, commands_);
    add(found.findings);
    add_notes(result_.notes, found.unlike_runs);
    if (!found.unlike_runs.empty()) {
      add_notes(result_.reservations, {"unlike runs were not compared"});
    } else if (!scaling_) {
      result_.runs_in_history += trials_.size();
    }
  }

  void find_study() {
    if (!options_.processors_from && !trials_.back().processors) {
      note(
          fmt::format("The processors of {} are unknown. If the runs are a scaling study, name the tag that "
                      "counts them with {}.",
                      trials_[0].series_name(), mention("processors_from")));
    }
    const auto differs = [&](const TrialInfo& trial) { return trial.processors != trials_[0].processors; };
    if (!options_.processors_from && std::none_of(trials_.begin(), trials_.end(), differs)) return;
    Scaling found = scaling(reader_, trials_, options_);
    const ScalingSeries& series = found.series.at(0);
    if (static_cast<double>(series.points.back().processors) <
        least_growth_of_a_study * static_cast<double>(series.points[series.baseline].processors)) {
      return;
    }
    if (!options_.weak && !options_.strong && series.looks_weak()) {
      note(
          fmt::format("{} is taken as a weak-scaling study, since a processor works no less at any count; "
                      "if the problem size is fixed, give {}.",
                      trials_[0].series_name(), mention("strong")));
      options_.weak = true;
      found = scaling(reader_, trials_, options_);
    }
    if (found.pools_unlike_runs) add_notes(result_.reservations, {"unlike runs were not compared"});
    result_.weak = result_.weak || options_.weak;
    add_notes(result_.notes, found.notes);
    scaling_ = std::move(found);
  }

  std::vector<Finding> examine(TrialView& trial) {
    if (options_.metric.empty() && has_threads_only_in_its_trace(trial)) {
      options_.metric = trace_metric;
      note(fmt::format("{} has no profiles by thread, so it is judged by the metric '{}'.",
                       trial.info().label(), trace_metric));
    }
    Measure measure(trial, options_.metric);
    if (options_.metric.empty()) require_time_or_cycles(measure);
    measure.require_additive("diagnosis");
    if (has_ranks_without_threads(trial.info())) return examine_rank_sums(measure);
    if (measure.sums_only()) {
      // A warning may say why, as where sampling was forbidden.
      const std::vector<std::string> warnings = trial_warnings(trial);
      add_notes(result_.notes, warnings);
      note(fmt::format("{} has no times by thread, so its balance is unknown{}.", trial.info().label(),
                       warnings.empty()
                           ? "; " + mention_command("record", mention("profile")) + " measures each thread"
                           : ""));
      return find_in_sums(measure, options_.rules, commands_);
    }
    RunCase run(measure, options_.rules, commands_);
    if (!scaling_) add_notes(result_.notes, run.profile.notes);  // a study has told them
    if (!run.matters(run.profile.runtime, 0)) {
      const double period = run.profile.sample_period;
      note(fmt::format("{} ran for only {}, which is too short to judge{}.", trial.info().label(),
                       run.amount(run.profile.runtime),
                       period > 0 ? " from samples about " + run.amount(period) + " apart" : ""));
      result_.has_too_short_run = true;
      return {};
    }
    result_.examined.push_back(trial.info());
    result_.lowest_efficiency = std::min(result_.lowest_efficiency, run.mean_work() / run.profile.runtime);
    apply_rules(run);
    add_notes(result_.notes, run.notes());
    state_limits(run);
    if (auto replicated = has_study() ? find_replicated_work(study(), run) : std::nullopt) add({*replicated});
    return run.findings();
  }

  std::vector<Finding> examine_rank_sums(Measure& measure) {
    const TrialInfo& trial = measure.trial().info();
    const MeanRank mean = mean_rank(measure, options_.rules, result_.notes);
    if (!(mean.runtime > (measure.unit() == "s" ? least_seconds : 0))) {
      note(fmt::format("{} ran for only {}, which is too short to judge.", trial.label(),
                       amount_phrase(mean.runtime, measure.name(), measure.unit())));
      result_.has_too_short_run = true;
      return {};
    }
    result_.examined.push_back(trial);
    result_.lowest_efficiency = std::min(result_.lowest_efficiency, mean.parallel_efficiency());
    if (mean.blind_spot) result_.blind_spot = mean.blind_spot->reason;
    if (trial.ranks == 1) result_.blind_spot = lone_processor;
    add_notes(result_.reservations, {"they hold no rank's or thread's own times"});
    if (!trial_warnings(measure.trial()).empty())
      add_notes(result_.reservations, {"the measurements have warnings"});
    return find_in_rank_sums(measure, mean, options_.rules, commands_);
  }

  void examine_gpus(TrialView& trial, std::vector<Finding>& findings) {
    GpuJudgement gpus = add_gpu_findings(trial, options_.rules, commands_, findings);
    if (!gpus.note.empty()) note(std::move(gpus.note));
    if (!gpus.from_trace) return;
    // A lone host thread has its GPU to wait for.
    if (result_.blind_spot == lone_processor) result_.blind_spot.clear();
    if (result_.examined.empty() || result_.examined.back().id != trial.info().id) {
      result_.examined.push_back(trial.info());
      add_notes(result_.reservations, {"the host could not be judged"});
    }
    add_notes(result_.reservations, {"a trace cannot show how well a kernel uses its GPU"});
  }

  void state_limits(const RunCase& run) {
    if (const auto& blind = run.profile.blind_spot) {
      result_.blind_spot = blind->reason;
      note(blind->note);
    } else if (run.processors() == 1) {
      result_.blind_spot = lone_processor;
    }
    if (!run.profile.is_wall_clock && run.profile.metric != trace_metric)
      add_notes(result_.reservations,
                {fmt::format("the metric {} leaves out time asleep", run.profile.metric)});
    if (!trial_warnings(run.trial).empty())
      add_notes(result_.reservations, {"the measurements have warnings"});
  }

  void apply_rules(RunCase& run) {
    find_startup_cost(run);
    find_oversubscription(run);
    // A task runtime moves work to whoever is free, so its imbalance shows as idle workers.
    if (run.has_task_workers()) return find_task_losses(run);
    const bool in_study = has_study() && !run.groups.empty();
    find_groups(run, in_study ? groups_at_smaller_counts(reader_, study().scaling.series[0], options_) : "");
    find_rank_imbalance(run);
    find_late_ranks(run);
    find_thread_imbalance(run);
    find_openmp_overhead(run);
    find_common_costs(run);
  }

  StoreReader& reader_;
  const std::vector<TrialInfo>& trials_;
  DiagnosisOptions options_;
  Commands commands_;
  Diagnosis& result_;
  std::optional<Scaling> scaling_;
};

void rank(std::vector<Finding>& findings) {
  const auto weight = [](const Finding& finding) {
    return std::pair(std::isnan(finding.seconds) ? -1 : finding.seconds, finding.share);
  };
  std::stable_sort(findings.begin(), findings.end(),
                   [&](const Finding& a, const Finding& b) { return weight(a) > weight(b); });
}

}  // namespace

std::string_view word(Scope scope) {
  constexpr std::array<std::string_view, 3> words{"run", "study", "history"};
  return words[static_cast<std::size_t>(scope)];
}

Diagnosis diagnose(StoreReader& reader, const std::vector<TrialInfo>& trials,
                   const DiagnosisOptions& options) {
  if (!options.metric.empty()) {
    std::vector<std::string> refusals;
    for_each_available(reader, trials, refusals, [&](TrialView& trial) {
      Measure(trial, options.metric).require_additive("diagnosis");
    });
  }
  std::map<std::string, std::vector<TrialInfo>> by_series;
  for (const TrialInfo& trial : trials) by_series[trial.series_name()].push_back(trial);
  Diagnosis result;
  for (const auto& series : by_series) Examination(reader, series.second, options, result).run();
  rank(result.findings);

  const auto of_runs = std::count_if(result.findings.begin(), result.findings.end(),
                                     [](const Finding& finding) { return finding.scope == Scope::run; });
  if (result.findings.size() > 1 && static_cast<std::size_t>(of_runs) < result.findings.size()) {
    result.notes.emplace_back(
        "The seconds of one run's findings add up; those of a study or a history overlap with the others.");
  }
  result.verdict = verdict_on(trials, result);
  return result;
}

Table diagnosis_table(const Diagnosis& diagnosis, std::string_view store) {
  Table table{trial_fields(Audience::programs, {{"finding", "Finding", Style::text},
                                                for_programs("scope"),
                                                for_programs("event"),
                                                {"seconds", "At stake", Style::quantity, Audience::all, "s"},
                                                {"share", "Of the run", Style::percent},
                                                {"message", "Evidence", Style::sentence},
                                                for_programs("command"),
                                                for_programs("query")}),
              {},
              diagnosis.notes};
  std::vector<std::string> groups;
  for (const Finding& finding : diagnosis.findings) {
    groups.push_back(finding.trial.group);
    table.rows.push_back(trial_row(
        finding.trial,
        {finding.id, std::string(word(finding.scope)), text_or_null(finding.event), finding.seconds,
         finding.share, finding.message, command_line(finding.command, store), sql_query(finding.command)}));
  }
  add_group_column(table, groups);
  return table;
}

}  // namespace perfvault
