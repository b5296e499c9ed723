#pragma once

#include <atomic>
#include <stdexcept>

namespace perfvault {

/// Work has stopped because its Cancellation asked it to. It is no Error, so nothing goes on with other
/// trials.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("cancelled") {}
};

/// Lets one thread, or a signal handler, stop the work of another. Each piece of work may have its own.
class Cancellation {
 public:
  virtual ~Cancellation() = default;

  void request() noexcept { requested_ = true; }
  bool is_requested() const noexcept { return requested_; }
  void throw_if_requested() const {
    if (requested_) throw Cancelled();
  }

  /// Called around work that would leave a journal or a lock behind if the process ended during it.
  virtual void enter_critical_section() noexcept {}
  virtual void leave_critical_section() noexcept {}

 private:
  std::atomic<bool> requested_ = false;
};

}  // namespace perfvault
