#include "engine/regression/changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "engine/regression/detector.hpp"
#include "engine/regression/kernel_changes.hpp"
#include "engine/regression/measured_history.hpp"
#include "engine/regression/student.hpp"
#include "engine/regression/two_levels.hpp"
#include "schema/base/error.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"
#include "schema/rules/kernel_names.hpp"
#include "schema/store/query.hpp"

namespace perfvault {
namespace {

/// Gives one stored series to the detector, and names what it finds.
class SeriesSearch {
 public:
  SeriesSearch(MeasuredHistory& measured, std::size_t series, RegionMatcher& matcher,
               const ActivityRules& rules)
      : measured_(measured),
        index_(series),
        series_(measured.history.series[series]),
        matcher_(matcher),
        rules_(rules) {}

  std::vector<Change> run(double least_change) {
    RunData data{measured_.history.values(series_), measure(0).additive(), series_.higher_is_better};
    if (!measured_.history.region) {
      data.profile = [this](std::size_t position) { return profile(position); };
      data.follow = [this](const std::vector<std::size_t>& functions) { return follow(functions); };
      const ActivityClassifier classifier(with_stored_rules(measure(0).trial(), rules_));
      data.waits = [this, classifier](std::size_t function) {
        const Activity activity = classifier.activity(matcher_.region(function));
        return activity == Activity::communication || activity == Activity::idle;
      };
    }
    const std::vector<DetectedChange> found = detect_changes(data, least_change);
    std::vector<Change> changes;
    for (std::size_t at = 0; at < found.size(); ++at) {
      const Stretch both{at == 0 ? 0 : found[at - 1].run,
                         at + 1 == found.size() ? series_.runs.size() : found[at + 1].run};
      changes.push_back(describe(found[at], both));
    }
    return changes;
  }

 private:
  Measure& measure(std::size_t position) const { return measured_.trials[series_.runs[position]]->measure; }

  static double divisor(Measure& measure) { return std::fmax(1, processors_sharing(measure)); }

  std::vector<RegionValue> profile(std::size_t position) {
    Measure& measured = measure(position);
    std::map<std::size_t, double> weights;
    if (!measured.additive()) {
      Measure time(measured.trial(), "");
      for (const MatchedRegion& one : matcher_.profile(time))
        weights[one.function] = one.exclusive / time.sum();
    }
    const bool has_peaks = measured.unit() == "s" && !measured.sums_only();
    std::vector<RegionValue> values;
    for (const MatchedRegion& one : matcher_.profile(measured)) {
      values.push_back({one.function, one.exclusive / divisor(measured),
                        has_peaks ? one.exclusive_peak : unknown,
                        weights.empty() ? unknown : weights[one.function]});
    }
    return values;
  }

  /// Run by run, since a trial's rows share pages of the store. An unknown value is taken as the one before.
  std::vector<std::vector<double>> follow(const std::vector<std::size_t>& functions) {
    std::vector<std::vector<double>> values(functions.size());
    for (std::size_t position = 0; position < series_.runs.size(); ++position) {
      for (std::size_t at = 0; at < functions.size(); ++at) {
        const auto region = matcher_.find(measure(position), functions[at]);
        const double value = region ? region->exclusive / divisor(measure(position)) : 0;
        values[at].push_back(std::isfinite(value) ? value : position > 0 ? values[at].back() : 0);
      }
    }
    return values;
  }

  std::vector<Cause> causes_of(const DetectedChange& found, double change) {
    if (const auto& region = measured_.history.region)
      return {{*region, region->short_name, found.before, found.after, change}};
    matcher_.profile(measure(found.run));  // so that regions are named as in this run
    std::vector<std::size_t> functions;
    functions.reserve(found.causes.size());
    for (const RegionShift& shift : found.causes) functions.push_back(shift.region);
    const auto labels = matcher_.labels(functions);
    std::vector<Cause> causes;
    for (const RegionShift& shift : found.causes)
      causes.push_back({matcher_.region(shift.region), labels[causes.size()], shift.before, shift.after,
                        shift.contribution});
    return causes;
  }

  Change describe(const DetectedChange& found, Stretch both) {
    const Stretch window = runs_around(found.run, both);
    std::vector<TrialInfo> around;
    for (std::size_t position = window.begin; position < window.end; ++position)
      around.push_back(measure(position).trial().info());
    const double change = relative_change(found.before, found.after);
    return {.series = index_,
            .position = found.run,
            .run = series_.runs[found.run],
            .previous_run = series_.runs[found.run - 1],
            .runs_before = found.run - both.begin,
            .runs_after = both.end - found.run,
            .before = found.before,
            .after = found.after,
            .change = change,
            .p_value = found.p_value,
            .worse = series_.direction_known && !found.hidden && (change > 0) != series_.higher_is_better,
            .hidden = found.hidden,
            .causes = causes_of(found, change),
            .metadata = metadata_that_changed(measure(0).trial().reader(), around, found.run - window.begin)};
  }

  MeasuredHistory& measured_;
  std::size_t index_;
  const RunSeries& series_;
  RegionMatcher& matcher_;
  const ActivityRules& rules_;
};

void note_two_levels(StoreReader& reader, Changes& result, const RunSeries& series, const TwoLevels& found) {
  const Pool runs = result.history.pool(series);
  std::vector<bool> marked = found.higher;
  const bool higher_is_rare = 2 * std::ranges::count(marked, true) <= std::ssize(marked);
  const bool higher = series.direction_known ? !series.higher_is_better : higher_is_rare;
  if (!higher) marked.flip();
  const auto count = static_cast<std::size_t>(std::ranges::count(marked, true));
  const std::string metadata = metadata_of_marked_runs(reader, runs, marked);
  result.notes.push_back(
      fmt::format("{} has two levels: {} of its {} are {:.1f}% {} than the others, which counts as noise. {}",
                  series.label, count, counted(marked.size(), "run"),
                  100 * (higher ? found.gap : found.gap / (1 + found.gap)), higher ? "higher" : "lower",
                  metadata.empty()
                      ? "No tag or metadata goes with them."
                      : fmt::format("They go with {}; {} keeps them apart.", metadata, mention("group_by"))));
}

void add_levels_and_outliers(StoreReader& reader, Changes& result, std::size_t index) {
  const RunSeries& series = result.history.series[index];
  if (series.runs.size() < shortest_level) return;
  const Signal signal(result.history.values(series));
  const std::vector<Stretch> levels = stretches(signal.whole(), result.steps(index));
  for (const Stretch runs : levels) {
    const Level level = signal.level(runs);
    result.levels.push_back({index, runs, level.value});
    for (std::size_t position = runs.begin; position < runs.end; ++position) {
      const bool far = std::abs(relative_change(level.value, signal.value(position))) >= 0.01;
      if (far && !level.holds(signal[position])) result.outliers.push_back(series.runs[position]);
    }
  }
  if (!series.unlike.empty()) return;
  if (const auto two = find_two_levels(signal, levels)) note_two_levels(reader, result, series, *two);
}

void mark_accepted(StoreReader& reader, Changes& result) {
  std::set<TrialId> tagged;
  Query query(
      reader.connection(),
      "SELECT trial_id FROM tag WHERE key = 'accepted' AND lower(value) NOT IN ('no', 'false', '0', '')");
  while (query.next()) tagged.insert(TrialId{query.integer(0)});
  for (std::size_t index = 0; index < result.history.series.size(); ++index) {
    const std::vector<std::size_t>& runs = result.history.series[index].runs;
    for (std::size_t position = 0; position < runs.size(); ++position) {
      if (tagged.contains(result.history.runs[runs[position]].trial.id)) result.accepted[index] = position;
    }
  }
  for (Change& change : result.changes) {
    const auto accepted = result.accepted.find(change.series);
    change.accepted = accepted != result.accepted.end() && change.position <= accepted->second;
  }
}

void add_closing_notes(Changes& result) {
  const History& history = result.history;
  const auto short_series = static_cast<std::size_t>(std::ranges::count_if(
      history.series, [](const RunSeries& one) { return one.runs.size() < 2 * shortest_level; }));
  if (short_series > 0) {
    result.notes.push_back(fmt::format(
        "A change needs {} runs on each side, and {} too short for one{}.", shortest_level,
        history.series.size() == 1 ? "this series is"
                                   : fmt::format("{} of the {} series {}", short_series,
                                                 history.series.size(), short_series == 1 ? "is" : "are"),
        history.series.size() == 1 ? "" : " (each experiment, processor count and group is a series)"));
  }
  if (result.changes.empty() && short_series < history.series.size())
    result.notes.push_back(fmt::format("No change beyond noise in {}.", counted(history.runs.size(), "run")));

  for (const RunSeries& series : history.series) {
    if (!series.direction_known) add_notes(result.notes, {ask_for_direction(series.metric) + "."});
  }

  std::vector<std::string> newest;
  for (auto run = result.outliers.rbegin(); run != result.outliers.rend() && newest.size() < 5; ++run)
    newest.push_back(
        fmt::format("{} (@{})", history.runs[*run].trial.name, number(history.runs[*run].trial.id)));
  if (newest.empty()) return;
  result.notes.push_back(fmt::format("{}, left out of the levels: {}{}.",
                                     counted(result.outliers.size(), "outlier"), join(newest, ", "),
                                     result.outliers.size() > newest.size() ? ", ..." : ""));
}

}  // namespace

std::vector<std::size_t> Changes::steps(std::size_t series) const {
  std::vector<std::size_t> positions;
  for (const Change& change : changes) {
    if (change.series == series && !change.hidden) positions.push_back(change.position);
  }
  return positions;
}

Changes changes(StoreReader& reader, const std::vector<TrialInfo>& trials, const ChangesOptions& options) {
  RegionMatcher matcher(reader);
  MeasuredHistory measured = measure_history(reader, matcher, trials, options);
  Changes result{.notes = measured.history.notes};
  for (std::size_t series = 0; series < measured.history.series.size(); ++series) {
    if (measured.history.series[series].runs.size() < 2 * shortest_level) continue;
    for (Change& change : SeriesSearch(measured, series, matcher, options.rules).run(options.least_change))
      result.changes.push_back(std::move(change));
  }
  result.history = std::move(measured.history);
  std::ranges::sort(result.changes, {}, &Change::run);
  for (std::size_t series = 0; series < result.history.series.size(); ++series)
    add_levels_and_outliers(reader, result, series);
  mark_accepted(reader, result);
  std::ranges::sort(result.outliers);
  add_closing_notes(result);
  const auto& series = result.history.series;
  const bool follows_host = options.metric.empty() && options.event.empty() && !series.empty() &&
                            series[0].metric != gpu_time_metric;
  if (follows_host && has_kernel_metric(reader, result.history.runs.back().trial)) {
    ChangesOptions on_gpu = options;
    on_gpu.metric = gpu_time_metric;
    TrialView newest(reader, result.history.runs.back().trial);
    const ActivityClassifier classifier(with_stored_rules(newest, options.rules));
    add_kernel_causes(result, changes(reader, trials, on_gpu), classifier);
  }
  return result;
}

}  // namespace perfvault
