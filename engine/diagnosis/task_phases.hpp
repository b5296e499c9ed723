// When task workers are idle: before the first task, between tasks, or after the last one.
#pragma once

#include "engine/activity.hpp"

namespace perfvault {

struct WorkerIdleness {
  double before_s = 0, after_s = 0;
  double between_s = 0;
  double while_ready_s = unknown;  // a part of `between_s`; known where the ready queue was traced
};

/// By thread, for those that have a trace. Empty without one, or if no worker ran a task.
std::map<ThreadIndex, WorkerIdleness> worker_idleness(TrialView& trial, const ActivityRules& rules);

}  // namespace perfvault
