#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/experiments/unlike_runs.hpp"
#include "engine/parameters.hpp"
#include "engine/regression/compare.hpp"
#include "engine/regression/measured_history.hpp"
#include "schema/base/error.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

std::string first_few(std::vector<std::string> items) {
  constexpr std::size_t most = 6;
  if (items.size() > most) {
    items[most] = fmt::format("and {} more", items.size() - most);
    items.resize(most + 1);
  }
  return join(items, "; ");
}

void note_unlike_repeats(StoreReader& reader, Comparisons& result) {
  std::vector<Pool> pools;
  for (const Comparison& group : result.groups) {
    for (const ComparedSide* side : {&group.a, &group.b})
      pools.push_back(pool_of(side->trials, side->values));
  }
  const auto unlike = find_unlike_repeats(reader, pools);
  if (!unlike) return;
  const Comparison& group = result.groups[unlike->pool / 2];
  const std::string subject = fmt::format("The runs of side {}{}", unlike->pool % 2 == 0 ? 'A' : 'B',
                                          group.group.empty() ? "" : " at " + group.group);
  result.unlike = unlike->describe(subject, group.unit, "pair_by");
  result.notes.push_back(result.unlike);
}

}  // namespace

Comparisons compare_groups(StoreReader& reader, SideIds sides, const std::vector<std::string>& keys,
                           const CompareOptions& options) {
  if (sides.a.empty() || sides.b.empty()) throw NotAvailable("a comparison needs a trial on each side");
  Comparisons result;
  std::map<std::vector<ParameterValue>, GroupOf<TrialId>> of_b;
  std::vector<GroupOf<TrialId>> of_a = group_trials(reader, std::move(sides.a), keys);
  for (GroupOf<TrialId>& group : group_trials(reader, std::move(sides.b), keys))
    of_b[group.values] = std::move(group);
  TrialNotes notes;
  for (GroupOf<TrialId>& group : of_a) {
    auto partner = of_b.extract(group.values);
    if (partner.empty()) {
      result.unpaired.push_back(group.label + " (only in A)");
      continue;
    }
    Comparison& comparison = result.groups.emplace_back(compare_repeats(
        reader, {std::move(group.trials), std::move(partner.mapped().trials), sides.info}, options));
    comparison.group = group.label;
    const Comparison& first = result.groups.front();
    if (comparison.unit != first.unit) {
      throw NotAvailable(fmt::format("{} has {} and {} has {}; choose a metric that all have with {}",
                                     first.group, first.metric, comparison.group, comparison.metric,
                                     mention("metric")));
    }
    if (keys.empty())
      result.notes = comparison.notes;
    else
      notes.add(comparison.notes, result.notes);
  }
  notes.close(result.notes);
  for (const auto& left : of_b) result.unpaired.push_back(left.second.label + " (only in B)");
  if (result.groups.empty())
    throw NotAvailable(fmt::format("the two sides share no value of {}: {}", join(keys, " and "),
                                   first_few(result.unpaired)));
  if (!result.unpaired.empty())
    result.notes.push_back(fmt::format("Not compared: {}.", first_few(result.unpaired)));
  note_unlike_repeats(reader, result);
  return result;
}

Comparisons compare_groups(StoreReader& reader, const std::vector<TrialInfo>& a,
                           const std::vector<TrialInfo>& b, const std::vector<std::string>& keys,
                           const CompareOptions& options) {
  std::map<TrialId, const TrialInfo*> by_id;
  const auto ids_of = [&](const std::vector<TrialInfo>& trials) {
    std::vector<TrialId> ids;
    for (const TrialInfo& trial : trials) by_id[ids.emplace_back(trial.id)] = &trial;
    return ids;
  };
  return compare_groups(reader, {ids_of(a), ids_of(b), [&](TrialId id) { return *by_id.at(id); }}, keys,
                        options);
}

Verdict judge_comparison(const Comparison& comparison, double limit) {
  const MeanDifference& judged = comparison.judged;
  if (std::isnan(judged.difference()))
    throw NotAvailable(fmt::format("{} has nothing to judge: a trial's total of {} is unknown",
                                   mention("fail_above"), comparison.metric));
  if (!comparison.direction_known) throw UsageError(ask_for_direction(comparison.metric));
  const double worsening = judged.change() * (comparison.higher_is_better ? -1 : 1);
  const bool over = is_over(worsening, limit);
  const bool noise = judged.p_value / 2 > 0.05;  // false without repeats, where it is unknown
  const std::string_view conclusion = !over   ? "within the limit of"
                                      : noise ? "within the noise of the repeats, though over the limit of"
                                              : "over the limit of";
  return {over && !noise,
          {fmt::format("{}{}{} in B is {}, {} in A ({}): {} {:g}%.",
                       comparison.group.empty() ? "" : comparison.group + ": ", comparison.judged_quantity,
                       comparison.higher_is_better ? " (higher is better)" : "",
                       with_unit(judged.b, comparison.unit), worse_or_better(worsening),
                       with_unit(judged.a, comparison.unit), conclusion, limit * 100)}};
}

Verdict judge_comparisons(const Comparisons& comparisons, double limit) {
  if (!comparisons.unlike.empty())
    throw NotAvailable(mention("fail_above") + " cannot judge these runs. " + comparisons.unlike);
  Verdict passed, failed{true};
  for (const Comparison& group : comparisons.groups) {
    Verdict verdict = judge_comparison(group, limit);
    (verdict.failed ? failed : passed).reasons.push_back(std::move(verdict.reasons[0]));
  }
  if (!failed.reasons.empty()) return failed;
  if (!comparisons.unpaired.empty())
    passed.reasons.push_back(fmt::format("It says nothing of {}.", first_few(comparisons.unpaired)));
  return passed;
}

}  // namespace perfvault
