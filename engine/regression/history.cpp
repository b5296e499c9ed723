#include "engine/regression/history.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <tuple>

#include "engine/parameters.hpp"
#include "engine/regression/measured_history.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/error.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_trial_notes = 10;

class HistoryReader {
 public:
  HistoryReader(StoreReader& reader, RegionMatcher& matcher, const std::vector<TrialInfo>& trials,
                const HistoryOptions& options)
      : reader_(reader), parameters_(reader), followed_(matcher, trials, options), options_(options) {}

  MeasuredHistory read(const std::vector<TrialInfo>& trials) {
    history_.order_by = options_.order_by;
    if (trials.empty()) return {std::move(history_)};
    for (const std::string& key : options_.group_by) parameters_.expect(trials, key);
    history_.runs.reserve(trials.size());

    const auto add = [&](TrialView& trial) { add_run(trial.info()); };
    if (options_.order_by.empty()) {
      for_each_available(reader_, trials, history_.notes, add);
      find_unmeasured(trials);
    } else {
      const std::vector<TrialInfo> ordered = in_tag_order(trials);
      for_each_available(reader_, ordered, history_.notes, add);
      find_unmeasured(ordered);
    }
    history_.region = followed_.region();
    label_series();
    add_closing_notes();
    note_unlike_runs();
    return {std::move(history_), std::move(trials_)};
  }

 private:
  std::vector<TrialInfo> in_tag_order(const std::vector<TrialInfo>& trials) {
    parameters_.expect(trials, options_.order_by);
    std::vector<const TrialInfo*> tagged;
    std::vector<std::string> values;
    for (const TrialInfo& trial : trials) {
      const auto value = parameters_.value(trial, options_.order_by);
      if (!value) continue;
      tagged.push_back(&trial);
      values.push_back(order_values_[trial.id] = *value);
    }
    if (tagged.size() < trials.size()) {
      history_.notes.push_back(fmt::format(
          "Left out: {} without '{}'.", counted(trials.size() - tagged.size(), "trial"), options_.order_by));
    }
    history_.numeric_order = are_numbers(values);
    std::vector<TrialInfo> ordered;
    for (const std::size_t at : order_of(values)) ordered.push_back(*tagged[at]);
    return ordered;
  }

  void find_unmeasured(const std::vector<TrialInfo>& trials) {
    std::set<std::pair<std::string_view, std::string_view>> experiments;
    for (const RunSeries& series : history_.series) {
      if (series.runs.empty()) continue;
      const TrialInfo& trial = history_.runs[series.runs.back()].trial;
      experiments.emplace(trial.application, trial.experiment);
    }
    for (auto trial = trials.rbegin(); trial != trials.rend() && !experiments.empty(); ++trial) {
      if (experiments.erase({trial->application, trial->experiment}) == 0) continue;
      const auto is_measured = [&](const HistoryRun& run) {
        return run.trial.id == trial->id && std::isfinite(run.value);
      };
      if (std::none_of(history_.runs.rbegin(), history_.runs.rend(), is_measured))
        history_.unmeasured = trial->label();
    }
  }

  void add_run(const TrialInfo& info) {
    auto trial = std::make_unique<MeasuredTrial>(reader_, info, followed_.options());
    Measure& measure = trial->measure;
    trial_notes_.add(measure.notes(), history_.notes);
    const auto [value, summed] = followed_.read(measure);
    const std::size_t series = series_of(measure, summed);
    if (std::isfinite(value)) history_.series[series].runs.push_back(history_.runs.size());
    history_.runs.push_back({info, series, options_.order_by.empty() ? "" : order_values_[info.id], value});
    trials_.push_back(std::move(trial));
  }

  std::size_t series_of(Measure& measure, bool summed) {
    const TrialInfo& info = measure.trial().info();
    std::vector<ParameterValue> values;
    for (const std::string& key : options_.group_by) values.push_back(parameters_.value(info, key));
    const std::string group = group_label(options_.group_by, values);

    auto& candidates = series_by_key_[{info.application, info.experiment, info.processors, group}];
    for (const std::size_t series : candidates) {
      const FirstTrial& first_trial = first_trials_[series];
      if (first_trial.summed != summed || !are_comparable(*first_trial.measure, measure)) continue;
      if (measure.name() != first_trial.measure->name() &&
          lower_case(measure.name()) != lower_case(first_trial.measure->name()))
        add_notes(history_.notes, {fmt::format("Time is {} in some trials and {} in others.",
                                               first_trial.measure->name(), measure.name())});
      return series;
    }
    candidates.push_back(first_trials_.size());
    first_trials_.push_back({&measure, summed});
    const auto better = options_.higher_is_better ? options_.higher_is_better : is_higher_better(measure);
    history_.series.push_back({.group = group,
                               .metric = measure.name(),
                               .unit = measure.unit(),
                               .quantity = followed_.quantity(measure, summed),
                               .higher_is_better = better.value_or(false),
                               .direction_known = better.has_value()});
    return candidates.back();
  }

  void label_series() {
    std::vector<std::vector<std::string>> parts;
    for (std::size_t at = 0; at < first_trials_.size(); ++at) {
      const TrialInfo& info = first_trials_[at].measure->trial().info();
      parts.push_back(
          {info.experiment_name(),
           info.processors ? counted(static_cast<std::size_t>(*info.processors), "processor") : "",
           history_.series[at].group, history_.series[at].quantity});
    }
    for (std::size_t part = 0; part < parts[0].size(); ++part) {
      const bool differs =
          std::ranges::any_of(parts, [&](const auto& one) { return one[part] != parts[0][part]; });
      for (std::size_t at = 0; at < parts.size(); ++at) {
        const bool shown = differs || (part == 0 && parts.size() == 1);
        std::string& label = history_.series[at].label;
        if (shown && !parts[at][part].empty()) label += (label.empty() ? "" : ", ") + parts[at][part];
      }
    }
  }

  void add_closing_notes() {
    trial_notes_.close(history_.notes);
    std::set<std::string> quantities;
    std::size_t valued = 0;
    for (const RunSeries& series : history_.series) {
      quantities.insert(series.unit.empty() ? series.quantity
                                            : fmt::format("{} ({})", series.quantity, series.unit));
      valued += series.runs.size();
    }
    if (quantities.size() > 1) {
      history_.notes.push_back(
          fmt::format("These trials measure different things, so they are separate series: {}.",
                      join({quantities.begin(), quantities.end()}, "; ")));
    } else if (first_trials_[0].summed) {
      history_.notes.emplace_back("These trials have sums only, so a value is a sum over all threads.");
    }
    if (valued < history_.runs.size()) {
      history_.notes.push_back(fmt::format("There is no value for {}, where {}it is unknown.",
                                           counted(history_.runs.size() - valued, "trial"),
                                           options_.event.empty() ? "" : "the region is absent or "));
    }
  }

  /// Of many series the longest are searched, which bounds the metadata that is read.
  void note_unlike_runs() {
    constexpr std::size_t most_searched = 32;
    std::vector<RunSeries*> longest;
    for (RunSeries& series : history_.series) longest.push_back(&series);
    std::ranges::stable_sort(longest, std::greater{}, [](const RunSeries* one) { return one->runs.size(); });
    longest.resize(std::min(longest.size(), most_searched));
    for (RunSeries* series : longest) {
      const auto unlike = find_unlike_series(reader_, history_.pool(*series));
      if (!unlike) continue;
      series->unlike = unlike->describe("The runs of " + series->label, series->unit, "group_by");
      history_.notes.push_back(series->unlike);
      return;
    }
  }

  /// The first trial of a series.
  struct FirstTrial {
    const Measure* measure;
    bool summed;
  };

  StoreReader& reader_;
  ParameterLookup parameters_;
  FollowedValue followed_;
  const HistoryOptions& options_;
  History history_;
  std::vector<std::unique_ptr<MeasuredTrial>> trials_;
  std::map<TrialId, std::string> order_values_;
  TrialNotes trial_notes_;
  std::vector<FirstTrial> first_trials_;
  std::map<std::tuple<std::string, std::string, std::optional<std::int64_t>, std::string>,
           std::vector<std::size_t>>
      series_by_key_;
};

}  // namespace

void TrialNotes::add(const std::vector<std::string>& more, std::vector<std::string>& notes) {
  for (const std::string& note : more) {
    if (seen_.insert(note).second && seen_.size() <= most_trial_notes) notes.push_back(note);
  }
}

void TrialNotes::close(std::vector<std::string>& notes) const {
  if (seen_.size() <= most_trial_notes) return;
  notes.push_back(
      fmt::format("Not shown: {} on single trials.", counted(seen_.size() - most_trial_notes, "more note")));
}

std::string History::unit() const {
  const bool same =
      std::ranges::all_of(series, [&](const RunSeries& one) { return one.unit == series[0].unit; });
  return same && !series.empty() ? series[0].unit : "";
}

std::vector<double> History::values(const RunSeries& one) const {
  std::vector<double> values;
  values.reserve(one.runs.size());
  for (const std::size_t run : one.runs) values.push_back(runs[run].value);
  return values;
}

Pool History::pool(const RunSeries& one) const {
  Pool pool;
  pool.reserve(one.runs.size());
  for (const std::size_t run : one.runs) pool.push_back({&runs[run].trial, runs[run].value});
  return pool;
}

Value History::order_value(const HistoryRun& run) const {
  if (!numeric_order) return text_or_null(run.order_value);
  if (const auto whole = parse_integer(trim(run.order_value))) return *whole;
  return number_in(run.order_value);
}

MeasuredHistory measure_history(StoreReader& reader, RegionMatcher& matcher,
                                const std::vector<TrialInfo>& trials, const HistoryOptions& options) {
  return HistoryReader(reader, matcher, trials, options).read(trials);
}

History history(StoreReader& reader, const std::vector<TrialInfo>& trials, const HistoryOptions& options) {
  RegionMatcher matcher(reader);
  return measure_history(reader, matcher, trials, options).history;
}

Table history_table(const History& history) {
  const bool alike = std::ranges::all_of(
      history.series, [&](const RunSeries& one) { return one.quantity == history.series[0].quantity; });
  Table table{.notes = history.notes};
  table.fields = trial_fields(
      Audience::all, {{"started_at", "Started"},
                      {"order_value", history.order_by, Style::name, shown_if(!history.order_by.empty())},
                      {"series", "Series", Style::name, shown_if(history.series.size() > 1)},
                      {"value", alike && !history.series.empty() ? history.series[0].quantity : "Value",
                       Style::quantity, Audience::all, history.unit()},
                      for_programs("metric"),
                      for_programs("unit"),
                      for_programs("event"),
                      for_programs("application"),
                      for_programs("experiment"),
                      for_programs("processors", Style::id),
                      for_programs("group")});
  const Value event = history.region ? Value(history.region->name) : Value();
  table.rows.reserve(history.runs.size());
  for (const HistoryRun& run : history.runs) {
    const RunSeries& series = history.series[run.series];
    table.rows.push_back(trial_row(
        run.trial, {run.trial.started_at, history.order_value(run), series.label, run.value, series.metric,
                    text_or_null(series.unit), event, run.trial.application, run.trial.experiment,
                    optional_value(run.trial.processors), text_or_null(series.group)}));
  }
  return table;
}

}  // namespace perfvault
