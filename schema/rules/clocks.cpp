#include "schema/rules/clocks.hpp"

namespace perfvault {

void recognise_clock(Metric& metric) {
  if (metric.clock != Clock::none || metric.name != "perf::task-clock") return;
  metric.unit = "s";
  metric.stored_per_unit = 1e9;
  metric.clock = Clock::cpu;
}

std::optional<std::size_t> time_metric_among(std::span<const Metric> metrics) {
  std::optional<std::size_t> found;
  Clock best = Clock::other;  // time on a GPU is no measure of how long the run took
  for (std::size_t at = 0; at < metrics.size(); ++at) {
    if (metrics[at].clock <= best || metrics[at].unit != "s") continue;
    best = metrics[at].clock;
    found = at;
  }
  return found;
}

}  // namespace perfvault
