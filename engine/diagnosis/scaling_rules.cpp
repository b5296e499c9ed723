#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/balance/rank_sums.hpp"
#include "engine/diagnosis/phrases.hpp"
#include "engine/diagnosis/rules.hpp"
#include "engine/event_names.hpp"
#include "engine/scaling/scaling_loss.hpp"
#include "engine/scaling/study_regions.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr double least_rise = 0.02;
constexpr double least_work_growth = 1.5;
constexpr std::size_t most_named_losses = 5;
constexpr double least_named_loss = 0.01;
/// A region does not scale if it keeps this much of its time, out of what perfect scaling would have taken
/// off.
constexpr double unscaled_share = 0.8;

const ScalingSeries& series_of(const Study& study) { return study.scaling.series.at(0); }

std::string amount(const Study& study, double cost) {
  return amount_phrase(cost, series_of(study).metric, series_of(study).unit);
}

Finding finding_at(const Study& study, std::string id, const ScalingPoint& point, double cost) {
  return {std::move(id),       Scope::study, point.trial, "", series_of(study).unit == "s" ? cost : unknown,
          cost / point.runtime};
}

bool is_measurable(const Study& study, double cost) {
  return series_of(study).unit != "s" || cost >= least_seconds;
}

/// A weak study assumes the same work for each processor. Where that is far from so, an efficiency would
/// blame the parallel code for what may be a longer problem.
void tell_of_growing_work(const Study& study, Finding& finding) {
  const ScalingSeries& series = series_of(study);
  const ScalingPoint &baseline = series.points[series.baseline], &largest = series.points.back();
  const auto work = [](const ScalingPoint& point) {
    return point.mean_parts[static_cast<std::size_t>(Activity::working)];
  };
  if (!study.scaling.weak || !(work(baseline) > 0 && work(largest) >= least_work_growth * work(baseline)))
    return;
  const double share = (work(largest) - work(baseline)) / (largest.runtime - baseline.runtime);
  if (share < 0.5) return;
  finding.headline = fmt::format(
      "takes {:.1f} times as long on {} processors as on {}, mostly because each one's working time grows",
      largest.runtime / baseline.runtime, largest.processors, baseline.processors);
  finding.message += fmt::format(
      " A processor's working time grows from {} to {}, and its share of the run goes from {} to {}. The "
      "profile cannot "
      "tell more work, such as more time steps, from the same work done more slowly{}.",
      amount(study, work(baseline)), amount(study, work(largest)),
      percent_phrase(work(baseline) / baseline.runtime), percent_phrase(work(largest) / largest.runtime),
      series.changing_threads.empty() ? "" : " or on fewer threads");
}

std::optional<Finding> find_loss(const Study& study) {
  const ScalingPoint& largest = series_of(study).points.back();
  const double ideal = largest.runtime * largest.efficiency;
  if (largest.efficiency >= acceptable_efficiency || !is_measurable(study, largest.runtime - ideal))
    return std::nullopt;
  const SeriesLoss loss = scaling_loss(study.reader, study.scaling, study.options).series.at(0);

  Finding finding = finding_at(study, "scaling-loss", largest, largest.runtime - ideal);
  finding.headline =
      fmt::format("scales with an efficiency of {} from {} to {} processors",
                  percent_phrase(largest.efficiency), loss.baseline_processors, loss.processors);
  finding.message =
      fmt::format("On {} processors the run takes {}, where perfect {}scaling from {} would take {}.",
                  loss.processors, amount(study, largest.runtime), study.scaling.weak ? "weak " : "",
                  loss.baseline_processors, amount(study, ideal));
  tell_of_growing_work(study, finding);
  std::vector<std::string> parts;
  for (const LossRow& row : loss.rows) {
    if (parts.size() == most_named_losses || row.loss < least_named_loss) break;
    parts.push_back(fmt::format("{} {:.1f}", row.label, 100 * row.loss));
  }
  if (parts.empty() || loss.loss < least_named_share) {
    finding.message +=
        largest.threads_used < static_cast<std::size_t>(largest.processors)
            ? " Not all processors were measured, so the regions cannot show why."
            : " The cost summed over threads hardly grows, so the processors are idle outside any region.";
  } else if (loss.rows.size() > 1) {
    finding.event = loss.rows[0].event;
    finding.message += fmt::format(" Summed over {}, the scaling loss is {:.1f}%: {} points.",
                                   has_ranks_without_threads(largest.trial) ? "ranks" : "threads",
                                   100 * loss.loss, list_phrase(parts));
  }
  finding.command = study.commands.scaling(study.trials, study.scaling.weak, {{"by", "event"}});
  return finding;
}

Finding describe_slowdown(const Study& study, const ScalingPoint& faster, const ScalingPoint& slower) {
  Finding finding = finding_at(study, "slower-at-scale", slower, slower.runtime - faster.runtime);
  finding.headline =
      fmt::format("is slower on {} processors than on {}", slower.processors, faster.processors);
  finding.message =
      fmt::format("{} processors take longer than {}: {} against {}.", slower.processors, faster.processors,
                  amount(study, slower.runtime), amount(study, faster.runtime));
  const auto before = [&](const StudyRegion& region) { return faster.mean_of(region.exclusive[0]); };
  const auto after = [&](const StudyRegion& region) { return slower.mean_of(region.exclusive[1]); };
  const auto regions = study_regions(study.reader, {faster.trial, slower.trial}, study.options);
  const auto grown = std::max_element(regions.begin(), regions.end(), [&](auto& a, auto& b) {
    return after(a) - before(a) < after(b) - before(b);
  });
  if (regions.size() > 1 && after(*grown) > before(*grown)) {
    finding.event = grown->region.name;
    finding.message += fmt::format(" {} grows most, from {} to {} a {}.", grown->label,
                                   amount(study, before(*grown)), amount(study, after(*grown)),
                                   has_ranks_without_threads(slower.trial) ? "rank" : "thread");
  }
  finding.command = study.commands.scaling(study.trials, false);
  return finding;
}

/// The largest count that is slower than a smaller one, by more than that one's repeats differ.
std::optional<Finding> find_slower_at_scale(const Study& study) {
  const std::vector<ScalingPoint>& points = series_of(study).points;
  for (auto point = points.end() - 1; point != points.begin(); --point) {
    const ScalingPoint& fastest =
        *std::min_element(points.begin(), point, [](auto& a, auto& b) { return a.runtime < b.runtime; });
    const double usual_worst = fastest.runs[fastest.runs.size() * 3 / 4].runtime;
    if (point->runtime > std::max(usual_worst, fastest.runtime * (1 + least_rise)) &&
        is_measurable(study, point->runtime - fastest.runtime)) {
      return describe_slowdown(study, fastest, *point);
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Finding> find_scaling_losses(const Study& study) {
  std::vector<Finding> findings;
  for (auto& finding : {find_loss(study), study.scaling.weak ? std::nullopt : find_slower_at_scale(study)}) {
    if (finding) findings.push_back(*finding);
  }
  return findings;
}

std::optional<Finding> find_replicated_work(const Study& study, const RunCase& largest) {
  const ScalingPoint& baseline = series_of(study).points[series_of(study).baseline];
  const ScalingPoint& point = series_of(study).points.back();
  if (study.scaling.weak || point.efficiency >= acceptable_efficiency) return std::nullopt;
  const std::vector<StudyRegion> regions = study_regions(study.reader, {baseline.trial}, study.options);
  MatchKeys keys;
  keys.add_trial(regions, [](const StudyRegion& one) { return &one.region; });
  keys.add_trial(largest.profile.regions,
                 [&](const RegionCost& one) { return &largest.trial.events()[one.event]; });
  std::map<std::string, double> before;  // a thread's mean, by key
  for (const StudyRegion& region : regions)
    before[keys.of(region.region)] = baseline.mean_of(region.exclusive[0]);
  const double ideal_share = 1 / point.ideal_speedup;
  double cost = 0;
  const auto parts = largest.parts(Activity::working, [&](const RegionCost& region) {
    const double was = before[keys.of(largest.trial.events()[region.event])];
    const double mean = statistics(region.by_thread).sum / static_cast<double>(point.threads_used);
    const double everywhere = statistics(region.by_rank).min;
    const bool steady =
        mean >= was * (ideal_share + unscaled_share * (1 - ideal_share)) && mean * unscaled_share <= was;
    if (!steady || everywhere < mean / 2) return 0.0;
    cost += mean - was * ideal_share;
    return mean;
  });
  if (parts.empty() || !largest.matters(cost, least_diffuse_share)) return std::nullopt;
  Finding finding = finding_at(study, "serial-work", point, cost);
  finding.event = first_event(parts);
  finding.headline = "repeats " + parts[0].region->label + " on every processor";
  finding.message = fmt::format(
      "Some work takes as long on each of {} processors as on each of {}, so it is repeated rather than "
      "shared: {}.",
      point.processors, baseline.processors, largest.parts_phrase(parts));
  finding.command = study.commands.scaling(study.trials, false, {{"by", "event"}});
  return finding;
}

}  // namespace perfvault
