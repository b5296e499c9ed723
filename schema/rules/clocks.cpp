#include "schema/rules/clocks.hpp"

#include <algorithm>
#include <array>

#include "schema/base/text.hpp"

namespace perfvault {
namespace {

void make_clock(Metric& metric, Clock clock, double ticks_per_second) {
  metric.unit = "s";
  metric.stored_per_unit = ticks_per_second;
  metric.clock = clock;
}

/// Linux's two CPU clocks, as perf, libpfm, PAPI and TAU spell them, with or without modifiers.
bool is_kernel_clock(std::string_view name) {
  std::string lower = lower_case(name);
  std::ranges::replace(lower, '_', '-');
  std::string_view event = lower;
  for (const std::string_view prefix : {"papi-native-", "perf::", "perf-count-sw-"}) {
    if (event.starts_with(prefix)) event.remove_prefix(prefix.size());
  }
  event = event.substr(0, event.find_first_of(":@ "));
  return event == "task-clock" || event == "cpu-clock";
}

/// TAU's wall clocks that scale a hardware counter, which may wrap or run at another rate than assumed.
bool is_scaled_counter(std::string_view lower) {
  return lower == "p_wall_clock_time" || lower == "papi_time" || lower.ends_with("timers");
}

Clock tau_clock(std::string_view lower) {
  constexpr std::array<std::string_view, 5> system_clocks{"time", "get_time_of_day", "clock_get_time",
                                                          "tau_mpi_wtime", "mpi_wtime"};
  if (std::ranges::count(system_clocks, lower) > 0 || is_scaled_counter(lower)) return Clock::wall;
  if (lower == "papi_virtual_time") return Clock::cpu;
  const auto has = [&](std::string_view part) { return lower.find(part) != std::string_view::npos; };
  if (lower.starts_with("papi_") || has("::") || !has("time")) return Clock::none;
  return has("gpu") || has("cuda") || lower.starts_with("other_time") ? Clock::other : Clock::cpu;
}

int dependability(const Metric& metric) {
  const std::string lower = lower_case(metric.name);
  if (lower == "time") return 2;
  return is_scaled_counter(lower) || is_kernel_clock(lower) ? 0 : 1;
}

}  // namespace

void recognise_clock(Metric& metric) {
  if (metric.clock != Clock::none || !metric.additive) return;
  if (is_kernel_clock(metric.name)) {
    make_clock(metric, Clock::cpu, metric.unit == "s" ? metric.stored_per_unit : 1e9);
  } else if (const std::string lower = lower_case(metric.name); lower.starts_with("papi_")) {
    // PAPI itself has no event of these names, so they are TAU's.
    if (const Clock clock = tau_clock(lower); clock != Clock::none) make_clock(metric, clock, 1e6);
  }
}

void recognise_tau_clock(Metric& metric) {
  const Clock clock = tau_clock(lower_case(metric.name));
  if (clock != Clock::none) make_clock(metric, clock, 1e6);
  recognise_clock(metric);
}

std::optional<std::size_t> time_metric_among(std::span<const Metric> metrics) {
  const auto standing = [&](std::size_t at) {
    return std::pair(metrics[at].clock, dependability(metrics[at]));
  };
  std::optional<std::size_t> found;
  for (std::size_t at = 0; at < metrics.size(); ++at) {
    // Time on a GPU is no measure of how long the run took.
    if (metrics[at].clock <= Clock::other || metrics[at].unit != "s") continue;
    if (!found || standing(at) > standing(*found)) found = at;
  }
  return found;
}

}  // namespace perfvault
