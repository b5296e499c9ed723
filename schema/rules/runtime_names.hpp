// What the names of each runtime's functions, timers and libraries mean.
#pragma once

#include <span>

#include "schema/model.hpp"

namespace perfvault {

/// What a rule says of a region besides its activity.
using Traits = std::uint32_t;
namespace trait {
/// The activity is that of the region's own time. It may call the user's code, which stays work.
inline constexpr Traits own_time = 1U << 0;
/// It starts or stops a communication library.
inline constexpr Traits startup = 1U << 1;
/// A communication library's insides, which its own helper threads run too.
inline constexpr Traits internal = 1U << 2;
/// It waits for something other than the rank's threads, such as a file, a timer or a core.
inline constexpr Traits external = 1U << 3;
inline constexpr Traits gpu_wait = 1U << 4;
/// Only the threads of an OpenMP team run it; with `forks`, only the one that starts the team.
inline constexpr Traits openmp = 1U << 5;
inline constexpr Traits forks = 1U << 6;
/// A timer around a thread's whole life: TAU's own, and the one around a pthread's function.
inline constexpr Traits thread_root = 1U << 7;
inline constexpr Traits pthread_root = 1U << 8;
/// It is not the user's code, so a finding names its caller.
inline constexpr Traits library = 1U << 9;
/// A system call that is part of whatever a runtime does when it makes it.
inline constexpr Traits follows_caller = 1U << 10;
/// A timer around each OpenMP task.
inline constexpr Traits task = 1U << 11;
/// The thread could run, and had no core.
inline constexpr Traits preempted = 1U << 12;
}  // namespace trait

/// What a rule's patterns are held against.
enum class RuleTarget : std::uint8_t {
  name,
  mpi_function,  // any function of the MPI standard; the pattern only describes that
  c_function,  // a name that is an everyday word, so it must be in lower case and not known to be the user's
  worker_state,  // a name that the format took for a task
  module,
  unnamed_in_module,  // the module of a frame that has no symbol
};

struct RuntimeRule {
  std::string_view runtime;
  std::optional<Activity> activity;
  Traits traits = 0;
  /// Shell patterns with {a,b} for alternatives, parted by '|'. Names are held against them in lower case,
  /// and without leading underscores, parameters or a compiler's suffixes.
  std::string_view patterns;
  RuleTarget target = RuleTarget::name;
  /// A pattern that some region of the trial must match for the rule to apply.
  std::string_view needs;
};

/// The first that matches a region decides.
std::span<const RuntimeRule> runtime_rules();

/// Whether a metric counts what a GPU did, whichever thread the profiler charged it to.
bool is_gpu_metric_name(std::string_view metric);

}  // namespace perfvault
