#include "engine/profile/top.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "engine/event_names.hpp"
#include "engine/processors.hpp"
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
void describe_on_processors(TopRow& row, const Column& column, const std::vector<ThreadRole>& roles,
                            std::size_t processors) {
  Column kept;
  for (std::size_t cell = 0; cell < column.size(); ++cell) {
    const ThreadRole role = roles.at(column.threads[cell]);
    if (role == ThreadRole::processor)
      kept.add(column.threads[cell], column.exclusive[cell], column.inclusive[cell]);
    if (role != ThreadRole::helper) continue;
    row.helpers_exclusive += column.exclusive[cell];
    row.helpers_inclusive += column.inclusive[cell];
  }
  row.off_processors = kept.size() == 0 || (row.values.exclusive > 0 &&
                                            !(statistics(kept.exclusive).sum > 0.01 * row.values.exclusive));
  const Column& used = row.off_processors ? column : kept;
  const std::size_t population = row.off_processors ? column.size() : processors;
  row.exclusive = statistics(used.exclusive, population);
  row.inclusive = statistics(used.inclusive, population);
}

/// Returns the threads that are no processors, in words.
std::vector<std::string> restrict_to_processors(Top& profile, Measure& measure, const ActivityRules& rules) {
  TrialView& trial = measure.trial();
  profile.processors = trial.info().thread_count();
  if (trial.info().processors == trial.info().threads && !rules.processors) return {};
  std::vector<ThreadRole> roles;
  const std::vector<double> totals = measure.thread_totals();
  for (const bool is_processor : processor_flags(trial, rules)) {
    const bool is_stream = trial.threads()[roles.size()].kind == ThreadKind::gpu;
    if (!is_processor && !is_stream) profile.helpers_sum += totals[roles.size()];
    roles.push_back(is_processor ? ThreadRole::processor
                    : is_stream  ? ThreadRole::gpu_stream
                                 : ThreadRole::helper);
  }
  profile.processors = static_cast<std::size_t>(std::ranges::count(roles, ThreadRole::processor));

  std::unordered_map<std::int64_t, TopRow*> rows;
  for (TopRow& row : profile.rows) rows[row.region.id] = &row;
  measure.scan(EventKind::region, [&](EventIndex event, const Column& column) {
    if (const auto row = rows.find(trial.events()[event].id); row != rows.end())
      describe_on_processors(*row->second, column, roles, profile.processors);
  });
  std::vector<std::string> others;
  for (const LeftOutThreads& group : left_out_threads(trial, rules)) others.push_back(group.phrase);
  return others;
}

void note_other_threads(Top& profile, const std::vector<std::string>& others) {
  if (others.empty()) return;
  const bool marks = std::ranges::any_of(profile.rows, &TopRow::off_processors);
  if (profile.processors == 0) {
    return profile.notes.push_back(fmt::format(
        "No processor was measured, only {}. A region marked * has the figures of those that ran it.",
        join(others, " and ")));
  }
  profile.notes.push_back(
      fmt::format("Means, minima and maxima are over {}, without {}.{}{}",
                  counted(profile.processors, "processor"), join(others, " and "),
                  profile.helpers_sum > 0 ? " Shares and the order leave out helper threads too." : "",
                  marks ? " A region marked * lies on those others, and has their figures." : ""));
}

struct DeviceTotals {
  double calls = 0;
  double sum = 0;
  double per_call() const { return calls > 0 ? sum / calls : unknown; }
};

bool on_gpu(const Thread& thread) {
  return thread.kind == ThreadKind::gpu || (!thread.device.empty() && thread.device != "CPU");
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
  std::vector<const Event*> events;
  events.reserve(regions.size());
  for (const RegionSummary& region : regions) events.push_back(region.region);
  const auto labels = region_labels(events);
  std::map<std::int64_t, Activity> activities;
  if (options.activity_by_context) activities = region_activities(measure, options.rules);
  for (std::size_t at = 0; at < regions.size(); ++at) {
    TopRow& row = result.rows.emplace_back(TopRow{*events[at], labels[at], activities[events[at]->id],
                                                  regions[at], unknown, regions[at].exclusive_statistics,
                                                  regions[at].inclusive_statistics});
    row.values.region = nullptr;
    row.rank = rank[events[at]];
  }
  std::vector<std::string> others;
  if (result.additive && !result.sums_only) others = restrict_to_processors(result, measure, options.rules);
  for (TopRow& row : result.rows) {
    if (options.order == TopOrder::calls) break;
    row.rank -= options.order == TopOrder::inclusive ? row.helpers_inclusive : row.helpers_exclusive;
  }
  rank_rows(result, options.limit);
  note_other_threads(result, others);
  return result;
}

double Top::share_of(const TopRow& row, bool inclusive) const {
  const double own =
      inclusive ? row.values.inclusive - row.helpers_inclusive : row.values.exclusive - row.helpers_exclusive;
  return additive && sum != helpers_sum ? own / (sum - helpers_sum) : unknown;
}

void rank_rows(Top& profile, std::size_t limit) {
  std::ranges::sort(profile.rows, [](const TopRow& a, const TopRow& b) {
    const double first = std::fmax(a.rank, -HUGE_VAL), second = std::fmax(b.rank, -HUGE_VAL);
    return first != second ? first > second : a.region.name < b.region.name;
  });
  if (limit > 0 && profile.rows.size() > limit) profile.rows.resize(limit);
  for (TopRow& row : profile.rows) row.share = profile.share_of(row, false);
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
    const auto calls = [&](double count) { return has_calls ? calls_value(count) : Value(); };
    table.rows.push_back(trial_row(
        trial.info(), {regions[at]->name, labels[at], measure.name(), unit, calls(cpu.calls), cpu.per_call(),
                       cpu.sum, calls(gpu.calls), gpu.per_call(), gpu.sum, cpu.per_call() / gpu.per_call()}));
  }
  return table;
}

}  // namespace perfvault
