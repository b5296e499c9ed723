#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/diagnosis/phrases.hpp"
#include "engine/diagnosis/rules.hpp"
#include "engine/regression/changes.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr double least_slowdown = 0.03;
/// One run may be slow by bad luck, so it must be further off.
constexpr double least_slowdown_of_one_run = 0.1;
constexpr std::size_t most_named_items = 2;

Finding slowdown_of(const RunSeries& series, const TrialInfo& trial, double cost, double runtime) {
  return {"slowdown", Scope::history, trial, "", series.unit == "s" ? cost : unknown, cost / runtime};
}

std::string run_phrase(const TrialInfo& trial) {
  return fmt::format("{} (@{}, {})", trial.name, number(trial.id), trial.started_at.substr(0, 10));
}

bool is_measurable(const RunSeries& series, double cost) {
  return series.unit != "s" || cost >= least_seconds;
}

/// What later improvements have left of a change: they undo the latest slowdowns first.
double still_lost(const Changes& found, const Change& change) {
  double lowest_since = change.after;
  for (const HeldLevel& level : found.levels) {
    if (level.series == change.series && level.positions.begin >= change.position)
      lowest_since = std::min(lowest_since, level.value);
  }
  return lowest_since - change.before;
}

Finding describe(const Changes& found, const Change& change, double cost) {
  const RunSeries& series = found.history.series[change.series];
  const TrialInfo& first = found.history.runs[change.run].trial;
  const auto amount = [&](double value) { return amount_phrase(value, series.metric, series.unit); };
  const std::string since = run_phrase(first);
  Finding finding = slowdown_of(series, first, cost, change.after);
  finding.headline = fmt::format("has been {} slower since {}", percent_phrase(cost / change.before), since);
  finding.message = fmt::format("From {} on, runs{} take {} instead of {}, which is {} longer.", since,
                                found.history.series.size() > 1 ? " of " + series.label : "",
                                amount(change.after), amount(change.before), percent_phrase(change.change));
  if (cost < (1 - least_slowdown) * (change.after - change.before))
    finding.message += fmt::format(" Later changes have left {} of that.", amount(cost));
  if (!change.causes.empty()) {
    const Cause& cause = change.causes[0];
    finding.event = cause.region.name;
    finding.message += fmt::format(" The main cause is {}, from {} to {}.", cause.label, amount(cause.before),
                                   amount(cause.after));
  }
  std::vector<std::string> changed_items;
  for (const MetadataChange& item : change.metadata) {
    if (changed_items.size() < most_named_items) changed_items.push_back(describe_metadata_change(item));
  }
  if (!changed_items.empty())
    finding.message += fmt::format(" What changed with it: {}.", join(changed_items, "; "));
  return finding;
}

/// A region that got slower while others got faster by as much, so that the total shows nothing.
std::optional<Finding> find_hidden_slowdown(const Changes& found, const Change& change) {
  const RunSeries& series = found.history.series[change.series];
  const auto worsening = [&](const Cause& cause) {
    return series.higher_is_better ? cause.before - cause.after : cause.after - cause.before;
  };
  if (change.causes.empty()) return std::nullopt;
  const Cause& loss = *std::ranges::max_element(change.causes, {}, worsening);
  const Cause& gain = *std::ranges::min_element(change.causes, {}, worsening);
  double cost = worsening(loss);
  for (const Change& later : found.changes) {
    if (later.series != change.series || later.position <= change.position) continue;
    for (const Cause& cause : later.causes) {
      if (cause.label == loss.label) cost += std::min(0.0, worsening(cause));
    }
  }
  if (!(cost >= least_slowdown * change.before) || !(worsening(gain) < 0) || !is_measurable(series, cost))
    return std::nullopt;

  const TrialInfo& first = found.history.runs[change.run].trial;
  const auto amount = [&](double value) { return amount_phrase(value, series.metric, series.unit); };
  Finding finding = slowdown_of(series, first, cost, change.after);
  finding.id = "hidden-slowdown";
  finding.event = loss.region.name;
  finding.headline =
      fmt::format("has had a slowdown of {} hidden by a gain since {}", loss.label, run_phrase(first));
  finding.message = fmt::format(
      "From {} on, {} takes {} instead of {}. The run time hides that, because {} went from {} to {}.",
      run_phrase(first), loss.label, amount(loss.after), amount(loss.before), gain.label, amount(gain.before),
      amount(gain.after));
  return finding;
}

/// A change needs several runs after it, so the newest is judged by itself as well.
std::optional<Finding> find_slow_newest_run(const Changes& found, std::size_t index) {
  const RunSeries& series = found.history.series[index];
  if (series.runs.size() < fewest_runs_of_a_history) return std::nullopt;
  std::vector<double> values;
  for (const std::size_t run : series.runs) values.push_back(found.history.runs[run].value);
  std::size_t since = 0;
  for (const Change& change : found.changes) {
    if (change.series == index && !change.hidden) since = change.position;
  }
  values.erase(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(since));
  const PresentState state =
      judge_present(Signal(values), {}, least_slowdown_of_one_run, series.higher_is_better);
  const double cost = state.value - state.best;
  if (state.kind != PresentState::Kind::worse_newest || !is_measurable(series, cost)) return std::nullopt;

  const TrialInfo& newest = found.history.runs[series.runs.back()].trial;
  Finding finding = slowdown_of(series, newest, cost, state.value);
  finding.headline = fmt::format("is {} slower in its newest run", percent_phrase(state.worsening));
  finding.message = fmt::format(
      "The newest run, {} (@{}), takes {} instead of the usual {}, which is {} longer. Another run will tell "
      "whether that lasts.",
      newest.name, number(newest.id), amount_phrase(state.value, series.metric, series.unit),
      amount_phrase(state.best, series.metric, series.unit), percent_phrase(state.worsening));
  return finding;
}

}  // namespace

Slowdowns find_slowdowns(StoreReader& reader, const std::vector<TrialInfo>& trials,
                         const ScalingOptions& options, const Commands& commands) {
  HistoryOptions series_options{{static_cast<const AnalysisOptions&>(options)}};
  if (options.processors_from) series_options.group_by = {*options.processors_from};
  const Changes found = changes(reader, trials, {series_options});
  Slowdowns result;
  std::vector<Finding>& findings = result.findings;
  for (const Change& change : found.changes) {
    if (change.hidden || !change.worse) {
      if (auto finding = find_hidden_slowdown(found, change))
        findings.emplace_back(*finding).command = commands.changes(trials);
      continue;
    }
    const double cost = still_lost(found, change);
    if (cost < least_slowdown * change.before || !is_measurable(found.history.series[change.series], cost))
      continue;
    findings.emplace_back(describe(found, change, cost)).command = commands.changes(trials);
  }
  for (std::size_t series = 0; series < found.history.series.size(); ++series) {
    if (const std::string& unlike = found.history.series[series].unlike; !unlike.empty()) {
      result.unlike_runs.push_back(unlike);
    } else if (auto finding = find_slow_newest_run(found, series)) {
      findings.emplace_back(*finding).command = commands.history(trials);
    }
  }
  return result;
}

}  // namespace perfvault
