#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/diagnosis/phrases.hpp"
#include "engine/diagnosis/rules.hpp"
#include "engine/messages/wait_causes.hpp"
#include "schema/rules/mpi_functions.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_late_regions = 3;

/// A region outside MPI, and the waiting that it causes on all ranks.
struct LateRegion {
  double seconds = 0;
  const WaitCause* worst = nullptr;

  bool is_one_ranks() const { return worst->seconds >= 2 * seconds / 3; }
};

std::vector<LateRegion> late_regions(const MpiTrace& trace, const std::vector<WaitCause>& causes) {
  std::map<EventIndex, LateRegion> by_region;
  for (const WaitCause& cause : causes) {
    if (cause.region != no_event && !mpi_function(trace.trial().events()[cause.region].short_name).empty())
      continue;
    LateRegion& region = by_region[cause.region];
    region.seconds += cause.seconds;
    if (region.worst == nullptr) region.worst = &cause;
  }
  std::vector<LateRegion> regions;
  regions.reserve(by_region.size());
  for (const auto& entry : by_region) regions.push_back(entry.second);
  std::ranges::stable_sort(regions, std::greater(), &LateRegion::seconds);
  regions.resize(std::min(regions.size(), most_late_regions));
  return regions;
}

std::string lateness_sentence(const RunCase& run, const LateRegion& region, const std::string& label) {
  const WaitCause& worst = *region.worst;
  const std::int64_t rank = run.trial.threads()[worst.thread].rank;
  const std::string_view awaited = wait_kinds[index_of(worst.main_kind())].awaited;
  if (!region.is_one_ranks()) {
    return fmt::format(
        "The trace shows that ranks are late out of {} in turn, which keeps the others waiting "
        "for {} in all. Rank {} causes most, {}, mainly as they wait {}.",
        label, run.amount(region.seconds), rank, run.amount(worst.seconds), awaited);
  }
  const double passed_on = 1 - worst.direct_s / worst.seconds;
  return fmt::format(
      "The trace shows that rank {} is late out of {}, which keeps the others waiting for {} in all, mainly "
      "{}.{}{}",
      rank, label, run.amount(worst.seconds), awaited,
      passed_on < 0.1 ? ""
                      : fmt::format(" {} of that is passed on through ranks that wait themselves.",
                                    percent_phrase(passed_on)),
      worst.seconds > 0.9 * region.seconds ? ""
                                           : fmt::format(" There, other ranks cause a further {}.",
                                                         run.amount(region.seconds - worst.seconds)));
}

void explain_waits(RunCase& run) {
  const MpiTrace trace(run.trial);
  const std::vector<WaitCause> causes = find_wait_causes(trace, find_wait_states(trace));
  for (const LateRegion& region : late_regions(trace, causes)) {
    const double mean = region.seconds / static_cast<double>(run.profile.ranks.size());
    if (!run.matters(mean, least_named_share)) break;
    const EventIndex event = region.worst->region;
    const std::string label = event == no_event ? "code outside all regions" : trace.label(event);
    const std::string name = event == no_event ? "" : trace.name(event);
    const std::string sentence = lateness_sentence(run, region, label);
    const AnalysisRequest command = run.commands.wait_causes(run.trial.info());
    // What the profile's findings have claimed already is only explained further.
    const double cost = std::min(mean - run.claimed_waiting_for(name), run.unexplained_waiting());
    if (!run.matters(cost, least_named_share)) {
      run.add_evidence(name, sentence, command);
      continue;
    }
    const std::int64_t rank = run.trial.threads()[region.worst->thread].rank;
    run.claim_waiting({"late-rank", name, cost,
                       region.is_one_ranks() ? fmt::format("rank {} being late out of {}", rank, label)
                                             : "ranks being late out of " + label,
                       sentence, command});
  }
}

}  // namespace

void find_late_ranks(RunCase& run) {
  if (run.profile.ranks.size() < 2 || run.profile.unit != "s") return;
  try {
    explain_waits(run);
  } catch (const NotAvailable&) {
    return;  // it has no messages between MPI calls, so the profile's findings stand alone
  }
}

}  // namespace perfvault
