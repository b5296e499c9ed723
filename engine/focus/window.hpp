// A window of a trace, and the profile of the time in it.
#pragma once

#include "engine/focus/focus.hpp"
#include "schema/trace/trace_reader.hpp"

namespace perfvault {

/// What a thread's time goes by while its stack is empty.
inline constexpr std::string_view no_activity = "<no activity>";

/// The time on the source's clock, or the nearer end of the trace.
std::int64_t time_at(TimeSpan trace, double offset_s);

/// On the source's clock, and cut to the trace. Throws NotAvailable if it starts after the trace's end.
TimeSpan window_in(const TrialInfo& trial, TimeSpan trace, const FocusRequest& request);

/// "the trace of X ends at 2 s, so it has nothing at 3 s"
std::string beyond_the_end(const TrialInfo& trial, TimeSpan trace, double offset_s);

/// Each event's exclusive seconds in the window, with those of an empty stack for `idle`.
Cells window_seconds(const TraceReader& traces, TimeSpan window, EventIndex idle);

}  // namespace perfvault
