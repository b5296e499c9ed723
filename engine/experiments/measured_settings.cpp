#include "engine/experiments/measured_settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <unordered_map>

#include "engine/experiments/unlike_runs.hpp"
#include "engine/parameters.hpp"
#include "engine/regression/measured_history.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

using TrialValues = std::unordered_map<TrialId, double>;

std::string shared_name(const std::vector<TrialInfo>& trials) {
  const auto all_share = [&](auto member) {
    return std::ranges::all_of(trials,
                               [&](const TrialInfo& one) { return one.*member == trials[0].*member; });
  };
  return !all_share(&TrialInfo::application) ? "several applications"
         : all_share(&TrialInfo::experiment) ? trials[0].experiment_name()
                                             : trials[0].application;
}

/// Gives `result` what says which values these are.
TrialValues read_values(StoreReader& reader, FollowedValue& followed, const std::vector<TrialInfo>& trials,
                        const SettingsOptions& options, MeasuredSettings& result) {
  TrialValues values;
  std::unique_ptr<MeasuredTrial> first;
  TrialNotes notes;
  std::size_t without_value = 0;
  for_each_available(reader, trials, result.notes, [&](TrialView& view) {
    auto trial = std::make_unique<MeasuredTrial>(reader, view.info(), followed.options());
    Measure& measure = trial->measure;
    notes.add(measure.notes(), result.notes);
    const auto [value, summed] = followed.read(measure);
    if (!first) {
      first = std::move(trial);
      result.summed = summed;
    }
    if (!is_same_metric(first->measure, measure)) expect_comparable(first->measure, measure, result.notes);
    if (summed != result.summed) {
      throw NotAvailable(
          fmt::format("only one of {} and {} has values by thread, so their times are not the same thing",
                      first->view.info().label(), view.info().label()));
    }
    if (std::isfinite(value)) {
      values[view.info().id] = value;
    } else {
      ++without_value;
    }
  });
  notes.close(result.notes);
  result.region = followed.region();
  if (values.empty()) throw NotAvailable("none of these trials has a value of " + first->measure.name());
  if (without_value > 0) {
    result.notes.push_back(fmt::format("Left out: {}, where {}the value is unknown.",
                                       counted(without_value, "trial"),
                                       result.region ? "the region is absent or " : ""));
  }
  Measure& measure = first->measure;
  result.metric = measure.name();
  result.unit = measure.unit();
  result.quantity = followed.quantity(measure, result.summed);
  const bool is_time = measure.unit() == "s" && measure.additive();
  result.region_quantity =
      (options.inclusive ? "Inclusive " : "Exclusive ") + (is_time ? "time" : measure.name());
  if (is_time && !has_wall_times_only(measure))
    result.region_quantity +=
        std::isnan(processors_sharing(measure)) ? " summed over threads" : " per processor";
  result.additive = measure.additive();
  result.higher_is_better = options.higher_is_better ? options.higher_is_better : is_higher_better(measure);
  return values;
}

void note_unlike_settings(StoreReader& reader, MeasuredSettings& result) {
  std::vector<Pool> pools;
  std::vector<std::string> labels;
  for (const SettingsGroup& group : result.groups) {
    for (const MeasuredSetting& setting : group.settings) {
      pools.push_back(pool_of(setting.trials, setting.values));
      labels.push_back(group.label.empty() ? setting.label : group.label + ", " + setting.label);
    }
  }
  const auto unlike = find_unlike_repeats(reader, pools);
  if (!unlike) return;
  result.alike = false;
  result.notes.push_back(unlike->describe("The runs at " + labels[unlike->pool], result.unit, "group_by"));
}

}  // namespace

MeasuredSettings measure_settings(StoreReader& reader, RegionMatcher& matcher,
                                  const std::vector<TrialInfo>& trials, const SettingsOptions& options) {
  std::vector<std::string> keys = options.group_by;
  for (const std::string& key : options.over) {
    if (std::ranges::count(keys, key) > 0) throw UsageError(fmt::format("the key '{}' is given twice", key));
    keys.push_back(key);
  }
  if (trials.empty()) throw NotAvailable("there are no trials");
  std::vector<TrialGroup> cells = group_trials(reader, trials, keys);
  MeasuredSettings result{.keys = options.over, .name = shared_name(trials)};
  if (!options.focus.empty()) result.name += " " + options.focus.phrase();
  FollowedValue followed(matcher, trials, options);
  const TrialValues values = read_values(reader, followed, trials, options, result);

  std::size_t without_key = 0;
  for (TrialGroup& cell : cells) {
    const std::vector<ParameterValue> own(cell.values.begin() + std::ssize(options.group_by),
                                          cell.values.end());
    std::erase_if(cell.trials, [&](const TrialInfo& trial) { return !values.contains(trial.id); });
    if (std::ranges::count(own, ParameterValue()) > 0 || cell.trials.empty()) {
      without_key += cell.trials.size();
      continue;
    }
    std::string group = group_label(options.group_by, cell.values);
    if (result.groups.empty() || result.groups.back().label != group)
      result.groups.push_back({std::move(group)});
    MeasuredSetting& setting = result.groups.back().settings.emplace_back();
    for (const ParameterValue& value : own) setting.key_values.push_back(value.value_or(""));
    setting.label = group_label(options.over, own);
    setting.trials = std::move(cell.trials);
    for (const TrialInfo& trial : setting.trials) setting.values.push_back(values.at(trial.id));
  }
  if (result.groups.empty())
    throw NotAvailable(
        fmt::format("none of these trials has a value together with '{}'", join(options.over, "' and '")));
  if (without_key > 0) {
    result.notes.push_back(fmt::format("Left out: {} without '{}'.", counted(without_key, "trial"),
                                       join(options.over, "' or '")));
  }
  note_unlike_settings(reader, result);
  return result;
}

}  // namespace perfvault
