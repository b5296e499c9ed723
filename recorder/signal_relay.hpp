// Passes this process's signals on to a command, once each.
#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <csignal>

namespace perfvault::recorder {

/// Takes over the signals while it lives. They wait until `unblock`. There is one at a time.
class SignalRelay {
 public:
  static constexpr std::array relayed{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

  SignalRelay();
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay();

  void unblock() const;
  /// Puts back the handlers and the mask. Safe between fork and exec.
  void restore() const;

  /// Sleeps until a signal comes or a child ends, and no longer than this.
  static void wait(std::chrono::milliseconds longest);
  /// Sends on the signals that have come, and returns one that asks to stop, or 0.
  int relay(pid_t command) const;
  /// The last signal that asked to stop, or 0.
  static int interruption();

 private:
  bool reached_the_group(int signal) const;

  sigset_t old_mask_{};
  struct sigaction old_child_action_ {};
  std::array<struct sigaction, relayed.size()> old_actions_{};
  pid_t witness_ = -1;
  int channel_ = -1;
};

}  // namespace perfvault::recorder
