#include "engine/scaling/pop.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/diagnosis/phrases.hpp"
#include "engine/messages/mpi_trace.hpp"
#include "engine/messages/replay.hpp"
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

void set_factor(PopPoint& point, PopFactor factor, double value) {
  point.factors[static_cast<std::size_t>(factor)] = value;
}

/// POP's multiplicative model: MPI's factors take all time outside MPI as useful, and the rest is OpenMP's.
void add_hybrid_factors(StoreReader& reader, const Efficiencies& whole, const ScalingOptions& options,
                        PopPoint& point) {
  if (std::isnan(whole.parallel)) return;
  struct Team {
    double threads = 0, total = 0, communication = 0;
  };
  TrialView trial(reader, point.trial);
  Measure measure(trial, options.metric_or_time());
  std::vector<std::string> told_by_the_study;
  const ProcessorActivity activity = processor_activity(measure, options.rules, "scaling", told_by_the_study);
  std::map<std::int64_t, Team> teams;
  for (const ThreadActivity& processor : activity.processors) {
    Team& team = teams[trial.threads()[processor.thread].rank];
    team = {team.threads + 1, std::max(team.total, processor.total),
            std::max(team.communication, processor[Activity::communication])};
  }
  double sum = 0, most = 0, runtime = 0;
  for (const auto& [rank, team] : teams) {
    sum += team.threads * (team.total - team.communication);
    most = std::max(most, team.total - team.communication);
    runtime = std::max(runtime, team.total);
  }
  const double mean = sum / static_cast<double>(activity.processors.size());
  set_factor(point, PopFactor::mpi_parallel, mean / runtime);
  set_factor(point, PopFactor::mpi_load_balance, mean / most);
  set_factor(point, PopFactor::mpi_communication, most / runtime);
  set_factor(point, PopFactor::openmp_parallel, whole.parallel / (mean / runtime));
  set_factor(point, PopFactor::openmp_load_balance, whole.load_balance / (mean / most));
  set_factor(point, PopFactor::openmp_communication, whole.communication / (most / runtime));
}

void add_window_factors(StoreReader& reader, PopPoint& point, std::vector<std::string>& notes) {
  if (!may_have_messages(reader, point.trial)) return;
  try {
    TrialView trial(reader, point.trial);
    const IdealReplay replay = replay_ideally(trial);
    set_factor(point, PopFactor::window_communication, replay.communication());
    set_factor(point, PopFactor::serialisation, replay.serialisation());
    set_factor(point, PopFactor::transfer, replay.transfer());
    add_notes(notes, replay.notes);
  } catch (const NotAvailable& reason) {
    notes.push_back(capitalised(reason.what()) + ".");
  }
}

bool has_threads(const ScalingPoint& point) {
  return static_cast<std::int64_t>(point.threads_used) > point.trial.ranks.value_or(1);
}

PopSeries series_of(StoreReader& reader, const ScalingSeries& series, const ScalingOptions& options,
                    std::vector<std::string>& notes) {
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
    PopPoint& added = result.points.back();
    std::ranges::fill(
        std::span(added.factors).subspan(static_cast<std::size_t>(PopFactor::window_communication)), unknown);
    if (std::ranges::any_of(series.points, has_threads)) add_hybrid_factors(reader, profile, options, added);
    if (series.unit == "s" && !point.trial.focus) add_window_factors(reader, added, notes);
  }
  return result;
}

bool has_any(std::span<const PopPoint> points, PopFactor factor) {
  return std::ranges::any_of(points, [&](const PopPoint& point) {
    return !std::isnan(point.factors[static_cast<std::size_t>(factor)]);
  });
}

bool lacks(const PopSeries& series, PopFactor factor) {
  return std::any_of(series.points.begin(), series.points.end(), [&](const PopPoint& point) {
    return std::isnan(point.factors[static_cast<std::size_t>(factor)]);
  });
}

}  // namespace

double PopPoint::shown(std::size_t factor) const {
  const bool needs_waits = (factor >= static_cast<std::size_t>(PopFactor::parallel) &&
                            factor <= static_cast<std::size_t>(PopFactor::communication)) ||
                           factor >= static_cast<std::size_t>(PopFactor::mpi_parallel);
  return unless_blindly_perfect(factors[factor], has_blind_spot && needs_waits);
}

Pop pop(StoreReader& reader, const Scaling& study, const ScalingOptions& options) {
  Pop result{study.weak, {}, study.notes};
  for (const ScalingSeries& study_series : study.series) {
    const PopSeries& series =
        result.series.emplace_back(series_of(reader, study_series, options, result.notes));
    const auto note_if = [&](bool holds, const char* note) {
      if (holds) add_notes(result.notes, {note});
    };
    note_if(lacks(series, PopFactor::transfer),
            "Serialisation and transfer efficiency are not available: they need a trace with matched "
            "messages, and the time of its whole run.");
    note_if(has_any(series.points, PopFactor::transfer),
            "Serialisation and transfer efficiency hold between MPI_Init and MPI_Finalize, and take all time "
            "outside MPI as useful. They multiply to that window's communication efficiency, not to the "
            "whole run's.");
    note_if(has_any(series.points, PopFactor::mpi_parallel),
            "Each MPI factor times its OpenMP factor is the whole run's. OpenMP stands for any threads "
            "within a rank.");
    note_if(lacks(series, PopFactor::ipc),
            "Instruction, IPC and frequency scaling are not available where a run or the baseline did not "
            "count instructions and cycles.");
  }
  return result;
}

std::vector<std::size_t> pop_rows(std::span<const PopPoint> points) {
  using enum PopFactor;
  std::vector<std::size_t> rows;
  const auto add = [&](std::initializer_list<PopFactor> factors) {
    for (const PopFactor factor : factors) rows.push_back(static_cast<std::size_t>(factor));
  };
  add({global, parallel, load_balance, communication, computation, instructions, ipc, frequency});
  if (has_any(points, mpi_parallel))
    add({mpi_parallel, mpi_load_balance, mpi_communication, openmp_parallel, openmp_load_balance,
         openmp_communication});
  add({window_communication, serialisation, transfer});
  return rows;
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
  for (const std::size_t factor : pop_rows(series.points)) {
    auto& row = table.rows.emplace_back();
    row.emplace_back(std::string(2 * pop_factors[factor].depth, ' ').append(pop_factors[factor].title));
    for (const PopPoint& point : series.points) row.emplace_back(point.shown(factor));
  }
  return table;
}

}  // namespace perfvault
