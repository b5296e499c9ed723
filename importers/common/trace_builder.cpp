#include "importers/common/trace_builder.hpp"

#include <utility>

#include "importers/common/derive_regions.hpp"

namespace perfvault {

TraceBuilder::TraceBuilder(Trial& trial, double units_per_second) : trial_(trial), catalog_(trial.events) {
  trial.call_tree = CallTree::complete;
  add_metric({.name = "time",
              .unit = "s",
              .stored_per_unit = units_per_second,
              .clock = Clock::wall,
              .description = "Time in a state of the trace"});
}

MetricIndex TraceBuilder::add_metric(Metric metric) {
  limits::metrics.check(amounts_.size() + 1);
  trial_.metrics.push_back({.metric = std::move(metric)});
  amounts_.emplace_back();
  return static_cast<MetricIndex>(amounts_.size() - 1);
}

void TraceBuilder::charge(EventIndex event, MetricIndex metric, double amount) {
  std::vector<double>& amounts = amounts_[metric];
  if (event >= amounts.size()) amounts.resize(event + 1);
  amounts[event] += amount;
}

void TraceBuilder::end_thread(ThreadIndex thread) {
  for (const EventIndex event : used_) {
    const PathTotals tally = std::exchange(tallies_[event], {});
    trial_.metrics[time_metric].cells[event].add(thread, tally.time, tally.time);
    trial_.calls[event].add(thread, tally.calls, tally.calls_made);
    for (std::size_t metric = 0; metric < amounts_.size(); ++metric) {
      if (amounts_[metric].empty()) continue;
      const double amount = event < amounts_[metric].size() ? amounts_[metric][event] : 0;
      trial_.metrics[metric].cells[event].add(thread, amount, amount);
    }
  }
  used_.clear();
  for (std::vector<double>& amounts : amounts_) amounts.clear();
}

void TraceBuilder::finish() {
  for (std::size_t metric = 0; metric < amounts_.size(); ++metric)
    derive_inclusive_paths(trial_, trial_.metrics[metric].cells);
  derive_regions(trial_);
}

}  // namespace perfvault
