#include "schema/base/parallel.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <atomic>
#include <exception>
#include <mutex>

namespace perfvault {

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  if (count == 1) return work(0);

  // The lowest failure wins, so that the same input always gets the same message.
  std::atomic<std::size_t> first_failed = count;
  std::exception_ptr failure;
  std::mutex mutex;
  tbb::parallel_for(std::size_t{0}, count, [&](std::size_t index) {
    if (index > first_failed) return;
    try {
      work(index);
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (index > first_failed) return;
      first_failed = index;
      failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

void side_by_side(const std::function<void()>& first, const std::function<void()>& second) {
  parallel_for(2, [&](std::size_t index) { index == 0 ? first() : second(); });
}

}  // namespace perfvault
