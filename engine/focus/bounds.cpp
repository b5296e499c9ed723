#include "engine/focus/bounds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "schema/base/text.hpp"

namespace perfvault {

std::vector<std::string> bounds_on_callees(Measure& focused, const ActivityRules& rules) {
  constexpr std::size_t most_named = 5;
  const double total = focused.sum();
  if (!focused.additive() || focused.sums_only() || !(total > 0)) return {};
  StoreReader& reader = focused.trial().reader();
  TrialView trial(reader, reader.trial(focused.trial().info().id).value());
  Measure whole(trial, focused.name());
  const std::vector<double> inside = focused.thread_totals();
  const std::vector<ThreadActivity> threads = activity_by_thread(whole, rules);
  const auto least_inside = [&](double cost, ThreadIndex thread) {
    return std::clamp(cost - (threads[thread].total - inside[thread]), 0.0, std::max(inside[thread], 0.0));
  };

  double least_work = 0, most_work = 0;
  for (const ThreadActivity& thread : threads) {
    least_work += least_inside(thread[Activity::working], thread.thread);
    most_work += std::min(thread[Activity::working], inside[thread.thread]);
  }
  if (!std::isfinite(least_work + most_work)) return {};
  std::vector<std::string> notes{fmt::format(
      "Since the rest of {} has room for only so much, between {:.0f}% and {:.0f}% of this is work.",
      trial.info().label(), std::floor(100 * least_work / total + 1e-9),
      std::ceil(100 * most_work / total - 1e-9))};

  std::vector<std::pair<double, EventIndex>> shares;
  whole.scan(EventKind::region, [&](EventIndex event, const Column& column) {
    double least = 0;
    for (std::size_t cell = 0; cell < column.size(); ++cell)
      least += least_inside(column.exclusive[cell], column.threads[cell]);
    if (least >= 0.01 * total) shares.emplace_back(least / total, event);
  });
  std::ranges::sort(shares, std::greater{});
  shares.resize(std::min(shares.size(), most_named));
  std::vector<std::string> parts;
  parts.reserve(shares.size());
  for (const auto& [share, event] : shares)
    parts.push_back(
        fmt::format("{:.0f}% is {}", std::floor(100 * share + 1e-9), trial.events()[event].short_name));
  if (!parts.empty())
    notes.push_back(fmt::format("For the same reason, at least {}.", join(parts, ", at least ")));
  return notes;
}

}  // namespace perfvault
