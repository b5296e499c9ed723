#include "engine/scaling/scaling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/balance/rank_sums.hpp"
#include "engine/experiments/unlike_runs.hpp"
#include "engine/like_notes.hpp"
#include "engine/nearest_names.hpp"
#include "engine/scaling/study_settings.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/error.hpp"
#include "schema/base/mention.hpp"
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
  throw NotAvailable(fmt::format("{} has {} = '{}', which is not a processor count", trial.info().label(),
                                 key, found->second));
}

double largest_total(Measure& measure) {
  measure.require_additive(analysis);
  // The time of a whole run is known where it was clocked from outside.
  if (measure.sums_only() && measure.unit() == "s" && measure.total() > 0) return measure.total();
  measure.require_threads(analysis);
  const double largest = statistics(measure.thread_totals()).max;
  if (largest > 0) return largest;
  throw NotAvailable(fmt::format("scaling is not available for {}: its total {} is {}",
                                 measure.trial().info().label(), measure.name(),
                                 std::isnan(largest) ? "unknown" : "zero on every processor"));
}

std::int64_t size_of(TrialView& trial, const ScalingOptions& options) {
  if (options.processors_from) return size_from(trial, *options.processors_from);
  const std::int64_t processors = options.rules.processors
                                      ? std::ranges::count(processor_flags(trial, options.rules), true)
                                      : trial.info().processors.value_or(0);
  if (processors > 0) return processors;
  throw NotAvailable(
      fmt::format("scaling is not available for {}: its processors are unknown; name a tag with {}",
                  trial.info().label(), mention("processors_from")));
}

void add_run(Scaling& result, TrialView& trial, const ScalingOptions& options) {
  const TrialInfo& info = trial.info();
  Measure measure(trial, options.metric_or_time());
  const double runtime = largest_total(measure);
  const std::int64_t processors = size_of(trial, options);
  const auto is_of_series = [&](const ScalingSeries& series) {
    return series.application == info.application && series.name() == info.series_name();
  };
  if (result.series.empty() || !is_of_series(result.series.back())) {
    result.series.push_back({info.application, info.experiment, measure.name(), measure.unit()});
  }
  ScalingSeries& series = result.series.back();
  if (measure.unit() != series.unit) {
    throw NotAvailable(fmt::format("{} has {} in '{}', and the others in '{}'", info.label(), measure.name(),
                                   measure.unit(), series.unit));
  }
  if (lower_case(measure.name()) != lower_case(series.metric)) {
    add_notes(result.notes, {fmt::format("{} mixes the metrics {} and {}.", info.series_name(), series.metric,
                                         measure.name())});
  }
  auto point = std::partition_point(series.points.begin(), series.points.end(),
                                    [&](const ScalingPoint& other) { return other.processors < processors; });
  if (point == series.points.end() || point->processors != processors)
    point = series.points.insert(point, {.processors = processors, .trial = info});
  point->runs.push_back({info, runtime});
}

/// Load balance needs the most that any one rank works, which maxima of paths do not give.
void describe_mean_rank(ScalingPoint& point, Measure& measure, const ScalingOptions& options,
                        std::vector<std::string>& notes) {
  const MeanRank mean = mean_rank(measure, options.rules, notes);
  point.has_blind_spot = mean.blind_spot.has_value();
  point.threads_used = static_cast<std::size_t>(point.trial.ranks.value_or(0));
  point.mean_parts = mean.activity.parts;
  point.efficiencies.parallel = mean.parallel_efficiency();
  add_notes(notes,
            {fmt::format("{} has no rank's own times, so its parallel efficiency cannot be divided into "
                         "load balance and communication efficiency.",
                         point.trial.experiment_name())});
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
  if (!measure.knows_callees()) {
    point.mean_parts.fill(unknown);
    return add_notes(notes, measure.notes());
  }
  if (has_ranks_without_threads(point.trial) && point.trial.ranks >= point.processors)
    return describe_mean_rank(point, measure, options, notes);
  if (measure.sums_only()) {
    if (std::abs(measure.sum() - point.runtime) <= 1e-9 * point.runtime)
      point.sum_factor = static_cast<double>(point.processors);
    point.mean_parts.fill(unknown);
    return add_notes(notes, {fmt::format("{} has no times by thread, so its parallel efficiency is unknown.",
                                         point.trial.series_name())});
  }
  const auto [processors, has_blind_spot] = processor_activity(measure, options.rules, analysis, notes);
  point.has_blind_spot = has_blind_spot;
  point.threads_used = processors.size();
  point.mean_parts = mean_parts(processors);
  if (!options.processors_from || point.threads_used >= static_cast<std::size_t>(point.processors)) {
    point.efficiencies = efficiencies_of(processors);
  } else {
    add_notes(notes,
              {fmt::format("In {}, fewer threads were measured than {} counts, so the parallel efficiency "
                           "of all of them is unknown.",
                           point.trial.series_name(), *options.processors_from)});
  }
}

/// A median over unlike runs would stand for none of them.
void note_unlike_runs(const ScalingSeries& series, StoreReader& reader, Scaling& result) {
  std::vector<Pool> pools;
  for (const ScalingPoint& point : series.points) {
    Pool& pool = pools.emplace_back();
    for (const ScalingRun& run : point.runs) pool.push_back({&run.trial, run.runtime});
  }
  if (const auto unlike = find_unlike_repeats(reader, pools)) {
    const ScalingPoint& point = series.points[unlike->pool];
    const std::string subject = fmt::format("The {} runs of {} on {}", point.runs.size(), series.name(),
                                            counted(static_cast<std::size_t>(point.processors), "processor"));
    result.notes.push_back(unlike->describe(subject, series.unit, "group_by"));
    result.pools_unlike_runs = true;
  }
}

std::size_t find_baseline(const ScalingSeries& series, std::optional<std::int64_t> wanted) {
  std::vector<std::string> counts;
  for (const ScalingPoint& point : series.points) {
    if (!wanted || point.processors == *wanted) return counts.size();
    counts.push_back(std::to_string(point.processors));
  }
  throw Error(fmt::format("{} has no run on {} processors; give {} one of {}", series.name(),
                          wanted.value_or(0), mention("baseline"), join(counts, ", ")));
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

double karp_flatt(double baseline, double processors, double time_ratio) {
  const double divisor = (1 - 1 / processors) - time_ratio * (1 - 1 / baseline);
  // Past a divisor of 0 the run has slowed more than any serial fraction could make it.
  if (divisor * (processors - baseline) <= 0) return unknown;
  return (time_ratio / baseline - 1 / processors) / divisor;
}

bool ScalingSeries::looks_weak() const {
  constexpr double least_share = 0.85;
  const auto work = [](const ScalingPoint& point) {
    return point.mean_parts[static_cast<std::size_t>(Activity::working)];
  };
  const auto keeps_its_work = [&](const ScalingPoint& point) {
    return work(point) / work(points[0]) >= least_share;
  };
  return points.back().processors >= 2 * points[0].processors && std::ranges::all_of(points, keeps_its_work);
}

Scaling scaling(StoreReader& reader, const std::vector<TrialInfo>& trials, const ScalingOptions& options) {
  Scaling result{options.weak};
  for_each_available(reader, by_size(trials), result.notes,
                     [&](TrialView& trial) { add_run(result, trial, options); });
  for (ScalingSeries& series : result.series) {
    for (ScalingPoint& point : series.points) describe_median_run(point, reader, options, result.notes);
    if (series.points.size() == 1 && series.points[0].threads_used == 1) {
      result.notes.push_back(fmt::format(
          "{} has one processor, so it cannot show a loss of parallel efficiency.", series.name()));
    }
    note_unlike_runs(series, reader, result);
    series.changing_threads = changing_threads(reader, series, options);
    if (!series.changing_threads.empty()) {
      add_notes(result.cautions,
                {fmt::format("In {}/{}, a processor is a rank with all its threads, and {}. So the "
                             "efficiencies compare ranks of unequal power.",
                             series.application, series.experiment, series.changing_threads)});
    }
    series.baseline = find_baseline(series, options.baseline);
    compare_with_baseline(series, options.weak);
  }
  merge_like_notes(result.notes);
  add_notes(result.notes, result.cautions);
  return result;
}

Table scaling_table(const Scaling& result) {
  const std::string unit = result.series.empty() ? "s" : result.series.front().unit;
  const Audience series_names = shown_if(result.has_several_experiments());
  // Against itself alone, a run is 100% efficient by definition.
  const bool compares =
      std::ranges::any_of(result.series, [](auto& series) { return series.points.size() > 1; });
  const Audience strong = shown_if(compares && !result.weak);
  Table table{trial_fields(Audience::programs,
                           {{"application", "Application", Style::name, series_names},
                            {"experiment", "Experiment", Style::name, series_names},
                            {"processors", "Processors", Style::count},
                            {"runs", "Runs", Style::count},
                            for_programs("metric"),
                            for_programs("runtime_s", Style::number),
                            {"max_total", unit == "s" ? "Run time" : "Largest total", Style::quantity,
                             Audience::all, unit},
                            for_programs("runtime_min_s", Style::number),
                            for_programs("runtime_max_s", Style::number),
                            {"speedup", "Speedup", Style::number, strong},
                            {"ideal_speedup", "Ideal", Style::number, strong},
                            {"efficiency", "Efficiency", Style::percent, shown_if(compares)},
                            {"karp_flatt", "Karp-Flatt", Style::percent, strong},
                            for_programs("load_balance", Style::number),
                            for_programs("communication_efficiency", Style::number),
                            for_programs("parallel_efficiency", Style::number),
                            {"shown_balance", "Load balance", Style::percent, Audience::people},
                            {"shown_communication", "Comm. eff.", Style::percent, Audience::people},
                            {"shown_parallel", "Parallel eff.", Style::percent, Audience::people}}),
              {},
              result.notes};
  std::vector<std::string> groups;
  for (const ScalingSeries& series : result.series) {
    const auto seconds = [&](double value) { return series.unit == "s" ? value : unknown; };
    for (const ScalingPoint& point : series.points) {
      // Alone, one processor's perfect balance is no result.
      const bool is_lone = series.points.size() == 1 && point.threads_used == 1;
      const auto shown = [&](double value) {
        return unless_blindly_perfect(value, point.has_blind_spot || is_lone);
      };
      table.rows.push_back(trial_row(
          point.trial,
          {series.application, series.experiment, point.processors, count_value(point.runs.size()),
           series.metric, seconds(point.runtime), point.runtime, seconds(point.runs.front().runtime),
           seconds(point.runs.back().runtime), point.speedup, point.ideal_speedup, point.efficiency,
           point.karp_flatt, point.efficiencies.load_balance, point.efficiencies.communication,
           point.efficiencies.parallel, shown(point.efficiencies.load_balance),
           shown(point.efficiencies.communication), shown(point.efficiencies.parallel)}));
      groups.push_back(point.trial.group);
    }
  }
  add_group_column(table, groups);
  return table;
}

}  // namespace perfvault
