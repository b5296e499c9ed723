#include <algorithm>
#include <array>
#include <cmath>

#include "engine/regression/compare.hpp"
#include "engine/trial_fields.hpp"

namespace perfvault {
namespace {

void add_difference_fields(Table& table, const Comparison& comparison, const std::string& unit) {
  const bool repeats = comparison.a.trials.size() + comparison.b.trials.size() > 2;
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
  add_difference_fields(table, comparison, comparison.unit);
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

Table compare_totals_table(const Comparison& comparison) {
  Table table{
      {for_programs("quantity"), {"label", "Total", Style::name, Audience::people}}, {}, comparison.notes};
  // A column has one unit, so beside another metric the run time's goes in its label.
  const bool in_seconds = comparison.unit == "s";
  add_difference_fields(table, comparison, in_seconds ? "s" : "");
  table.fields.push_back(for_programs("unit"));
  for (const char* key : {"runs_a", "runs_b", "processors_a", "processors_b"})
    table.fields.push_back(for_programs(key, Style::id));

  const auto add = [&](const char* quantity, std::string label, const MeanDifference& values,
                       const std::string& unit) {
    if (!in_seconds && !unit.empty()) label += " (" + unit + ")";
    table.rows.push_back(difference_row(
        {quantity, label}, values,
        {text_or_null(unit), count_value(comparison.a.trials.size()), count_value(comparison.b.trials.size()),
         comparison.a.processors, comparison.b.processors}));
  };
  add("total", comparison.quantity, comparison.total, comparison.unit);
  add("runtime", "Run time", comparison.runtime_s, "s");
  return table;
}

Table compare_metadata_table(const Comparison& comparison) {
  Table table{circumstance_fields({"value_a", "A", Style::sentence}, {"value_b", "B", Style::sentence})};
  for (const Circumstance& circumstance : comparison.circumstances)
    table.rows.push_back(circumstance_row(circumstance));
  return table;
}

}  // namespace perfvault
