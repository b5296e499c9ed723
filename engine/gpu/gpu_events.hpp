// What a trial's events mean for a GPU: as work on a stream, as the site of a launch, and on the host.
#pragma once

#include "engine/gpu/gpu.hpp"
#include "engine/timeline/call_stacks.hpp"

namespace perfvault {

class GpuEvents {
 public:
  GpuEvents(TrialView& trial, const ActivityRules& rules);

  struct Work {
    GpuWork kind = GpuWork::compute;
    EventIndex region = no_event;  // that names it
    EventIndex call = no_event;    // the host's frame that launched it, where its path holds that
  };
  /// For a source that does not say what is work. Nothing for a stream's waits and its idle time.
  std::optional<Work> work_on(EventIndex event) const;
  /// For an event that the source calls a kernel.
  GpuWork kind_of_kernel(EventIndex event) const;

  /// The innermost frame around a launching call that is the program's own, or `no_event`.
  EventIndex launch_site(EventIndex call) const;

  struct HostState {
    IdleCause cause = IdleCause::untraced;
    EventIndex region = no_event;
  };
  /// A stack goes by its outermost call of a GPU's runtime or of communication, or else by the innermost of
  /// the program's own frames.
  HostState host_state(EventIndex event) const;

  const CallStacks& stacks() const { return stacks_; }
  /// In order. `no_event` gets `none`.
  std::vector<GpuName> names(const std::vector<EventIndex>& regions, std::string_view none) const;

 private:
  /// Of a frame or a region.
  const std::string& name_of(EventIndex event) const { return events_[stacks_.region(event)].short_name; }
  /// Of a GPU's runtime or driver: by the source's mark, or else by its name.
  bool is_api_call(EventIndex event) const;
  /// The innermost first. A region is a stack of one frame.
  std::vector<EventIndex> frames_of(EventIndex event) const;

  const std::vector<Event>& events_;
  std::vector<EventClass> classes_;
  CallStacks stacks_;
  bool marks_api_calls_;
  bool has_own_communication_rule_;
};

}  // namespace perfvault
