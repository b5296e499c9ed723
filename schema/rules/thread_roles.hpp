// Which threads are processors. Only this file's rules decide that.
#pragma once

#include <span>

#include "schema/trial.hpp"

namespace perfvault {

/// A main thread's time outside the calls and ranges that a GPU profiler traces.
inline constexpr std::string_view untraced_host_code = "<untraced host code>";

/// Whether some rank has several threads. If none has, the functions below read no metadata, events or cells.
bool has_several_threads_in_a_rank(std::span<const Thread> threads);

/// Sets the kind of the threads that, by their metadata, stand for a GPU's queue.
void mark_gpu_threads(std::vector<Thread>& threads, std::span<const Metadata> metadata);

/// The metric that tells a busy thread from a sleeping one: time where it has values by thread, else cycles.
std::optional<std::size_t> metric_for_roles(std::span<const Metric> metrics);

/// Sets each thread's role and reason. `measured` tells the threads that have any value. `time` is the
/// `metric_for_roles` with its regions' and paths' columns in thread order, or null. Of `trial`, it also
/// reads the events and the kind of call tree.
void assign_roles(Trial& trial, const std::vector<bool>& measured, const MetricValues* time);

}  // namespace perfvault
