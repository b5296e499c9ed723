#pragma once

#include "engine/timeline/timeline.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

/// A lane a thread, the shares over time, and the ready queues, on one time axis.
/// The timeline must have been made with `TimelineOptions::picture`.
Figure timeline_figure(const Timeline& timeline);

/// Beside functions, which take the hues, the activities and the rest are shades of grey.
std::vector<Colour> key_colours(const TimelinePicture& picture, Colouring colouring);

}  // namespace perfvault
