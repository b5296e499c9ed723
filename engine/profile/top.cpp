#include "engine/profile/top.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "engine/event_names.hpp"
#include "engine/processors.hpp"
#include "engine/profile/repeats.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

double rank_value(const RegionSummary& region, TopOrder order) {
  // Where exclusive values are unknown, the inclusive ones still give an order.
  const bool inclusive = order == TopOrder::inclusive || std::isnan(region.exclusive);
  const double value = order == TopOrder::calls ? region.calls
                       : inclusive              ? region.inclusive
                                                : region.exclusive;
  return std::isnan(value) ? -HUGE_VAL : value;
}

std::unordered_map<const Event*, double> ranks(const std::vector<RegionSummary>& regions, TopOrder order) {
  std::unordered_map<const Event*, double> by_region;
  for (const RegionSummary& region : regions) by_region[region.region] = rank_value(region, order);
  return by_region;
}

/// Helper threads and GPU streams would dilute a processor's mean. A region that no processor runs gets the
/// statistics of the threads that do.
void restrict_to_processors(Top& profile, Measure& measure, const ActivityRules& rules) {
  const std::vector<bool> is_processor = processor_flags(measure.trial(), rules);
  profile.processors = static_cast<std::size_t>(std::ranges::count(is_processor, true));
  if (profile.processors == is_processor.size()) return;

  const std::vector<Event>& events = measure.trial().events();
  std::unordered_map<std::int64_t, TopRow*> rows;
  for (TopRow& row : profile.rows) rows[row.region.id] = &row;
  std::vector<EventIndex> wanted;
  for (EventIndex event = 0; event < events.size(); ++event) {
    if (rows.contains(events[event].id)) wanted.push_back(event);
  }
  const auto describe = [&](EventIndex event, const Column& column) {
    Column kept;
    for (std::size_t cell = 0; cell < column.size(); ++cell) {
      if (is_processor.at(column.threads[cell]))
        kept.add(column.threads[cell], column.exclusive[cell], column.inclusive[cell]);
    }
    TopRow& row = *rows[events[event].id];
    row.off_processors =
        !(statistics(kept.exclusive).sum > 0.01 * row.values.exclusive) && row.values.exclusive > 0;
    row.off_processors = row.off_processors || kept.size() == 0;
    const Column& used = row.off_processors ? column : kept;
    const std::size_t population = row.off_processors ? column.size() : profile.processors;
    row.exclusive = statistics(used.exclusive, population);
    row.inclusive = statistics(used.inclusive, population);
  };
  measure.scan(EventKind::region, describe, &wanted);

  std::vector<std::string> others;
  for (const LeftOutThreads& group : left_out_threads(measure.trial(), rules)) others.push_back(group.phrase);
  const bool marks = std::ranges::any_of(profile.rows, &TopRow::off_processors);
  profile.notes.push_back(fmt::format(
      "Means, minima and maxima are over {}, without {}.{}", counted(profile.processors, "processor"),
      join(others, " and "), marks ? " A region marked * lies on those others, and has their figures." : ""));
}

struct DeviceTotals {
  double calls = 0;
  double sum = 0;
  double per_call() const { return calls > 0 ? sum / calls : unknown; }
};

bool on_gpu(const Thread& thread) {
  return thread.kind == ThreadKind::gpu || (!thread.device.empty() && thread.device != "CPU");
}

Value whole_if_it_is(double calls) {
  return std::abs(calls) < 0x1p53 && calls == std::floor(calls) ? Value(static_cast<std::int64_t>(calls))
                                                                : Value(calls);
}

}  // namespace

Top top(TrialView& trial, const TopOptions& options) {
  Measure measure(trial, options.metric);
  std::vector<RegionSummary> regions = measure.regions();
  Top result{trial.info(),        measure.name(), measure.unit(), measure.additive(),
             measure.sums_only(), measure.sum(),  regions.size()};
  result.notes = measure.notes();
  result.of_samples = trial.focus().samples;

  auto rank = ranks(regions, options.order);
  if (options.order == TopOrder::usual && !measure.additive()) {
    Measure weight(trial, "");
    rank = ranks(weight.regions(), options.order);
    result.notes.push_back(fmt::format("Regions are ranked by {}; {} ranks them by {}.", weight.name(),
                                       mention("sort", "exclusive"), measure.name()));
  }
  std::sort(regions.begin(), regions.end(), [&](const RegionSummary& a, const RegionSummary& b) {
    const double first = rank[a.region], second = rank[b.region];
    return first != second ? first > second : a.region->name < b.region->name;
  });

  std::vector<const Event*> events;
  for (const RegionSummary& region : regions) events.push_back(region.region);
  const auto labels = region_labels(events);
  std::map<std::int64_t, Activity> activities;
  if (options.activity_by_context) activities = region_activities(measure, options.rules);
  for (std::size_t at = 0; at < regions.size() && (at < options.limit || options.limit == 0); ++at) {
    const double share = result.additive && result.sum != 0 ? regions[at].exclusive / result.sum : unknown;
    result.rows.push_back({*events[at], labels[at], activities[events[at]->id], regions[at], share,
                           regions[at].exclusive_statistics, regions[at].inclusive_statistics});
    TopRow& row = result.rows.back();
    row.values.region = nullptr;
    row.rank = rank[events[at]];
  }
  if (result.additive && !result.sums_only) restrict_to_processors(result, measure, options.rules);
  return result;
}

Table top_table(const Top& profile) {
  const auto any = [&](auto test) { return std::any_of(profile.rows.begin(), profile.rows.end(), test); };
  const bool by_thread = profile.by_thread();
  const bool repeated = profile.runs > 1;
  const bool has_exclusive = any([](const TopRow& row) { return !std::isnan(row.values.exclusive); });
  const bool has_calls = any([](const TopRow& row) { return !std::isnan(row.values.calls); });
  const auto quantity = [&](std::string key, std::string heading, bool shown) {
    const Style style = profile.unit.empty() ? Style::number : Style::quantity;
    return Field{std::move(key), std::move(heading), style, shown_if(shown), profile.unit};
  };
  Table table{
      trial_fields(Audience::programs,
                   {for_programs("event"),
                    for_programs("label"),
                    {"shown_label", "Region", Style::name, Audience::people},
                    for_programs("metric"),
                    for_programs("unit"),
                    {"share", "Share", Style::percent, shown_if(profile.additive)},
                    quantity("exclusive", "Exclusive", !by_thread),
                    quantity("inclusive", "Inclusive", !by_thread),
                    for_programs("exclusive_sum", Style::number),
                    for_programs("exclusive_mean", Style::number),
                    for_programs("exclusive_min", Style::number),
                    for_programs("exclusive_max", Style::number),
                    for_programs("exclusive_stddev", Style::number),
                    for_programs("inclusive_sum", Style::number),
                    for_programs("inclusive_mean", Style::number),
                    for_programs("inclusive_min", Style::number),
                    for_programs("inclusive_max", Style::number),
                    for_programs("inclusive_stddev", Style::number),
                    quantity("processor_exclusive_mean", "Excl. mean", by_thread),
                    quantity("processor_exclusive_min", "Min", by_thread && !repeated),
                    quantity("processor_exclusive_max", "Max", by_thread && !repeated),
                    quantity("processor_inclusive_mean", "Incl. mean", by_thread),
                    {"calls", profile.of_samples ? "Samples" : "Calls", Style::count, shown_if(has_calls)},
                    {"threads_present", "Threads", Style::count, shown_if(by_thread && !repeated)},
                    quantity("exclusive_run_min", "Least excl.", repeated && has_exclusive),
                    quantity("exclusive_run_max", "Most excl.", repeated && has_exclusive),
                    for_programs("exclusive_run_stddev", Style::number),
                    quantity("inclusive_run_min", "Least incl.", repeated && !has_exclusive),
                    quantity("inclusive_run_max", "Most incl.", repeated && !has_exclusive),
                    for_programs("inclusive_run_stddev", Style::number),
                    {"spread", "Spread", Style::percent, shown_if(repeated)},
                    {"runs", "Runs", Style::count,
                     shown_if(any([&](const TopRow& row) { return row.runs_present < profile.runs; }))}}),
      {},
      profile.notes};
  for (const TopRow& row : profile.rows) {
    const Statistics& exclusive = row.values.exclusive_statistics;
    const Statistics& inclusive = row.values.inclusive_statistics;
    const Statistics& runs = has_exclusive ? row.exclusive_runs : row.inclusive_runs;
    table.rows.push_back(runs_row(profile.trial, profile.runs,
                                  {row.region.name,
                                   row.label,
                                   row.marked_label(),
                                   profile.metric,
                                   profile.unit,
                                   row.share,
                                   row.values.exclusive,
                                   row.values.inclusive,
                                   exclusive.sum,
                                   exclusive.mean,
                                   exclusive.min,
                                   exclusive.max,
                                   exclusive.stddev,
                                   inclusive.sum,
                                   inclusive.mean,
                                   inclusive.min,
                                   inclusive.max,
                                   inclusive.stddev,
                                   row.exclusive.mean,
                                   row.exclusive.min,
                                   row.exclusive.max,
                                   row.inclusive.mean,
                                   whole_if_it_is(row.values.calls),
                                   optional_value(row.values.threads_present),
                                   row.exclusive_runs.min,
                                   row.exclusive_runs.max,
                                   row.exclusive_runs.stddev,
                                   row.inclusive_runs.min,
                                   row.inclusive_runs.max,
                                   row.inclusive_runs.stddev,
                                   runs.stddev / std::abs(runs.mean),
                                   count_value(row.runs_present)}));
  }
  return table;
}

std::vector<Field> device_fields(const std::string& unit) {
  return trial_fields(Audience::programs, {for_programs("event"),
                                           {"label", "Task", Style::name},
                                           for_programs("metric"),
                                           for_programs("unit"),
                                           {"cpu_calls", "CPU count", Style::count},
                                           {"cpu_per_call", "CPU mean", Style::quantity, Audience::all, unit},
                                           {"cpu_sum", "CPU total", Style::quantity, Audience::all, unit},
                                           {"gpu_calls", "GPU count", Style::count},
                                           {"gpu_per_call", "GPU mean", Style::quantity, Audience::all, unit},
                                           {"gpu_sum", "GPU total", Style::quantity, Audience::all, unit},
                                           {"gpu_speedup", "GPU speedup", Style::number}});
}

Table top_by_device(TrialView& trial, const TopOptions& options) {
  Measure measure(trial, options.metric);
  measure.require_additive("a profile by device");
  measure.require_threads("a profile by device");
  const auto& threads = trial.threads();
  const auto& events = trial.events();
  const auto activities = event_activities(trial, options.rules);
  // HPCToolkit charges a kernel's time to the thread that launched it.
  const bool of_gpu = is_gpu_metric_name(measure.name());

  std::map<EventIndex, std::array<DeviceTotals, 2>> totals;
  const auto add = [&](EventIndex event, const Column& column, const std::vector<double>& values,
                       double DeviceTotals::*member) {
    if (activities[event] != Activity::working) return;
    for (std::size_t cell = 0; cell < column.size(); ++cell) {
      totals[event][of_gpu || on_gpu(threads.at(column.threads[cell])) ? 1 : 0].*member += values[cell];
    }
  };
  measure.scan(EventKind::region, [&](EventIndex event, const Column& column) {
    if (!of_gpu) return add(event, column, column.inclusive, &DeviceTotals::sum);
    if (statistics(column.exclusive).sum > 0) add(event, column, column.exclusive, &DeviceTotals::sum);
  });
  bool has_calls = false;
  trial.scan_calls(EventKind::region, [&](EventIndex event, const Column& column) {
    has_calls = true;
    add(event, column, column.exclusive, &DeviceTotals::calls);
  });

  std::vector<const Event*> regions;
  for (const auto& entry : totals) regions.push_back(&events[entry.first]);
  const auto totals_of = [&](const Event* region) {
    return totals[static_cast<EventIndex>(region - events.data())];
  };
  const auto size = [&](const Event* region) {
    return std::fmax(totals_of(region)[0].sum + totals_of(region)[1].sum, -HUGE_VAL);
  };
  std::stable_sort(regions.begin(), regions.end(), [&](auto* a, auto* b) { return size(a) > size(b); });
  if (options.limit > 0 && regions.size() > options.limit) regions.resize(options.limit);

  const std::string& unit = measure.unit();
  Table table{device_fields(unit), {}, measure.notes()};
  const auto labels = region_labels(regions);
  for (std::size_t at = 0; at < regions.size(); ++at) {
    const auto [cpu, gpu] = totals_of(regions[at]);
    const auto calls = [&](double count) { return has_calls ? whole_if_it_is(count) : Value(); };
    table.rows.push_back(trial_row(
        trial.info(), {regions[at]->name, labels[at], measure.name(), unit, calls(cpu.calls), cpu.per_call(),
                       cpu.sum, calls(gpu.calls), gpu.per_call(), gpu.sum, cpu.per_call() / gpu.per_call()}));
  }
  return table;
}

}  // namespace perfvault
