#include <algorithm>
#include <cmath>

#include "engine/profile/repeats.hpp"
#include "engine/profile/top.hpp"
#include "engine/trial_fields.hpp"

namespace perfvault {
namespace {

struct TopColumn {
  Field field;
  std::function<Value(const TopRow&)> value;
};

bool has_exclusive(const Top& profile) {
  return std::ranges::any_of(profile.rows,
                             [](const TopRow& row) { return !std::isnan(row.values.exclusive); });
}

double spread_of(const TopRow& row) {
  const Statistics& runs = std::isnan(row.values.exclusive) ? row.inclusive_runs : row.exclusive_runs;
  return runs.stddev / std::abs(runs.mean);
}

/// Scripts count on their order, so a new one goes last.
std::vector<TopColumn> columns_for_programs(const Top& profile) {
  std::vector<TopColumn> columns;
  const auto add = [&](std::string key, Style style, std::function<Value(const TopRow&)> value) {
    columns.push_back({for_programs(std::move(key), style), std::move(value)});
  };
  using Part = std::pair<const char*, double Statistics::*>;
  const Part sum{"sum", &Statistics::sum}, mean{"mean", &Statistics::mean}, min{"min", &Statistics::min},
      max{"max", &Statistics::max}, stddev{"stddev", &Statistics::stddev};
  const auto add_parts = [&](const std::string& prefix, std::initializer_list<Part> parts, auto of) {
    for (const Part& part : parts)
      add(prefix + part.first, Style::number,
          [of, member = part.second](const TopRow& row) { return std::invoke(of, row).*member; });
  };
  add("event", Style::text, [](const TopRow& row) { return row.region.name; });
  add("label", Style::text, &TopRow::label);
  add("metric", Style::text, [&](const TopRow&) { return profile.metric; });
  add("unit", Style::text, [&](const TopRow&) { return profile.unit; });
  add("share", Style::percent,
      [&](const TopRow& row) { return profile.additive ? row.values.exclusive / profile.sum : unknown; });
  add("exclusive", Style::number, [](const TopRow& row) { return row.values.exclusive; });
  add("inclusive", Style::number, [](const TopRow& row) { return row.values.inclusive; });
  add_parts("exclusive_", {sum, mean, min, max, stddev},
            [](const TopRow& row) { return row.values.exclusive_statistics; });
  add_parts("inclusive_", {sum, mean, min, max, stddev},
            [](const TopRow& row) { return row.values.inclusive_statistics; });
  add("calls", Style::count, [](const TopRow& row) { return calls_value(row.values.calls); });
  add("threads_present", Style::count,
      [](const TopRow& row) { return optional_value(row.values.threads_present); });
  add_parts("processor_exclusive_", {mean, min, max}, &TopRow::exclusive);
  add_parts("processor_inclusive_", {mean}, &TopRow::inclusive);
  add("share_without_helpers", Style::percent, &TopRow::share);
  add("runs", Style::count, [](const TopRow& row) { return count_value(row.runs_present); });
  add_parts("exclusive_run_", {min, max, stddev}, &TopRow::exclusive_runs);
  add_parts("inclusive_run_", {min, max, stddev}, &TopRow::inclusive_runs);
  add("spread", Style::percent, spread_of);
  return columns;
}

std::vector<TopColumn> columns_for_people(const Top& profile) {
  std::vector<TopColumn> columns;
  const auto add = [&](const std::string& heading, Style style, std::function<Value(const TopRow&)> value) {
    const bool is_plain = style == Style::quantity && profile.unit.empty();
    columns.push_back({{"shown_" + std::to_string(columns.size()), heading, is_plain ? Style::number : style,
                        Audience::people, style == Style::quantity ? profile.unit : ""},
                       std::move(value)});
  };
  const auto any = [&](auto test) { return std::ranges::any_of(profile.rows, test); };
  const bool by_thread = profile.by_thread();
  const auto add_spread = [&](Statistics TopRow::*runs) {
    add("Least in a run", Style::quantity, [runs](const TopRow& row) { return (row.*runs).min; });
    add("Most in a run", Style::quantity, [runs](const TopRow& row) { return (row.*runs).max; });
    add("Spread", Style::percent, spread_of);
  };
  add("Region", Style::name, &TopRow::marked_label);
  if (profile.additive) add("Share", Style::percent, &TopRow::share);
  add(by_thread ? "Excl. mean" : "Exclusive", Style::quantity,
      [by_thread](const TopRow& row) { return by_thread ? row.exclusive.mean : row.values.exclusive; });
  if (profile.runs > 1 && has_exclusive(profile)) add_spread(&TopRow::exclusive_runs);
  if (profile.runs == 1 && by_thread) {
    add("Min", Style::quantity, [](const TopRow& row) { return row.exclusive.min; });
    add("Max", Style::quantity, [](const TopRow& row) { return row.exclusive.max; });
  }
  add(by_thread ? "Incl. mean" : "Inclusive", Style::quantity,
      [by_thread](const TopRow& row) { return by_thread ? row.inclusive.mean : row.values.inclusive; });
  if (profile.runs == 1 && !profile.trial.threads && profile.trial.ranks > 1 && profile.additive) {
    add("Excl. mean", Style::quantity, [](const TopRow& row) { return row.exclusive.mean; });
    add("Incl. mean", Style::quantity, [](const TopRow& row) { return row.inclusive.mean; });
    if (any([](const TopRow& row) { return !std::isnan(row.inclusive.max); }))
      add("Incl. max", Style::quantity, [](const TopRow& row) { return row.inclusive.max; });
  }
  if (profile.runs > 1 && !has_exclusive(profile)) add_spread(&TopRow::inclusive_runs);
  if (any([](const TopRow& row) { return !std::isnan(row.values.calls); }))
    add(profile.of_samples ? "Samples" : "Calls", Style::count,
        [](const TopRow& row) { return calls_value(std::round(row.values.calls)); });
  if (profile.runs == 1 && by_thread)
    add("Threads", Style::count,
        [](const TopRow& row) { return optional_value(row.values.threads_present); });
  if (any([&](const TopRow& row) { return row.runs_present < profile.runs; }))
    add("Runs", Style::count, [](const TopRow& row) { return count_value(row.runs_present); });
  return columns;
}

}  // namespace

Value calls_value(double calls) {
  return std::abs(calls) < 0x1p53 && calls == std::floor(calls) ? Value(static_cast<std::int64_t>(calls))
                                                                : Value(calls);
}

Table top_table(const Top& profile) {
  std::vector<TopColumn> columns = columns_for_programs(profile);
  std::ranges::move(columns_for_people(profile), std::back_inserter(columns));
  Table table{trial_fields(Audience::programs, {}), {}, profile.notes};
  for (const TopColumn& column : columns) table.fields.push_back(column.field);
  for (const TopRow& row : profile.rows) {
    std::vector<Value>& values = table.rows.emplace_back(runs_row(profile.trial, profile.runs, {}));
    for (const TopColumn& column : columns) values.push_back(column.value(row));
  }
  return table;
}

}  // namespace perfvault
