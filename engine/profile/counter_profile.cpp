#include "engine/profile/counter_profile.hpp"

#include "engine/metrics/named_metrics.hpp"

namespace perfvault {

CounterProfile counter_profile(TrialView& trial, const Top& ranking) {
  CounterProfile profile;
  for (const TopRow& row : ranking.rows) {
    profile.regions.push_back(row.label);
    profile.shares.push_back(row.share);
  }
  for (const NamedMetric& named : named_metrics(trial)) {
    Measure measure(trial, named.name);
    CounterProfile::Ratio ratio{named.name, named.title, named.unit, measure.sum()};
    for (const TopRow& row : ranking.rows) {
      const auto summary = measure.regions_together({&row.region.id, 1});
      ratio.values.push_back(summary ? summary->exclusive : unknown);
    }
    profile.ratios.push_back(std::move(ratio));
    add_notes(profile.notes, measure.notes());
  }
  return profile;
}

Table counter_table(const CounterProfile& profile) {
  Table table{.fields = {{"label", "Region", Style::name}, {"share", "Share", Style::percent}},
              .notes = profile.notes};
  table.rows.push_back({"Whole run", 1.0});
  for (std::size_t row = 0; row < profile.regions.size(); ++row) {
    table.rows.push_back({profile.regions[row], profile.shares[row]});
  }
  for (const CounterProfile::Ratio& ratio : profile.ratios) {
    table.fields.push_back({ratio.name, ratio.title, Style::quantity, Audience::all, ratio.unit});
    table.rows.front().emplace_back(ratio.overall);
    for (std::size_t row = 0; row < ratio.values.size(); ++row)
      table.rows[row + 1].emplace_back(ratio.values[row]);
  }
  return table;
}

}  // namespace perfvault
