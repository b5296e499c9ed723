#include "engine/balance/region_imbalance.hpp"

#include <algorithm>
#include <cmath>

#include "engine/event_names.hpp"
#include "engine/like_notes.hpp"
#include "engine/processors.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t threads_named = 3;

struct Spread {
  EventIndex event;
  std::size_t present;
  Statistics values;
  std::vector<std::pair<double, ThreadIndex>> highest;
};

Spread spread_of(EventIndex event, const Column& column, bool inclusive, const std::vector<bool>& used,
                 std::size_t population) {
  Spread spread{event};
  std::vector<double> values;
  values.reserve(column.size());
  for (std::size_t cell = 0; cell < column.size(); ++cell) {
    if (!used[column.threads[cell]]) continue;
    const double value = values.emplace_back(inclusive ? column.inclusive[cell] : column.exclusive[cell]);
    auto& highest = spread.highest;
    if (highest.size() == threads_named && !(value > highest.back().first)) continue;
    highest.emplace(
        std::find_if(highest.begin(), highest.end(), [&](auto& other) { return value > other.first; }), value,
        column.threads[cell]);
    highest.resize(std::min(highest.size(), threads_named));
  }
  spread.present = values.size();
  spread.values = statistics(values, population);
  return spread;
}

TrialRegionImbalance of_trial(TrialView& trial, const RegionImbalanceOptions& options,
                              std::vector<std::string>& notes) {
  Measure measure(trial, options.metric_or_time());
  const auto threads = balance_threads(measure, options.rules, "imbalance", notes);
  std::vector<bool> used(trial.threads().size());
  for (const ThreadIndex thread : threads) used[thread] = true;

  std::vector<Spread> spreads;
  measure.scan(EventKind::region, [&](EventIndex event, const Column& column) {
    Spread spread = spread_of(event, column, options.inclusive, used, threads.size());
    if (spread.present > 0) spreads.push_back(std::move(spread));
  });
  const auto size = [](const Spread& spread) {
    return std::fmax(spread.values.max - spread.values.mean, -1);
  };
  std::stable_sort(spreads.begin(), spreads.end(), [&](auto& a, auto& b) { return size(a) > size(b); });

  std::vector<const Event*> regions;
  for (const Spread& spread : spreads) regions.push_back(&trial.events()[spread.event]);
  const auto labels = region_labels(regions);
  const auto activities = region_activities(measure, options.rules);
  TrialRegionImbalance result{trial.info(), measure.name(), measure.unit(), threads.size()};
  for (std::size_t at = 0; at < spreads.size() && (at < options.limit || options.limit == 0); ++at) {
    result.regions.push_back(
        {*regions[at], labels[at], activities.at(regions[at]->id), spreads[at].present, spreads[at].values});
    for (const auto& entry : spreads[at].highest)
      result.regions.back().highest.push_back(trial.threads()[entry.second]);
  }
  return result;
}

std::string names_and_hosts(const std::vector<Thread>& threads) {
  std::vector<std::string> names;
  for (const Thread& thread : threads)
    names.push_back(thread.host.empty() ? thread.name : thread.name + " (" + thread.host + ")");
  return join(names, ", ");
}

}  // namespace

RegionImbalance region_imbalance(StoreReader& reader, const std::vector<TrialInfo>& trials,
                                 const RegionImbalanceOptions& options) {
  RegionImbalance result;
  for_each_available(reader, by_size(trials), result.notes, [&](TrialView& trial) {
    result.trials.push_back(of_trial(trial, options, result.notes));
  });
  merge_like_notes(result.notes);
  return result;
}

Table region_imbalance_table(const RegionImbalance& result) {
  const std::string unit = result.trials.empty() ? "" : result.trials.front().unit;
  Table table{trial_fields(shown_if(result.trials.size() > 1),
                           {for_programs("event"),
                            {"label", "Region", Style::name},
                            for_programs("metric"),
                            for_programs("unit"),
                            {"imbalance", "Max - mean", Style::quantity, Audience::all, unit},
                            {"mean", "Mean", Style::quantity, Audience::all, unit},
                            {"max", "Max", Style::quantity, Audience::all, unit},
                            for_programs("min", Style::number),
                            {"imbalance_ratio", "Max / mean", Style::number},
                            for_programs("imbalance_fraction", Style::number),
                            for_programs("threads", Style::id),
                            {"threads_present", "Threads", Style::count},
                            for_programs("max_rank", Style::id),
                            for_programs("max_thread"),
                            for_programs("max_host"),
                            {"highest", "Highest on", Style::sentence},
                            for_programs("activity")}),
              {},
              result.notes};
  std::vector<std::string> groups;
  for (const TrialRegionImbalance& trial : result.trials) {
    groups.insert(groups.end(), trial.regions.size(), trial.trial.group);
    const auto threads = static_cast<double>(trial.threads);
    for (const UnevenRegion& row : trial.regions) {
      const Thread& top = row.highest.front();
      table.rows.push_back(
          trial_row(trial.trial,
                    {row.region.name, row.label, trial.metric, trial.unit, row.imbalance(), row.values.mean,
                     row.values.max, row.values.min, row.values.max / row.values.mean,
                     row.imbalance() / row.values.max * threads / (threads - 1), count_value(trial.threads),
                     count_value(row.threads_present), top.rank, top.name, text_or_null(top.host),
                     names_and_hosts(row.highest), std::string(word(row.activity))}));
      if (&row == &trial.regions.front() && row.activity != Activity::working) {
        add_notes(table.notes, {"Uneven waiting or communication mirrors uneven work. Look for its cause in "
                                "the regions that do work, or ask " +
                                mention_command("diagnose") + "."});
      }
    }
  }
  add_group_column(table, groups);
  return table;
}

}  // namespace perfvault
