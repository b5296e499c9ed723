#pragma once

#include <cstddef>
#include <functional>
#include <thread>

namespace perfvault {

/// The most threads that work at once: 8, or what `limit_threads` has set, and never more than `usable_cpus`.
std::size_t thread_limit();
/// Call it before the first `parallel_for`.
void limit_threads(std::size_t threads);

/// Runs `work(0)` to `work(count - 1)` on those. Of several exceptions, the lowest index's is rethrown.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

/// Runs both, on two cores if there are two. Either may use `parallel_for`.
void side_by_side(const std::function<void()>& first, const std::function<void()>& second);

/// Starts `work` on a thread of its own. Under a process limit there may be none to have: the result is then
/// not joinable, and `work` has not run.
std::thread thread_if_possible(std::function<void()> work);

}  // namespace perfvault
