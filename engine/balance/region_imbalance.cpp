#include "engine/balance/region_imbalance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "engine/balance/rank_sums.hpp"
#include "engine/event_names.hpp"
#include "engine/like_notes.hpp"
#include "engine/processors.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/error.hpp"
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

/// Maxima neither add up nor subtract, so a row is a path, and has its callees where it is known only so.
TrialRegionImbalance of_rank_spreads(Measure& measure, const RegionImbalanceOptions& options,
                                     std::vector<std::string>& notes) {
  measure.require_additive("imbalance");
  TrialView& trial = measure.trial();
  std::vector<PathSpread> paths = path_spreads(measure, options.rules);
  const auto values_of = [&](const PathSpread& path) -> const Statistics& {
    return options.inclusive || std::isnan(path.exclusive.max) ? path.inclusive : path.exclusive;
  };
  std::erase_if(paths, [&](const PathSpread& path) { return std::isnan(values_of(path).max); });
  if (paths.empty()) measure.require_threads("imbalance");
  std::ranges::stable_sort(paths, std::greater(), [&](const PathSpread& path) {
    return values_of(path).max - values_of(path).mean;
  });
  if (options.limit > 0) paths.resize(std::min(paths.size(), options.limit));

  TrialRegionImbalance result{trial.info(), measure.name(), measure.unit(),
                              static_cast<std::size_t>(trial.info().ranks.value_or(0))};
  add_notes(notes, measure.notes());
  add_notes(notes, trial_warnings(trial));
  add_notes(notes, {fmt::format("{} keeps each call path's minimum, mean and maximum over ranks, and not "
                                "which rank had them.",
                                trial.info().experiment_name())});
  for (const PathSpread& path : paths) {
    const bool is_inclusive = &values_of(path) == &path.inclusive;
    const bool is_marked = is_inclusive && !options.inclusive;
    result.regions.push_back({.region = named(trial.events(), path.path),
                              .label = path.label + (is_marked ? " +" : ""),
                              .activity = path.about.activity,
                              .threads_present = path.ranks,
                              .values = values_of(path),
                              .path = path_name(trial.events(), path.path),
                              .is_inclusive = is_inclusive});
    if (is_marked)
      add_notes(notes, {"A region marked + includes what it calls, since its own maximum was not recorded."});
  }
  return result;
}

TrialRegionImbalance of_trial(TrialView& trial, const RegionImbalanceOptions& options,
                              std::vector<std::string>& notes) {
  Measure measure(trial, options.metric_or_time());
  if (has_ranks_without_threads(trial.info())) return of_rank_spreads(measure, options, notes);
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
    result.regions.push_back({*regions[at], labels[at], activities.at(regions[at]->id),
                              static_cast<std::int64_t>(spreads[at].present), spreads[at].values});
    result.regions.back().is_inclusive = options.inclusive;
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
  const bool has_threads = result.trials.empty() || std::ranges::any_of(result.trials, [](const auto& one) {
                             return one.trial.threads.has_value();
                           });
  Table table{trial_fields(shown_if(result.trials.size() > 1),
                           {for_programs("event"),
                            {"label", "Region", Style::name},
                            for_programs("metric"),
                            for_programs("unit"),
                            {"imbalance", "Max - mean", Style::quantity, Audience::all, unit},
                            {"mean", "Mean", Style::quantity, Audience::all, unit},
                            {"max", "Max", Style::quantity, Audience::all, unit},
                            {"min", "Min", Style::quantity, shown_if(!has_threads), unit},
                            {"imbalance_ratio", "Max / mean", Style::number},
                            for_programs("imbalance_fraction", Style::number),
                            for_programs("threads", Style::id),
                            {"threads_present", has_threads ? "Threads" : "Ranks", Style::count},
                            for_programs("max_rank", Style::id),
                            for_programs("max_thread"),
                            for_programs("max_host"),
                            {"highest", "Highest on", Style::sentence, shown_if(has_threads)},
                            for_programs("activity"),
                            for_programs("path"),
                            for_programs("extent")}),
              {},
              result.notes};
  std::vector<std::string> groups;
  for (const TrialRegionImbalance& trial : result.trials) {
    groups.insert(groups.end(), trial.regions.size(), trial.trial.group);
    const auto threads = static_cast<double>(trial.threads);
    for (const UnevenRegion& row : trial.regions) {
      const Thread top = row.highest.empty() ? Thread{} : row.highest.front();
      table.rows.push_back(
          trial_row(trial.trial,
                    {row.region.name, row.label, trial.metric, trial.unit, row.imbalance(), row.values.mean,
                     row.values.max, row.values.min, row.values.max / row.values.mean,
                     row.imbalance() / row.values.max * threads / (threads - 1), count_value(trial.threads),
                     optional_value(row.threads_present), row.highest.empty() ? Value() : top.rank,
                     text_or_null(top.name), text_or_null(top.host),
                     text_or_null(names_and_hosts(row.highest)), std::string(word(row.activity)),
                     text_or_null(row.path), row.is_inclusive ? "inclusive" : "exclusive"}));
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
