// Lets many requests read one store at once, without holding up a process that writes to it.
//
// A writer first takes SQLite's pending lock, which keeps new readers out, and then waits for the old ones.
// But the connections of one process share their lock, and a new one joins it without looking at the pending
// lock, so reads that overlap would keep a writer out for ever. So this class looks for itself. It also stops
// the reads that keep a writer waiting, and runs them again later.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "schema/base/cancellation.hpp"
#include "schema/store/store.hpp"

namespace perfvault {

class SharedStore {
 public:
  /// Throws StoreError unless the store can be read.
  explicit SharedStore(StoreOptions options);
  SharedStore(const SharedStore&) = delete;
  SharedStore& operator=(const SharedStore&) = delete;
  ~SharedStore();

  /// Opens the store for `work` alone. Throws Cancelled soon after `client` is requested.
  void read(const Cancellation& client, const std::function<void(StoreReader&)>& work);

 private:
  using Clock = std::chrono::steady_clock;
  struct Reading {
    const Cancellation* client = nullptr;
    Cancellation own;
  };
  class Turn;

  bool has_waiting_writer() const;
  void watch();

  StoreOptions options_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Reading> readings_;
  /// Open just while there are readings: to close any descriptor of a file drops the process's locks on it.
  int descriptor_ = -1;
  bool is_closing_ = false;
  std::thread watcher_;
};

}  // namespace perfvault
