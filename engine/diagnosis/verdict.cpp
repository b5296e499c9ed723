#include "engine/diagnosis/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/diagnosis/phrases.hpp"
#include "engine/diagnosis/run_case.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_states = 2;

std::string subject_of(const std::vector<TrialInfo>& trials) {
  if (trials.size() == 1) return trials[0].full_name();
  const auto differs = [&](const TrialInfo& trial) {
    return trial.experiment_name() != trials[0].experiment_name();
  };
  if (trials.empty() || std::any_of(trials.begin(), trials.end(), differs))
    return "these " + counted(trials.size(), "trial");
  return trials[0].experiment_name();
}

std::string stake_of(const Finding& finding) {
  if (std::isnan(finding.seconds)) return percent_phrase(finding.share) + " of the run";
  return fmt::format("{} ({} of the run)", amount_phrase(finding.seconds, "", "s"),
                     percent_phrase(finding.share));
}

/// It claims health only as far as the measurements could have shown the opposite.
std::string verdict_without_faults(const std::string& subject, const Diagnosis& diagnosis) {
  const std::string history =
      diagnosis.runs_in_history == 0
          ? ""
          : fmt::format("No lasting slowdown shows in {}. ", counted(diagnosis.runs_in_history, "run"));
  if (diagnosis.examined.empty() && diagnosis.has_too_short_run)
    return history + fmt::format("Too little was measured to judge {}, as the run was too short.", subject);
  if (diagnosis.examined.empty())
    return history + fmt::format("Too little was measured to judge {}{}.",
                                 history.empty() ? "" : "the waste in ", subject);
  if (!diagnosis.blind_spot.empty()) {
    return history + fmt::format("The measurements of {} cannot show whether time is wasted: {}.", subject,
                                 diagnosis.blind_spot);
  }
  const std::string small_losses =
      diagnosis.lowest_efficiency >= 1 - least_named_share
          ? ""
          : fmt::format(" The processors work for {} of the run, and no single loss is large enough to name.",
                        percent_phrase(diagnosis.lowest_efficiency));
  return history +
         fmt::format("No waste worth fixing shows in the measurements of {}{}.{}", subject,
                     diagnosis.reservations.empty() ? "" : ", but " + list_phrase(diagnosis.reservations),
                     small_losses);
}

/// `faults` are those of one series, and there is one at least.
std::string verdict_on_faults(const std::vector<const Finding*>& faults) {
  std::vector<std::string> states;
  const Finding *cause = nullptr, *scattered = nullptr;
  for (const Finding* fault : faults) {
    if (fault->scope == Scope::run && cause == nullptr)
      (fault->id == "scattered-losses" ? scattered : cause) = fault;
    if (fault->scope != Scope::run && states.size() < most_states) states.push_back(fault->headline);
  }
  // A cause that can be mended says more than a larger sum of small ones.
  const bool is_outweighed = cause != nullptr && scattered != nullptr;
  if (cause == nullptr) cause = scattered;
  if (states.empty() && cause != nullptr) {
    const std::string& group = cause->trial.group;
    const std::string run = cause->trial.full_name() + (group.empty() ? "" : " (" + group + ")");
    if (cause == scattered) return fmt::format("{} loses {} to {}.", run, stake_of(*cause), cause->headline);
    return fmt::format("The largest {}loss in {} is {}, with {} at stake.", is_outweighed ? "single " : "",
                       run, cause->headline, stake_of(*cause));
  }
  const std::string state = faults[0]->trial.series_name() + " " + join(states, ", and ");
  if (cause == nullptr) return state + ".";
  const bool of_study = std::any_of(faults.begin(), faults.end(),
                                    [](const Finding* fault) { return fault->scope == Scope::study; });
  return fmt::format("{}; {} loses {} to {}, with {} at stake.", state,
                     of_study ? "the largest run" : "run " + cause->trial.name,
                     is_outweighed ? "much" : "most", cause->headline, stake_of(*cause));
}

}  // namespace

std::string verdict_on(const std::vector<TrialInfo>& trials, const Diagnosis& diagnosis) {
  std::vector<const Finding*> faults;
  std::set<std::string> others;
  for (const Finding& finding : diagnosis.findings) {
    // Groups of ranks are told of even when they cost nothing.
    if (finding.id == "rank-groups" && finding.share < least_named_share) continue;
    if (faults.empty() || finding.trial.series_name() == faults[0]->trial.series_name()) {
      faults.push_back(&finding);
    } else {
      others.insert(finding.trial.series_name());
    }
  }
  if (faults.empty()) return verdict_without_faults(subject_of(trials), diagnosis);
  if (others.empty()) return verdict_on_faults(faults);
  return fmt::format(
      "{} There are findings with fewer seconds at stake in {}.", verdict_on_faults(faults),
      counted(others.size(), faults[0]->trial.group.empty() ? "other experiment" : "other group"));
}

}  // namespace perfvault
