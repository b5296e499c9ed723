#include "explorer/server/workers.hpp"

#include <utility>

#include "schema/base/parallel.hpp"

namespace perfvault {

Workers::Workers(std::size_t most) : most_(most) {
  threads_.emplace_back([this] { work(); });
}

Workers::~Workers() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Workers::add(std::function<void()> job) {
  const std::lock_guard lock(mutex_);
  jobs_.push_back(std::move(job));
  if (busy_ + jobs_.size() > threads_.size() && threads_.size() < most_) {
    if (std::thread thread = thread_if_possible([this] { work(); }); thread.joinable())
      threads_.push_back(std::move(thread));
  }
  changed_.notify_one();
}

void Workers::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return is_closing_ || !jobs_.empty(); });
    if (is_closing_) return;
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    ++busy_;
    lock.unlock();
    std::exchange(job, nullptr)();
    lock.lock();
    --busy_;
  }
}

}  // namespace perfvault
