#pragma once

#include "engine/timeline/timeline.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

/// A lane a thread, the shares over time, and the ready queues, on one time axis.
/// The timeline must have been made with `TimelineOptions::picture`.
Figure timeline_figure(const Timeline& timeline);

}  // namespace perfvault
