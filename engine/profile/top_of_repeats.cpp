// The mean flat profile of several runs.
#include <algorithm>
#include <tuple>

#include "engine/event_names.hpp"
#include "engine/profile/repeats.hpp"
#include "engine/profile/top.hpp"

namespace perfvault {
namespace {

/// The figures of a row that are averaged.
std::vector<double*> figures_of(TopRow& row) {
  std::vector<double*> figures{&row.values.calls, &row.values.exclusive,  &row.values.inclusive,
                               &row.rank,         &row.helpers_exclusive, &row.helpers_inclusive};
  for (Statistics* part :
       {&row.values.exclusive_statistics, &row.values.inclusive_statistics, &row.exclusive, &row.inclusive})
    figures.insert(figures.end(), {&part->sum, &part->mean, &part->min, &part->max, &part->stddev});
  return figures;
}

struct RepeatedRow {
  TopRow row;
  std::vector<RunValues> figures;
  RunValues exclusive, inclusive;

  void add(TopRow run, bool by_thread) {
    const std::vector<double*> values = figures_of(run);
    figures.resize(values.size());
    for (std::size_t at = 0; at < values.size(); ++at) figures[at].add(*values[at]);
    exclusive.add(by_thread ? run.exclusive.mean : run.values.exclusive);
    inclusive.add(by_thread ? run.inclusive.mean : run.values.inclusive);
    run.values.threads_present = std::max(run.values.threads_present, row.values.threads_present);
    row = std::move(run);
  }

  /// A run without the region counts as 0, but for a ratio it does not count.
  TopRow mean(std::size_t runs, bool additive) {
    const std::size_t counted = additive ? runs : exclusive.count();
    const std::vector<double*> values = figures_of(row);
    for (std::size_t at = 0; at < values.size(); ++at) *values[at] = figures[at].over(counted).mean;
    row.runs_present = exclusive.count();
    row.exclusive_runs = exclusive.over(counted);
    row.inclusive_runs = inclusive.over(counted);
    return std::move(row);
  }
};

}  // namespace

Top top_of_repeats(StoreReader& reader, const std::vector<TrialInfo>& trials, const TopOptions& options) {
  TopOptions each = options;
  each.limit = 0;
  Top result;
  RunValues sums, helpers_sums;
  std::vector<std::string> notes;
  // Several regions of one run may share a key, and are then told apart by their order.
  std::map<std::pair<std::string, std::size_t>, RepeatedRow> rows;
  MatchKeys keys;
  const std::size_t runs = for_each_repeat(reader, trials, options.metric, notes, [&](TrialView& trial) {
    Top run = top(trial, each);
    if (sums.count() > 0 && run.by_thread() != result.by_thread())
      throw NotAvailable(trial.info().label() + " and the other runs do not all have values by thread.");
    std::ranges::sort(run.rows, {},
                      [](const TopRow& row) { return std::tie(row.region.line, row.region.name); });
    keys.add_trial(run.rows, [](const TopRow& row) { return &row.region; });
    std::map<std::string, std::size_t> uses;
    for (TopRow& row : run.rows) {
      const std::string key = keys.of(row.region);
      rows[{key, uses[key]++}].add(std::move(row), run.by_thread());
    }
    sums.add(run.sum);
    helpers_sums.add(run.helpers_sum);
    if (notes.size() < most_notes_on_runs) add_notes(notes, run.notes);
    result = std::move(run);
  });
  result.runs = runs;
  result.sum = sums.over(runs).mean;
  result.helpers_sum = helpers_sums.over(runs).mean;
  result.notes = std::move(notes);
  result.regions = rows.size();
  result.rows.clear();
  for (auto& entry : rows) result.rows.push_back(entry.second.mean(runs, result.additive));

  std::vector<const Event*> regions;
  regions.reserve(result.rows.size());
  for (const TopRow& row : result.rows) regions.push_back(&row.region);
  const std::vector<std::string> labels = region_labels(regions);
  for (std::size_t at = 0; at < labels.size(); ++at) result.rows[at].label = labels[at];
  rank_rows(result, options.limit);
  return result;
}

}  // namespace perfvault
