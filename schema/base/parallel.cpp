#include "schema/base/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "schema/base/cpu_limits.hpp"

namespace perfvault {
namespace {

std::atomic<std::size_t> chosen_threads = 0;

/// One call of `parallel_for`.
class Loop {
 public:
  Loop(std::size_t count, std::size_t threads, const std::function<void(std::size_t)>& work)
      : work_(work),
        count_(count),
        stride_(std::max<std::size_t>(1, count / (32 * threads))),
        first_failed_(count) {}

  bool has_work() const { return next_ < first_failed_; }

  void take_part() {
    for (std::size_t first = 0; (first = next_.fetch_add(stride_)) < first_failed_;) {
      for (std::size_t index = first; index < std::min(first + stride_, first_failed_.load()); ++index)
        run(index);
    }
  }

  void rethrow_failure() const {
    if (first_failed_ < count_) std::rethrow_exception(failure_);
  }

  /// The threads that are in `take_part`, besides the caller's. Under the pool's mutex.
  std::size_t helpers = 0;

 private:
  void run(std::size_t index) try { work_(index); } catch (...) {
    // The lowest failure wins, so that the same input always gets the same message.
    const std::lock_guard lock(mutex_);
    if (index > first_failed_) return;
    first_failed_ = index;
    failure_ = std::current_exception();
  }

  const std::function<void(std::size_t)>& work_;
  std::size_t count_;
  std::size_t stride_;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<std::size_t> first_failed_;
  std::exception_ptr failure_;
  std::mutex mutex_;
};

/// oneTBB and OpenMP end the process when they cannot start a thread, which is common under a login node's
/// process limit. This pool then does without any, which leaves room for the user's shell and for Pango.
class Pool {
 public:
  Pool() {
    for (const std::size_t wanted = thread_limit(); helpers_.size() + 1 < wanted && !is_closed_;) {
      helpers_.push_back(thread_if_possible([this] {
        std::unique_lock lock(mutex_);
        help_until(lock, nullptr);
      }));
      if (!helpers_.back().joinable()) give_threads_back();
    }
  }

  void run(std::size_t count, const std::function<void(std::size_t)>& work) {
    Loop loop(count, helpers_.size() + 1, work);
    std::unique_lock lock(mutex_);
    loops_.push_back(&loop);
    lock.unlock();
    changed_.notify_all();
    loop.take_part();
    lock.lock();
    help_until(lock, &loop);
    std::erase(loops_, &loop);
    lock.unlock();
    loop.rethrow_failure();
  }

 private:
  void give_threads_back() {
    helpers_.pop_back();
    {
      const std::lock_guard lock(mutex_);
      is_closed_ = true;
    }
    changed_.notify_all();
    for (std::thread& helper : helpers_) helper.join();
    helpers_.clear();
  }

  /// Until `own` is finished, takes part in the loops that began after it, such as those within it.
  void help_until(std::unique_lock<std::mutex>& lock, const Loop* own) {
    while (own == nullptr ? !is_closed_ : own->helpers > 0) {
      const auto found = std::find_if(loops_.rbegin(), loops_.rend(),
                                      [&](const Loop* loop) { return loop == own || loop->has_work(); });
      if (found == loops_.rend() || *found == own) {
        changed_.wait(lock);
        continue;
      }
      Loop& loop = **found;
      ++loop.helpers;
      lock.unlock();
      loop.take_part();
      lock.lock();
      if (--loop.helpers == 0) changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Loop*> loops_;
  std::vector<std::thread> helpers_;
  bool is_closed_ = false;
};

}  // namespace

void limit_threads(std::size_t threads) { chosen_threads = threads; }

std::size_t thread_limit() {
  constexpr std::size_t modest = 8;  // a login node's cores are shared by many people
  static const std::size_t usable = usable_cpus();
  return std::min(usable, chosen_threads != 0 ? chosen_threads.load() : modest);
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  if (count == 0) return;
  if (count == 1) return work(0);
  static auto* const pool = new Pool;  // never destroyed: its threads wait in it until the process ends
  pool->run(count, work);
}

void side_by_side(const std::function<void()>& first, const std::function<void()>& second) {
  parallel_for(2, [&](std::size_t index) { index == 0 ? first() : second(); });
}

std::thread thread_if_possible(std::function<void()> work) {
  try {
    return std::thread(std::move(work));
  } catch (const std::system_error&) {
    return {};
  }
}

}  // namespace perfvault
