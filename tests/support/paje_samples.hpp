// Simulated Paje traces, for tests, fuzzing seeds and the benchmark.
#pragma once

#include <string>

namespace perfvault::testing {

/// Defines these records:
///   1 container type, 3 state type, 4 variable type: Alias Type Name     6 value: Alias Type Name Color
///   7 create: Time Alias Type Container Name                             8 destroy: Time Name Type
///   10 set, 11 push, 13 set variable, 14 add, 15 subtract, 9 instant: Time Container Type Value
///   12 pop, 16 reset: Time Container Type                                18 link: Time Key
///   20 set with details: Time Container Type Value Size JobId
std::string paje_definitions();

/// The definitions, StarPU's types and states, and the containers "p", "sched" and "mn0".
std::string starpu_preamble();

/// Creates the worker "w`id`", under its thread "t`id`".
std::string starpu_worker(int id, const std::string& name, double time = 0);

/// Each worker takes `tasks` tasks, one a millisecond: 0.1 ms of overhead, 0.6 ms of "gemm" or "potrf", and
/// 0.3 ms asleep. Workers are written one after the other, so the ready queue's lines are out of order.
std::string simulated_starpu_trace(int workers, int tasks);

/// One worker pushes a task every millisecond, `depth` times.
std::string nested_paje_trace(int depth);

}  // namespace perfvault::testing
