#include <fmt/core.h>

#include "engine/regression/changes.hpp"
#include "engine/regression/matched_regions.hpp"
#include "schema/base/error.hpp"
#include "schema/base/mention.hpp"

namespace perfvault {
namespace {

std::string run_name(const History& history, const RunSeries& series, std::size_t position) {
  const TrialInfo& trial = history.runs[series.runs[position]].trial;
  return fmt::format("{} (@{})", trial.name, number(trial.id));
}

std::string reason(const History& history, const RunSeries& series, const PresentState& state, double limit) {
  using Kind = PresentState::Kind;
  const auto name = [&](std::size_t position) { return run_name(history, series, position); };
  const std::string subject = fmt::format("{}: {}{}", series.label, series.quantity,
                                          series.higher_is_better ? " (higher is better)" : "");
  if (state.kind == Kind::alone) return fmt::format("{}: there is no earlier run to judge by.", series.label);
  const std::string where = state.kind == Kind::worse_level
                                ? "since " + name(state.since)
                                : "in the newest run, " + name(series.runs.size() - 1) + ",";
  const std::string_view conclusion =
      state.fails()                      ? "over the limit of"
      : state.kind == Kind::within_noise ? "within the noise of its runs, though over the limit of"
      : state.kind == Kind::mended       ? "the earlier slowdown is fixed, to within the limit of"
                                         : "within the limit of";
  const std::string best_runs = name(state.best_runs.begin) +
                                (state.best_runs.size() > 1 ? " to " + name(state.best_runs.end - 1) : "");
  return fmt::format("{} {} is {}, {} the best level ({}, in {}): {} {:g}%.", subject, where,
                     with_unit(state.value, series.unit), worse_or_better(state.worsening),
                     with_unit(state.best, series.unit), best_runs, conclusion, limit * 100);
}

/// Where the level of an accepted run begins; or at the run itself, while too few hold its value for a level.
std::size_t start_of_accepted(const Signal& signal, const std::vector<std::size_t>& steps,
                              std::size_t accepted) {
  for (const Stretch runs : stretches(signal.whole(), steps)) {
    if (accepted >= runs.end) continue;
    return runs.begin > 0 && signal.level(runs).holds(signal[accepted]) ? runs.begin : accepted;
  }
  return accepted;
}

PresentState judge_series(const Changes& found, std::size_t index, double limit) {
  const RunSeries& series = found.history.series[index];
  std::vector<double> values = found.history.values(series);
  std::vector<std::size_t> steps = found.steps(index);
  const auto accepted = found.accepted.find(index);
  const std::size_t first =
      accepted == found.accepted.end() ? 0 : start_of_accepted(Signal(values), steps, accepted->second);
  values.erase(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(first));
  std::erase_if(steps, [&](std::size_t step) { return step <= first; });
  for (std::size_t& step : steps) step -= first;

  PresentState state = judge_present(Signal(std::move(values)), steps, limit, series.higher_is_better);
  for (std::size_t* position : {&state.best_runs.begin, &state.best_runs.end, &state.since})
    *position += first;
  return state;
}

}  // namespace

Verdict judge_changes(const Changes& found, double limit) {
  Verdict passed, failed{true};
  const History& history = found.history;
  for (std::size_t index = 0; index < history.series.size(); ++index) {
    const RunSeries& series = history.series[index];
    if (series.runs.empty()) continue;
    if (!series.direction_known) throw UsageError(ask_for_direction(series.metric));
    if (!series.unlike.empty())
      throw NotAvailable(mention("fail_above") + " cannot judge these runs. " + series.unlike);
    const PresentState state = judge_series(found, index, limit);
    std::string sentence = reason(history, series, state, limit);
    if (const auto accepted = found.accepted.find(index); accepted != found.accepted.end())
      sentence +=
          fmt::format(" What came before {} is accepted.", run_name(history, series, accepted->second));
    if (state.fails()) {
      const bool is_level = state.kind == PresentState::Kind::worse_level;
      sentence += fmt::format(
          " To accept it, run {}.",
          mention_command(
              "tag",
              fmt::format(
                  "@{} accepted=yes",
                  number(history.runs[is_level ? series.runs[state.since] : series.runs.back()].trial.id))));
    }
    (state.fails() ? failed : passed).reasons.push_back(std::move(sentence));
  }
  if (!failed.reasons.empty()) return failed;
  if (passed.reasons.empty())
    throw NotAvailable(mention("fail_above") + " has nothing to judge: none of these trials has a value");
  if (!history.unmeasured.empty()) {
    throw NotAvailable(fmt::format("{} cannot judge the present state: the newest run, {}, has no value",
                                   mention("fail_above"), history.unmeasured));
  }
  return passed;
}

}  // namespace perfvault
