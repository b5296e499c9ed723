#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>

#include "engine/regression/compare.hpp"
#include "engine/trial_fields.hpp"

namespace perfvault {
namespace {

bool has_repeats(const Comparison& comparison) { return comparison.a.runs + comparison.b.runs > 2; }

void add_difference_fields(Table& table, bool repeats, const std::string& unit) {
  const Audience interval = shown_if(repeats);
  table.fields.insert(table.fields.end(), {{"value_a", "A", Style::quantity, Audience::all, unit},
                                           {"value_b", "B", Style::quantity, Audience::all, unit},
                                           {"difference", "Difference", Style::quantity, Audience::all, unit},
                                           {"ci_low", "95% from", Style::quantity, interval, unit},
                                           {"ci_high", "to", Style::quantity, interval, unit},
                                           {"ratio", "Ratio", Style::number},
                                           for_programs("p_value", Style::number)});
}

std::vector<Value> difference_row(std::vector<Value> row, const MeanDifference& values,
                                  const std::vector<Value>& more) {
  row.insert(row.end(), {values.a, values.b, values.difference(), values.low, values.high, values.ratio(),
                         values.p_value});
  row.insert(row.end(), more.begin(), more.end());
  return row;
}

void add_side_fields(Table& table) {
  table.fields.insert(
      table.fields.end(),
      {for_programs("unit"), for_programs("runs_a", Style::id), for_programs("runs_b", Style::id),
       for_programs("processors_a", Style::number), for_programs("processors_b", Style::number),
       for_programs("change", Style::change), for_programs("gate")});
}

std::vector<Value> total_row(const Comparison& comparison, std::vector<Value> names,
                             const MeanDifference& values, const std::string& unit,
                             const std::string& gate = "") {
  return difference_row(
      std::move(names), values,
      {text_or_null(unit), count_value(comparison.a.runs), count_value(comparison.b.runs),
       comparison.a.processors, comparison.b.processors, values.change(), text_or_null(gate)});
}

}  // namespace

Table compare_table(const Comparison& comparison) {
  constexpr std::array statuses{"both", "new", "vanished"};
  const auto& regions = comparison.regions;
  const auto shown_if_any = [&](auto test) { return shown_if(std::ranges::any_of(regions, test)); };
  const Audience inclusive = shown_if_any([](const RegionComparison& row) {
    return std::isnan(row.exclusive.difference()) && !std::isnan(row.inclusive_b - row.inclusive_a);
  });
  const Audience unmatched =
      shown_if_any([](const RegionComparison& row) { return row.presence != Presence::both; });

  Table table{
      {for_programs("event"), {"label", "Region", Style::name, Audience::people}}, {}, comparison.notes};
  add_difference_fields(table, has_repeats(comparison), comparison.unit);
  table.fields.insert(table.fields.end(),
                      {{"inclusive_a", "Inclusive A", Style::quantity, inclusive, comparison.unit},
                       {"inclusive_b", "Inclusive B", Style::quantity, inclusive, comparison.unit},
                       {"status", "Status", Style::text, unmatched},
                       for_programs("calls_a", Style::number),
                       for_programs("calls_b", Style::number),
                       for_programs("metric"),
                       for_programs("unit")});
  for (const RegionComparison& row : regions) {
    const std::string status = row.region ? statuses[static_cast<std::size_t>(row.presence)] : "rest";
    table.rows.push_back(difference_row({row.region ? row.region->name : row.label, row.label}, row.exclusive,
                                        {row.inclusive_a, row.inclusive_b, status, row.calls_a, row.calls_b,
                                         comparison.metric, text_or_null(comparison.unit)}));
  }
  return table;
}

Table compare_table_with_kernels(const Comparison& comparison) {
  Table table = compare_table(comparison);
  for (const Comparison& kernels : comparison.on_gpu) {
    Table more = compare_table(kernels);
    std::ranges::move(more.rows, std::back_inserter(table.rows));
    *std::ranges::find(table.fields, "metric", &Field::key) = {"metric", "Metric"};
  }
  return table;
}

Table compare_totals_table(const Comparison& comparison) {
  Table table{
      {for_programs("quantity"), {"label", "Total", Style::name, Audience::people}}, {}, comparison.notes};
  // A column has one unit, so beside another metric the run time's goes in its label.
  const bool in_seconds = comparison.unit == "s";
  add_difference_fields(table, has_repeats(comparison), in_seconds ? "s" : "");
  add_side_fields(table);

  const auto add = [&](const char* quantity, std::string label, const MeanDifference& values,
                       const std::string& unit) {
    if (!in_seconds && !unit.empty()) label += " (" + unit + ")";
    table.rows.push_back(total_row(comparison, {quantity, label}, values, unit));
  };
  add("total", comparison.quantity, comparison.total, comparison.unit);
  add("runtime", "Run time", comparison.runtime_s, "s");
  return table;
}

Table compare_metadata_table(const Comparison& comparison) {
  Table table{metadata_change_fields({"value_a", "A", Style::sentence}, {"value_b", "B", Style::sentence})};
  for (const MetadataChange& item : comparison.metadata) table.rows.push_back(metadata_change_row(item));
  return table;
}

Table grouped_table(const Comparisons& comparisons, Table (*table_of)(const Comparison&)) {
  Table all{table_of(comparisons.groups.empty() ? Comparison{} : comparisons.groups[0]).fields,
            {},
            comparisons.notes};
  std::vector<std::string> groups;
  for (const Comparison& group : comparisons.groups) {
    Table table = table_of(group);
    for (std::size_t at = 0; at < all.fields.size(); ++at) {
      if (table.fields[at].audience == Audience::all) all.fields[at].audience = Audience::all;
    }
    groups.insert(groups.end(), table.rows.size(), group.group);
    std::ranges::move(table.rows, std::back_inserter(all.rows));
  }
  add_group_column(all, groups);
  return all;
}

Table compare_pairs_table(const Comparisons& comparisons, std::optional<double> limit) {
  const Comparison& first = comparisons.groups.at(0);
  const bool judged = limit && comparisons.unlike.empty() && first.direction_known;
  Table table{{for_programs("quantity"), {"label", first.judged_quantity, Style::name, Audience::people}},
              {},
              comparisons.notes};
  add_difference_fields(table, std::ranges::any_of(comparisons.groups, has_repeats), first.unit);
  add_side_fields(table);
  for (Field& field : table.fields) {
    if (field.key == "ratio") field.audience = Audience::programs;
    if (field.key == "change") field = {"change", "Change", Style::change};
    if (field.key == "gate") field = {"gate", "Gate", Style::text, shown_if(judged)};
  }
  table.fields.push_back(for_programs("group"));
  for (const Comparison& group : comparisons.groups) {
    std::string gate;
    if (judged && !std::isnan(group.judged.difference()))
      gate = judge_comparison(group, *limit).failed ? "failed" : "passed";
    const char* quantity = group.judged_quantity == "Run time" ? "runtime" : "total";
    table.rows.push_back(total_row(group, {quantity, group.group}, group.judged, group.unit, gate));
    table.rows.back().emplace_back(group.group);
  }
  return table;
}

}  // namespace perfvault
