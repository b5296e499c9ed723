#include "engine/scaling/scaling_loss.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/scaling/study_regions.hpp"
#include "engine/tree/joined_contexts.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// Naming every path of a very deep chain in full would take quadratic room.
constexpr std::size_t most_named_frames = 100;
constexpr std::size_t most_labelled_frames = 3;

/// A row before its losses are known. Index 0 is the baseline, 1 the larger run.
struct Costs {
  std::string event, label;
  Activity activity = Activity::working;
  std::array<double, 2> exclusive{}, inclusive{};
};

/// The call paths of two runs in one tree.
class MergedPaths {
 public:
  void add(std::size_t side, const CostTree& tree) {
    const std::vector<std::uint32_t> places = joined_.add(tree);
    costs_.resize(joined_.nodes().size());
    double rest = tree.total;
    for (std::size_t at = 0; at < places.size(); ++at) {
      const CostNode& node = tree.nodes[at];
      Costs& costs = costs_[places[at]];
      costs.exclusive[side] += node.exclusive;
      costs.inclusive[side] += node.inclusive;
      rest -= node.exclusive;
    }
    if (std::abs(rest) > 1e-9 * tree.total) unplaced_[side] = rest;
  }

  std::vector<Costs> rows() const {
    std::vector<Costs> rows;
    for (std::uint32_t at = 0; at < costs_.size(); ++at) {
      Costs& row = rows.emplace_back(costs_[at]);
      row.event = path(at, most_named_frames, [](const Code& code) { return code.event.name; });
      row.label = path(at, most_labelled_frames, [](const Code& code) { return code.label; });
      row.activity = joined_.nodes()[at].activity;
    }
    if (unplaced_ != std::array<double, 2>{})
      rows.push_back({"<other paths>", "<other paths>", Activity::working, unplaced_, unplaced_});
    return rows;
  }

 private:
  std::string path(std::uint32_t node, std::size_t most_frames, std::string (*text)(const Code&)) const {
    std::vector<std::string> texts;
    for (; node != no_node && texts.size() < most_frames; node = joined_.nodes()[node].parent)
      texts.push_back(text(joined_.codes()[joined_.nodes()[node].code]));
    if (node != no_node) texts.emplace_back("...");
    std::reverse(texts.begin(), texts.end());
    return join(texts, " => ");
  }

  JoinedContexts joined_{JoinedContexts::Roles::ignored};
  std::vector<Costs> costs_;  // by joined node
  std::array<double, 2> unplaced_{};
};

std::vector<Costs> costs_by_region(StoreReader& reader, const std::vector<TrialInfo>& runs,
                                   const ScalingOptions& options) {
  std::map<std::int64_t, Activity> activities;  // the larger run decides
  for (const TrialInfo& run : runs) {
    TrialView trial(reader, run);
    Measure measure(trial, options.metric_or_time());
    for (const auto& [id, activity] : region_activities(measure, options.rules)) activities[id] = activity;
  }
  std::vector<Costs> rows;
  for (const StudyRegion& region : study_regions(reader, runs, options)) {
    rows.push_back({region.region.name,
                    region.label,
                    activities[region.region.id],
                    {region.exclusive[0], region.exclusive[1]},
                    {region.inclusive[0], region.inclusive[1]}});
  }
  return rows;
}

std::vector<Costs> costs_by_path(StoreReader& reader, const std::vector<TrialInfo>& runs,
                                 const ScalingOptions& options, std::vector<std::string>& notes) {
  MergedPaths paths;
  for (std::size_t side = 0; side < runs.size(); ++side) {
    TrialView trial(reader, runs[side]);
    const CostTree tree = top_down(trial, {{options.metric_or_time(), options.rules}});
    add_notes(notes, tree.notes);
    paths.add(side, tree);
  }
  return paths.rows();
}

SeriesLoss loss_of(StoreReader& reader, const ScalingSeries& series, const ScalingOptions& options, LossBy by,
                   std::vector<std::string>& notes) {
  const ScalingPoint& baseline = series.points[series.baseline];
  const ScalingPoint& largest = series.points.back();
  if (&baseline == &largest) {
    throw NotAvailable(fmt::format("scaling loss is not available for {}: no run is larger than the baseline",
                                   series.name()));
  }
  SeriesLoss result{
      baseline.trial, largest.trial, baseline.processors, largest.processors, series.metric, series.unit, 0};
  const std::vector<TrialInfo> runs{baseline.trial, largest.trial};
  auto rows = by == LossBy::path ? costs_by_path(reader, runs, options, notes)
                                 : costs_by_region(reader, runs, options);
  const double growth =
      options.weak ? static_cast<double>(largest.processors) / static_cast<double>(baseline.processors) : 1;
  double whole = 0;
  for (Costs& row : rows) {
    for (auto* costs : {&row.exclusive, &row.inclusive})
      *costs = {(*costs)[0] * baseline.sum_factor, (*costs)[1] * largest.sum_factor};
    whole += row.exclusive[1];
  }
  for (Costs& row : rows) {
    const double loss = scaling_loss_of(row.exclusive[0] * growth, row.exclusive[1], whole);
    result.loss += loss;
    result.rows.push_back({std::move(row.event), std::move(row.label), row.activity, row.exclusive[0],
                           row.exclusive[1], loss,
                           scaling_loss_of(row.inclusive[0] * growth, row.inclusive[1], whole)});
  }
  if (!std::isfinite(result.loss)) {
    throw NotAvailable(
        fmt::format("scaling loss is not available for {}: some of its values of {} are unknown",
                    series.name(), series.metric));
  }
  std::stable_sort(result.rows.begin(), result.rows.end(), [](auto& a, auto& b) { return a.loss > b.loss; });
  return result;
}

}  // namespace

ScalingLoss scaling_loss(StoreReader& reader, const Scaling& study, const ScalingOptions& options,
                         LossBy by) {
  ScalingLoss result{study.weak, by, {}, study.notes};
  for_each_study(study, "scaling loss", result.notes, [&](const ScalingSeries& series) {
    result.series.push_back(loss_of(reader, series, options, by, result.notes));
  });
  return result;
}

std::vector<const LossRow*> largest_losses(const SeriesLoss& series, std::size_t limit) {
  std::vector<const LossRow*> rows;
  for (const LossRow& row : series.rows) rows.push_back(&row);
  if (limit == 0 || limit >= rows.size()) return rows;
  std::stable_sort(rows.begin(), rows.end(),
                   [](auto* a, auto* b) { return std::abs(a->loss) > std::abs(b->loss); });
  rows.resize(limit);
  std::sort(rows.begin(), rows.end());
  return rows;
}

Table scaling_loss_table(const ScalingLoss& result, std::size_t limit) {
  const Audience series_names =
      shown_if(result.series.front().trial.experiment_name() != result.series.back().trial.experiment_name());
  const std::string& unit = result.series.front().unit;
  Table table{trial_fields(Audience::programs,
                           {{"application", "Application", Style::name, series_names},
                            {"experiment", "Experiment", Style::name, series_names},
                            for_programs("baseline_trial_id", Style::id),
                            for_programs("baseline_processors", Style::id),
                            for_programs("processors", Style::id),
                            for_programs("event"),
                            {"label", result.by == LossBy::path ? "Call path" : "Region", Style::name},
                            for_programs("activity"),
                            for_programs("metric"),
                            for_programs("unit"),
                            {"scaling_loss", "Loss", Style::percent},
                            {"inclusive_scaling_loss", "With callees", Style::percent},
                            {"baseline_exclusive_sum", "Baseline sum", Style::quantity, Audience::all, unit},
                            {"exclusive_sum", "Largest run's sum", Style::quantity, Audience::all, unit}}),
              {},
              result.notes};
  std::vector<std::string> groups;
  for (const SeriesLoss& series : result.series) {
    const auto rows = largest_losses(series, limit);
    groups.insert(groups.end(), rows.size(), series.trial.group);
    double shown = 0;
    for (const LossRow* row : rows) {
      shown += row->loss;
      table.rows.push_back(trial_row(
          series.trial, {series.trial.application, series.trial.experiment, number(series.baseline_trial.id),
                         series.baseline_processors, series.processors, row->event, row->label,
                         std::string(word(row->activity)), series.metric, series.unit, row->loss,
                         row->inclusive_loss, row->baseline_sum, row->sum}));
    }
    std::string note = fmt::format("The {} scaling loss of {} at {} processors against {} is {:.1f}%",
                                   result.weak ? "weak" : "strong", series.trial.series_name(),
                                   series.processors, series.baseline_processors, 100 * series.loss);
    if (rows.size() < series.rows.size()) {
      note += fmt::format("; {:.1f} points of it are in {} not shown", 100 * (series.loss - shown),
                          counted(series.rows.size() - rows.size(), "row"));
    }
    table.notes.push_back(note + ".");
  }
  add_group_column(table, groups);
  return table;
}

}  // namespace perfvault
