// Pictures for a viewer that zooms. They take no exact totals first, as a chart does, and so read the trace
// once; their keys' shares are only as exact as their pixels.
#pragma once

#include "engine/timeline/trace_scope.hpp"

namespace perfvault {

/// The scope's threads in its window, which must not be empty. `queue_peaks` has the longest of their ranks'
/// ready queues, if there are any.
TimelinePicture lanes_picture(const TraceScope& scope, const TimelineOptions& options, PictureSize size);

/// One thread's stacks, with a row for each depth from the outermost. A pixel shows the frame that filled
/// most of it among the callees of the frame above, and is blank if that frame itself ran for longer than
/// they all.
TimelinePicture calls_picture(const TraceScope& scope, ThreadIndex thread, PictureSize size);

}  // namespace perfvault
