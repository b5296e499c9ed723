#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace perfvault {

/// The threads that answer requests. Unlike Asio's pool, it starts one only when all the others are busy, and
/// makes do with those that it has under a login node's process limit.
class Workers {
 public:
  explicit Workers(std::size_t most);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  /// Waits for the jobs that have begun, and drops the others.
  ~Workers();

  /// The job must not throw.
  void add(std::function<void()> job);

 private:
  void work();

  std::size_t most_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  std::size_t busy_ = 0;
  bool is_closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace perfvault
