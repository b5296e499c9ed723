// TAU's samples as a call tree: the timers that were open, the frames that were unwound, and the sampled
// line.
#pragma once

#include "engine/focus/focus.hpp"
#include "schema/store/store_reader.hpp"

namespace perfvault {

/// Whether the trial has samples that its regions do not show.
bool has_samples(const std::vector<Event>& events);

class SampleTree {
 public:
  /// Adds a region for each sampled function to `events`, and the paths that lead to the samples.
  SampleTree(std::vector<Event>& events, Focus& focus);

  /// The paths' values of a metric. For `calls_owner`, the number of samples in each frame.
  Cells read(StoreReader& reader, const TrialInfo& trial, const std::vector<Event>& events,
             std::int64_t owner) const;

 private:
  struct Sample {
    EventIndex frame = no_event;
    EventIndex place = no_event;  // its line, or else the frame
    EventIndex flat = no_event;   // the overlay that holds it whatever the path; its own, if it has no path
  };
  std::map<EventIndex, Sample> samples_;  // by overlay
};

}  // namespace perfvault
