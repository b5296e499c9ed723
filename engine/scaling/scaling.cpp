#include "engine/scaling/scaling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/nearest_names.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::string_view analysis = "scaling";

std::int64_t size_from(TrialView& trial, const std::string& key) {
  Tags values = trial.tags();
  for (auto& entry : trial.reader().metadata(trial.info(), !values.contains(key)))
    values.emplace(entry.key, entry.value);
  values.emplace("ranks", std::to_string(trial.info().ranks.value_or(0)));
  values.emplace("threads", std::to_string(trial.info().thread_count()));
  const auto found = values.find(key);
  if (found == values.end()) {
    std::vector<std::string> keys;
    for (const auto& entry : values) keys.push_back(entry.first);
    throw NotAvailable(
        fmt::format("{} has no tag or metadata '{}'{}", trial.info().label(), key, did_you_mean(key, keys)));
  }
  const double size = number_in(found->second);
  if (size >= 1 && size < 1e15 && size == std::floor(size)) return static_cast<std::int64_t>(size);
  throw NotAvailable(
      fmt::format("{} has {} = '{}', which is no processor count", trial.info().label(), key, found->second));
}

double largest_total(Measure& measure) {
  measure.require_additive(analysis);
  measure.require_threads(analysis);
  const double largest = statistics(measure.thread_totals()).max;
  if (largest > 0 && measure.trial().info().processors > 0) return largest;
  throw NotAvailable(fmt::format("scaling is not available for {}: its total {} is {}",
                                 measure.trial().info().label(), measure.name(),
                                 std::isnan(largest) ? "unknown" : "zero on every processor"));
}

void add_run(Scaling& result, TrialView& trial, const ScalingOptions& options) {
  const TrialInfo& info = trial.info();
  Measure measure(trial, options.metric_or_time());
  const double runtime = largest_total(measure);
  const std::int64_t processors =
      options.processors_from ? size_from(trial, *options.processors_from) : info.processors.value_or(0);

  if (result.series.empty() || result.series.back().application != info.application ||
      result.series.back().experiment != info.experiment) {
    result.series.push_back({info.application, info.experiment, measure.name(), measure.unit()});
  }
  ScalingSeries& series = result.series.back();
  if (measure.unit() != series.unit) {
    throw NotAvailable(fmt::format("{} has {} in '{}', and the others in '{}'", info.label(), measure.name(),
                                   measure.unit(), series.unit));
  }
  if (lower_case(measure.name()) != lower_case(series.metric)) {
    add_notes(result.notes, {fmt::format("{} mixes the metrics {} and {}.", info.experiment_name(),
                                         series.metric, measure.name())});
  }
  auto point = std::partition_point(series.points.begin(), series.points.end(),
                                    [&](const ScalingPoint& other) { return other.processors < processors; });
  if (point == series.points.end() || point->processors != processors)
    point = series.points.insert(point, {processors});
  point->runs.push_back({info, runtime});
}

void describe_median_run(ScalingPoint& point, StoreReader& reader, const ScalingOptions& options,
                         std::vector<std::string>& notes) {
  std::stable_sort(point.runs.begin(), point.runs.end(),
                   [](auto& a, auto& b) { return a.runtime < b.runtime; });
  const ScalingRun& median = point.runs[(point.runs.size() - 1) / 2];
  point.trial = median.trial;
  point.runtime = median.runtime;

  TrialView trial(reader, point.trial);
  Measure measure(trial, options.metric_or_time());
  const auto processors = processor_activity(measure, options.rules, analysis, notes);
  point.efficiencies = efficiencies_of(processors);
  point.threads_used = processors.size();
  point.mean_parts = mean_parts(processors);
}

std::size_t find_baseline(const ScalingSeries& series, std::optional<std::int64_t> wanted) {
  std::vector<std::string> counts;
  for (const ScalingPoint& point : series.points) {
    if (!wanted || point.processors == *wanted) return counts.size();
    counts.push_back(std::to_string(point.processors));
  }
  throw Error(fmt::format("{}/{} has no run on {} processors; give --baseline one of {}", series.application,
                          series.experiment, wanted.value_or(0), join(counts, ", ")));
}

void compare_with_baseline(ScalingSeries& series, bool weak) {
  const auto baseline = static_cast<double>(series.points[series.baseline].processors);
  const double baseline_runtime = series.points[series.baseline].runtime;
  for (ScalingPoint& point : series.points) {
    const auto processors = static_cast<double>(point.processors);
    point.efficiency = baseline_runtime / point.runtime;
    if (weak) continue;
    point.speedup = baseline_runtime / point.runtime;
    point.ideal_speedup = processors / baseline;
    point.efficiency = point.speedup / point.ideal_speedup;
    point.karp_flatt = karp_flatt(baseline, processors, point.runtime / baseline_runtime);
  }
}

}  // namespace

Efficiencies efficiencies_of(std::span<const ThreadActivity> processors) {
  std::vector<double> working, totals;
  for (const ThreadActivity& processor : processors) {
    working.push_back(processor[Activity::working]);
    totals.push_back(processor.total);
  }
  const Statistics useful = statistics(working);
  const double runtime = statistics(totals).max;
  return {useful.max > 0 ? useful.mean / useful.max : unknown, useful.max / runtime, useful.mean / runtime};
}

double karp_flatt(double baseline, double processors, double time_ratio) {
  const double divisor = (1 - 1 / processors) - time_ratio * (1 - 1 / baseline);
  // Past a divisor of 0 the run has slowed more than any serial fraction could make it.
  if (divisor * (processors - baseline) <= 0) return unknown;
  return (time_ratio / baseline - 1 / processors) / divisor;
}

Scaling scaling(StoreReader& reader, const std::vector<TrialInfo>& trials, const ScalingOptions& options) {
  Scaling result{options.weak};
  for_each_available(reader, by_size(trials), result.notes,
                     [&](TrialView& trial) { add_run(result, trial, options); });
  for (ScalingSeries& series : result.series) {
    for (ScalingPoint& point : series.points) describe_median_run(point, reader, options, result.notes);
    series.baseline = find_baseline(series, options.baseline);
    compare_with_baseline(series, options.weak);
  }
  return result;
}

Table scaling_table(const Scaling& result) {
  const std::string unit = result.series.empty() ? "s" : result.series.front().unit;
  const Audience series_names = shown_if(result.series.size() > 1);
  const Audience strong = shown_if(!result.weak);
  Table table{trial_fields(Audience::programs, {{"application", "Application", Style::name, series_names},
                                                {"experiment", "Experiment", Style::name, series_names},
                                                {"processors", "Processors", Style::count},
                                                {"runs", "Runs", Style::count},
                                                for_programs("metric"),
                                                for_programs("runtime_s", Style::number),
                                                {"max_total", unit == "s" ? "Run time" : "Largest total",
                                                 Style::quantity, Audience::all, unit},
                                                for_programs("runtime_min_s", Style::number),
                                                for_programs("runtime_max_s", Style::number),
                                                {"speedup", "Speedup", Style::number, strong},
                                                {"ideal_speedup", "Ideal", Style::number, strong},
                                                {"efficiency", "Efficiency", Style::percent},
                                                {"karp_flatt", "Karp-Flatt", Style::percent, strong},
                                                {"load_balance", "Load balance", Style::percent},
                                                {"communication_efficiency", "Comm. eff.", Style::percent},
                                                {"parallel_efficiency", "Parallel eff.", Style::percent}}),
              {},
              result.notes};
  for (const ScalingSeries& series : result.series) {
    const auto seconds = [&](double value) { return series.unit == "s" ? value : unknown; };
    for (const ScalingPoint& point : series.points) {
      table.rows.push_back(
          trial_row(point.trial,
                    {series.application, series.experiment, point.processors, count_value(point.runs.size()),
                     series.metric, seconds(point.runtime), point.runtime,
                     seconds(point.runs.front().runtime), seconds(point.runs.back().runtime), point.speedup,
                     point.ideal_speedup, point.efficiency, point.karp_flatt, point.efficiencies.load_balance,
                     point.efficiencies.communication, point.efficiencies.parallel}));
    }
  }
  return table;
}

}  // namespace perfvault
