#include "engine/regression/changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/regression/detector.hpp"
#include "engine/regression/measured_history.hpp"
#include "engine/regression/student.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

std::vector<double> values_of(const History& history, const RunSeries& series) {
  std::vector<double> values;
  values.reserve(series.runs.size());
  for (const std::size_t run : series.runs) values.push_back(history.runs[run].value);
  return values;
}

/// Where the total's level changes.
std::vector<std::size_t> steps_of(const std::vector<Change>& changes, std::size_t series) {
  std::vector<std::size_t> steps;
  for (const Change& change : changes) {
    if (change.series == series && !change.hidden) steps.push_back(change.position);
  }
  return steps;
}

/// Gives one stored series to the detector, and names what it finds.
class SeriesSearch {
 public:
  SeriesSearch(MeasuredHistory& measured, std::size_t series, RegionMatcher& matcher,
               const ActivityClassifier& classifier)
      : measured_(measured),
        index_(series),
        series_(measured.history.series[series]),
        matcher_(matcher),
        classifier_(classifier) {}

  std::vector<Change> run(double least_change) {
    RunData data{values_of(measured_.history, series_), measure(0).additive(), series_.higher_is_better};
    if (!measured_.history.region) {
      data.profile = [this](std::size_t position) { return profile(position); };
      data.follow = [this](const std::vector<std::size_t>& functions) { return follow(functions); };
      data.waits = [this](std::size_t function) {
        const Activity activity = classifier_.activity(matcher_.region(function));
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

  static double divisor(const Measure& measure) {
    return measure.sums_only() ? 1 : processors_sharing(measure);
  }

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
            .worse = !found.hidden && (change > 0) != series_.higher_is_better,
            .hidden = found.hidden,
            .causes = causes_of(found, change),
            .circumstances =
                changed_circumstances(measure(0).trial().reader(), around, found.run - window.begin)};
  }

  MeasuredHistory& measured_;
  std::size_t index_;
  const RunSeries& series_;
  RegionMatcher& matcher_;
  const ActivityClassifier& classifier_;
};

void add_levels_and_outliers(Changes& result, std::size_t index) {
  const RunSeries& series = result.history.series[index];
  if (series.runs.size() < shortest_level) return;
  const Signal signal(values_of(result.history, series));
  for (const Stretch runs : stretches(signal.whole(), steps_of(result.changes, index))) {
    const Level level = signal.level(runs);
    result.levels.push_back({index, runs, level.value});
    for (std::size_t position = runs.begin; position < runs.end; ++position) {
      const bool far = std::abs(relative_change(level.value, signal.value(position))) >= 0.01;
      if (far && !level.holds(signal[position])) result.outliers.push_back(series.runs[position]);
    }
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

  std::vector<std::string> newest;
  for (auto run = result.outliers.rbegin(); run != result.outliers.rend() && newest.size() < 5; ++run)
    newest.push_back(
        fmt::format("{} (@{})", history.runs[*run].trial.name, number(history.runs[*run].trial.id)));
  if (newest.empty()) return;
  result.notes.push_back(fmt::format("{}, left out of the levels: {}{}.",
                                     counted(result.outliers.size(), "outlier"), join(newest, ", "),
                                     result.outliers.size() > newest.size() ? ", ..." : ""));
}

std::string reason(const History& history, const RunSeries& series, const PresentState& state, double limit) {
  using Kind = PresentState::Kind;
  const auto name = [&](std::size_t position) {
    const TrialInfo& trial = history.runs[series.runs[position]].trial;
    return fmt::format("{} (@{})", trial.name, number(trial.id));
  };
  const std::string subject = fmt::format("{}: {}{}", series.label, series.quantity,
                                          series.higher_is_better ? " (higher is better)" : "");
  if (state.kind == Kind::alone) return fmt::format("{}: there is no earlier run to judge by.", series.label);
  const std::string where = state.kind == Kind::worse_level
                                ? "since " + name(state.since)
                                : "in the newest run, " + name(series.runs.size() - 1) + ",";
  const std::string_view conclusion =
      state.fails()                      ? "over the limit of"
      : state.kind == Kind::within_noise ? "within the noise of its runs, though over the limit of"
      : state.kind == Kind::mended       ? "the slowdown before it is mended, to within the limit of"
                                         : "within the limit of";
  const std::string best_runs = name(state.best_runs.begin) +
                                (state.best_runs.size() > 1 ? " to " + name(state.best_runs.end - 1) : "");
  return fmt::format("{} {} is {}, {} the best level ({}, in {}): {} {:g}%.", subject, where,
                     with_unit(state.value, series.unit), worse_or_better(state.worsening),
                     with_unit(state.best, series.unit), best_runs, conclusion, limit * 100);
}

}  // namespace

Changes changes(StoreReader& reader, const std::vector<TrialInfo>& trials, const ChangesOptions& options) {
  RegionMatcher matcher(reader);
  const ActivityClassifier classifier(options.rules);
  MeasuredHistory measured = measure_history(reader, matcher, trials, options);
  Changes result{.notes = measured.history.notes};
  for (std::size_t series = 0; series < measured.history.series.size(); ++series) {
    if (measured.history.series[series].runs.size() < 2 * shortest_level) continue;
    for (Change& change : SeriesSearch(measured, series, matcher, classifier).run(options.least_change))
      result.changes.push_back(std::move(change));
  }
  result.history = std::move(measured.history);
  std::ranges::sort(result.changes, {}, &Change::run);
  for (std::size_t series = 0; series < result.history.series.size(); ++series)
    add_levels_and_outliers(result, series);
  std::ranges::sort(result.outliers);
  add_closing_notes(result);
  return result;
}

Verdict judge_changes(const Changes& found, double limit) {
  Verdict passed, failed{true};
  for (std::size_t index = 0; index < found.history.series.size(); ++index) {
    const RunSeries& series = found.history.series[index];
    if (series.runs.empty()) continue;
    const PresentState state = judge_present(Signal(values_of(found.history, series)),
                                             steps_of(found.changes, index), limit, series.higher_is_better);
    (state.fails() ? failed : passed).reasons.push_back(reason(found.history, series, state, limit));
  }
  if (!failed.reasons.empty()) return failed;
  if (passed.reasons.empty())
    throw NotAvailable("--fail-above has nothing to judge: none of these trials has a value");
  return passed;
}

}  // namespace perfvault
