#include "engine/scaling/pop.hpp"

#include <algorithm>
#include <cmath>

#include "engine/metrics/named_metrics.hpp"
#include "engine/trial_fields.hpp"

namespace perfvault {
namespace {

/// What the processors spent while working. In a weak study, divided by their number.
struct Useful {
  double cost = unknown;
  double instructions = unknown;
  double cycles = unknown;
};

double useful_count(TrialView& trial, HardwareCount what, const ActivityRules& rules) {
  const StoredMetric* counter = find_counter(trial, what);
  if (counter == nullptr) return unknown;
  Measure measure(trial, counter->name);
  const std::vector<bool> is_processor = processor_flags(trial, rules);
  double sum = 0;
  for (const ThreadActivity& thread : activity_by_thread(measure, rules)) {
    if (thread.thread == whole_trial || is_processor[thread.thread]) sum += thread[Activity::working];
  }
  return sum > 0 ? sum : unknown;
}

Useful useful_of(StoreReader& reader, const ScalingPoint& point, const ScalingOptions& options) {
  TrialView trial(reader, point.trial);
  const double shares = options.weak ? static_cast<double>(point.processors) : 1;
  const double cost =
      point.mean_parts[static_cast<std::size_t>(Activity::working)] * static_cast<double>(point.threads_used);
  return {cost > 0 ? cost / shares : unknown,
          useful_count(trial, HardwareCount::instructions, options.rules) / shares,
          useful_count(trial, HardwareCount::cycles, options.rules) / shares};
}

PopSeries series_of(StoreReader& reader, const ScalingSeries& series, const ScalingOptions& options) {
  std::vector<Useful> useful;
  for (const ScalingPoint& point : series.points) useful.push_back(useful_of(reader, point, options));
  const Useful& baseline = useful[series.baseline];

  PopSeries result{{}, series.points[series.baseline].processors};
  for (std::size_t at = 0; at < useful.size(); ++at) {
    const ScalingPoint& point = series.points[at];
    const Efficiencies& profile = point.efficiencies;
    const Useful& here = useful[at];
    const double computation = baseline.cost / here.cost;
    const double ipc = (here.instructions / here.cycles) / (baseline.instructions / baseline.cycles);
    const double frequency =
        series.unit == "s" ? (here.cycles / here.cost) / (baseline.cycles / baseline.cost) : unknown;
    result.points.push_back(
        {point.trial,
         point.processors,
         {profile.parallel * computation, profile.parallel, profile.load_balance, profile.communication,
          unknown, unknown, computation, baseline.instructions / here.instructions, ipc, frequency},
         point.has_blind_spot});
  }
  return result;
}

bool lacks(const PopSeries& series, PopFactor factor) {
  return std::any_of(series.points.begin(), series.points.end(), [&](const PopPoint& point) {
    return std::isnan(point.factors[static_cast<std::size_t>(factor)]);
  });
}

}  // namespace

double PopPoint::shown(std::size_t factor) const {
  const bool needs_waits = factor >= static_cast<std::size_t>(PopFactor::parallel) &&
                           factor <= static_cast<std::size_t>(PopFactor::communication);
  return unless_blindly_perfect(factors[factor], has_blind_spot && needs_waits);
}

Pop pop(StoreReader& reader, const Scaling& study, const ScalingOptions& options) {
  Pop result{study.weak, {}, study.notes};
  result.notes.emplace_back(
      "Serialisation and transfer efficiency are not available: they need a trace with matched messages.");
  for (const ScalingSeries& series : study.series) {
    if (!lacks(result.series.emplace_back(series_of(reader, series, options)), PopFactor::ipc)) continue;
    add_notes(result.notes,
              {"Instruction, IPC and frequency scaling are not available where a run or the baseline did not "
               "count instructions and cycles."});
  }
  return result;
}

Table pop_table(const Pop& result) {
  std::vector<Field> fields{{"application", "Application", Style::name},
                            {"experiment", "Experiment", Style::name},
                            {"processors", "Processors", Style::count}};
  for (const PopFactorName& factor : pop_factors)
    fields.push_back({std::string(factor.key), std::string(factor.title), Style::percent});
  Table table{trial_fields(Audience::programs, fields), {}, result.notes};
  std::vector<std::string> groups;
  for (const PopSeries& series : result.series) {
    for (const PopPoint& point : series.points) {
      groups.push_back(point.trial.group);
      auto& row = table.rows.emplace_back(
          trial_row(point.trial, {point.trial.application, point.trial.experiment, point.processors}));
      row.insert(row.end(), point.factors.begin(), point.factors.end());
    }
  }
  add_group_column(table, groups);
  return table;
}

Table pop_hierarchy_table(const PopSeries& series) {
  Table table{{{"factor", series.points.front().trial.series_name(), Style::text}}};
  for (const PopPoint& point : series.points) {
    table.fields.push_back(
        {std::to_string(point.processors), std::to_string(point.processors), Style::percent});
  }
  for (std::size_t factor = 0; factor < pop_factors.size(); ++factor) {
    auto& row = table.rows.emplace_back();
    row.emplace_back(std::string(2 * pop_factors[factor].depth, ' ').append(pop_factors[factor].title));
    for (const PopPoint& point : series.points) row.emplace_back(point.shown(factor));
  }
  return table;
}

}  // namespace perfvault
