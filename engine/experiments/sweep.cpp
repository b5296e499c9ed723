#include "engine/experiments/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <set>

#include "engine/regression/gate.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr double sweep_significance = 0.05;

SweptGroup rank_settings(const SettingsGroup& measured, bool higher_is_better, bool alike) {
  SweptGroup group{measured.label};
  for (const MeasuredSetting& setting : measured.settings)
    group.settings.push_back(
        {setting.key_values, setting.label, setting.values.size(), median_with_interval(setting.values)});
  const auto cost = [&](const SweptSetting& one) {
    return higher_is_better ? -one.median.value : one.median.value;
  };
  group.best =
      static_cast<std::size_t>(std::ranges::min_element(group.settings, {}, cost) - group.settings.begin());
  const double best = group.settings[group.best].median.value;

  std::vector<double> p_values(group.settings.size(), unknown);
  for (std::size_t at = 0; alike && at < p_values.size(); ++at) {
    if (at != group.best)
      p_values[at] = chance_of_difference(measured.settings[group.best].values, measured.settings[at].values);
  }
  p_values = corrected_together(std::move(p_values));
  for (std::size_t at = 0; at < p_values.size(); ++at) {
    SweptSetting& setting = group.settings[at];
    setting.relative_to_best = setting.median.value == best ? 1
                               : best > 0                   ? setting.median.value / best
                                                            : unknown;
    setting.p_value = p_values[at];
    setting.standing = at == group.best                       ? Standing::best
                       : std::isnan(setting.p_value)          ? Standing::untested
                       : setting.p_value < sweep_significance ? Standing::worse
                                                              : Standing::tied;
  }
  return group;
}

/// Versions such as 1.1 and 1.10 would be one number.
bool has_numbers(const Sweep& sweep, std::size_t key) {
  std::set<std::string_view> texts;
  std::set<double> numbers;
  for (const SweptGroup& group : sweep.groups) {
    for (const SweptSetting& setting : group.settings) {
      const double number = number_in(setting.key_values[key]);
      if (std::isnan(number)) return false;
      texts.insert(setting.key_values[key]);
      numbers.insert(number);
    }
  }
  return texts.size() == numbers.size();
}

Value key_value(const std::string& text, bool numeric) {
  if (!numeric) return text;
  if (const auto whole = parse_integer(trim(text))) return *whole;
  return number_in(text);
}

std::vector<Field> fields_after_keys(const Sweep& sweep) {
  const std::string& unit = sweep.of.unit;
  return {{"runs", "Runs", Style::count},
          {"value", sweep.of.quantity, Style::quantity, Audience::all, unit},
          {"ci_low", "95% from", Style::quantity, Audience::all, unit},
          {"ci_high", "to", Style::quantity, Audience::all, unit},
          for_programs("relative_to_best", Style::number),
          {"change", "Against the best", Style::change, Audience::people},
          {"standing", "Is"},
          for_programs("p_value", Style::number),
          for_programs("setting"),
          for_programs("over_1"),
          for_programs("over_2"),
          for_programs("metric"),
          for_programs("unit"),
          for_programs("event")};
}

std::vector<std::string> conclusion_of(const Sweep& sweep, const SweptGroup& group) {
  const SweptSetting& best = group.settings[group.best];
  const std::string place = group.label.empty() ? "" : "At " + group.label + ": ";
  const std::string value = with_unit(best.median.value, sweep.of.unit);
  if (group.settings.size() == 1)
    return {fmt::format("{}{} is the only setting ({}).", place, best.label, value)};

  const auto distance = [&](const SweptSetting& one) {
    return &one == &best ? HUGE_VAL : std::abs(one.median.value - best.median.value);
  };
  const SweptSetting& next = *std::ranges::min_element(group.settings, {}, distance);
  const auto count = [&](Standing standing) {
    return static_cast<std::size_t>(std::ranges::count(group.settings, standing, &SweptSetting::standing));
  };
  const bool clear = count(Standing::worse) + 1 == group.settings.size();
  const std::string doubt =
      clear             ? "Every other setting is worse beyond noise."
      : !sweep.of.alike ? "That decides nothing, as a setting's runs are not alike."
      : count(Standing::untested) > 0
          ? "Without repeats, it is unknown whether that is beyond noise."
          : fmt::format("Noise leaves it open against {}.", counted(count(Standing::tied), "other setting"));
  return {fmt::format("{}{} {} ({}). The next is {}, {} it.", place, best.label,
                      clear ? "is best" : "has the best median", value, next.label,
                      worse_or_better(std::abs(relative_change(best.median.value, next.median.value)))),
          doubt};
}

}  // namespace

Sweep sweep(StoreReader& reader, const std::vector<TrialInfo>& trials, const SettingsOptions& options) {
  RegionMatcher matcher(reader);
  Sweep result{measure_settings(reader, matcher, trials, options)};
  if (!result.of.higher_is_better) throw UsageError(ask_for_direction(result.of.metric));
  result.higher_is_better = *result.of.higher_is_better;
  for (const SettingsGroup& group : result.of.groups)
    result.groups.push_back(rank_settings(group, result.higher_is_better, result.of.alike));
  result.of.groups.clear();
  return result;
}

Table sweep_table(const Sweep& sweep) {
  constexpr std::array standings{"best", "tied", "worse", ""};
  const std::vector<std::string>& keys = sweep.of.keys;
  const std::vector<Field> fixed = fields_after_keys(sweep);
  Table table{.notes = sweep.of.notes};
  std::vector<bool> numeric;
  for (const std::string& key : keys) {
    numeric.push_back(has_numbers(sweep, numeric.size()));
    const bool is_taken = key == "group" || std::ranges::count(fixed, key, &Field::key) > 0;
    table.fields.push_back({is_taken ? "over_" + key : key, key, Style::name});
  }
  table.fields.insert(table.fields.end(), fixed.begin(), fixed.end());

  std::vector<std::string> groups;
  for (const SweptGroup& group : sweep.groups) {
    for (const SweptSetting& one : group.settings) {
      const auto value_of = [&](std::size_t key) {
        return key < keys.size() ? key_value(one.key_values[key], numeric[key]) : Value();
      };
      std::vector<Value>& row = table.rows.emplace_back();
      for (std::size_t key = 0; key < keys.size(); ++key) row.push_back(value_of(key));
      // The best median of unlike runs says nothing of the setting.
      const Standing standing = sweep.of.alike ? one.standing : Standing::untested;
      row.insert(
          row.end(),
          {count_value(one.runs), one.median.value, one.median.low, one.median.high, one.relative_to_best,
           one.standing == Standing::best
               ? unknown
               : relative_change(group.settings[group.best].median.value, one.median.value),
           text_or_null(standings[static_cast<std::size_t>(standing)]), one.p_value, one.label, value_of(0),
           value_of(1), sweep.of.metric, text_or_null(sweep.of.unit),
           sweep.of.region ? Value(sweep.of.region->name) : Value()});
      groups.push_back(group.label);
    }
  }
  add_group_column(table, groups);
  return table;
}

std::vector<std::string> sweep_conclusion(const Sweep& sweep) {
  constexpr std::size_t most_groups = 4;
  std::vector<std::string> sentences;
  for (std::size_t at = 0; at < std::min(sweep.groups.size(), most_groups); ++at)
    std::ranges::move(conclusion_of(sweep, sweep.groups[at]), std::back_inserter(sentences));
  if (sweep.groups.size() > most_groups)
    sentences.push_back(
        fmt::format("The table has {}.", counted(sweep.groups.size() - most_groups, "more group")));
  return sentences;
}

}  // namespace perfvault
