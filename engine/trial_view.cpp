#include "engine/trial_view.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {

const std::vector<Thread>& TrialView::threads() {
  return threads_ ? *threads_ : threads_.emplace(reader_.threads(info_));
}
const std::vector<Event>& TrialView::events() {
  return events_ ? *events_ : events_.emplace(reader_.events(info_));
}
const Tags& TrialView::tags() { return tags_ ? *tags_ : tags_.emplace(reader_.tags(info_)); }

const std::vector<StoredMetric>& TrialView::metrics() {
  return metrics_ ? *metrics_ : metrics_.emplace(reader_.metrics(info_));
}

void for_each_available(StoreReader& reader, const std::vector<TrialInfo>& trials,
                        std::vector<std::string>& notes, const std::function<void(TrialView&)>& analyse) {
  constexpr std::size_t most_named = 5;
  std::vector<std::string> reasons;
  for (const TrialInfo& info : trials) {
    try {
      TrialView trial(reader, info);
      analyse(trial);
    } catch (const NotAvailable& reason) {
      reasons.emplace_back(reason.what());
    }
  }
  if (!reasons.empty() && reasons.size() == trials.size()) throw NotAvailable(reasons.front());
  for (std::size_t at = 0; at < std::min(reasons.size(), most_named); ++at)
    notes.push_back("Left out: " + reasons[at]);
  if (reasons.size() > most_named) {
    notes.push_back(fmt::format("Also left out: {}.", counted(reasons.size() - most_named, "more trial")));
  }
}

std::vector<TrialInfo> by_size(std::vector<TrialInfo> trials) {
  std::map<std::string, std::size_t> group_order;
  for (const TrialInfo& trial : trials) group_order.emplace(trial.group, group_order.size());
  std::stable_sort(trials.begin(), trials.end(), [&](const TrialInfo& a, const TrialInfo& b) {
    return std::tie(a.application, a.experiment, group_order[a.group], a.processors) <
           std::tie(b.application, b.experiment, group_order[b.group], b.processors);
  });
  return trials;
}

void add_notes(std::vector<std::string>& notes, const std::vector<std::string>& more) {
  for (const auto& note : more) {
    if (std::find(notes.begin(), notes.end(), note) == notes.end()) notes.push_back(note);
  }
}

}  // namespace perfvault
