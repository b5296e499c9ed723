// A GPU tracer times kernels in a metric of their own, so `time` shows only the host's wait for them.
#pragma once

#include "engine/regression/changes.hpp"

namespace perfvault {

bool has_kernel_metric(StoreReader& reader, const TrialInfo& trial);

/// Takes the changes in the host's time and those in the kernels' of the same trials. Names the kernels in
/// place of a wait that changed with them, and adds a note on each other change of a kernel.
void add_kernel_causes(Changes& host, const Changes& kernels, const ActivityClassifier& classifier);

}  // namespace perfvault
