// What libpapi knows of its events. It is initialised on first use.
#pragma once

#include <optional>
#include <string>

#include "schema/trial.hpp"

namespace perfvault::papi {

/// Initialises PAPI. Gives the reason if that fails.
const std::optional<std::string>& library_refusal();
std::string error_text(int code);

struct EventInfo {
  std::string name;
  std::string description;
};

std::optional<EventInfo> event_info(int code);

/// "task-clock" from "perf::PERF_COUNT_SW_TASK_CLOCK:u=1".
std::string generic_name(std::string_view name);

/// The metric for an event as PAPI names it: its clocks are in nanoseconds, and the rest are counts.
Metric counter_metric(const std::string& name);

/// Gives PAPI's own texts to the metrics that are named after its events and have no description yet,
/// whatever tool measured them. PAPI is not initialised unless there are such metrics.
void describe_metrics(Trial& trial);

}  // namespace perfvault::papi
