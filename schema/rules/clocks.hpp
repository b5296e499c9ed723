// Which metrics are clocks, and which of them `time` stands for.
#pragma once

#include <span>

#include "schema/model.hpp"

namespace perfvault {

/// Gives a metric that was taken for a count the unit and clock that its name implies. It changes no value.
void recognise_clock(Metric& metric);

/// The same for a metric of TAU, which records no units, and in which most names with "TIME" are clocks.
void recognise_tau_clock(Metric& metric);

/// The position of the metric that `time` stands for: a wall clock, else a CPU clock. Of several it is the
/// most dependable, and then the first.
std::optional<std::size_t> time_metric_among(std::span<const Metric> metrics);

}  // namespace perfvault
