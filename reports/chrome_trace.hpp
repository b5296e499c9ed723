#pragma once

#include "engine/trial_view.hpp"

namespace perfvault {

/// Writes a trial's trace in Chrome's trace event format, which Perfetto opens: a process a rank, a track of
/// nested slices a thread, and a counter a gauge. Throws NotAvailable for a trial without trace records.
void write_chrome_trace(TrialView& trial, const std::string& path);

}  // namespace perfvault
