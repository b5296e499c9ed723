#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace perfvault::recorder {

/// How a command ended, and what it and the children that it waited for used.
struct Ending {
  int status = 0;        // as a shell gives it: 128 + a signal; 127 or 126 if it could not be started
  int signal = 0;        // the one that ended it
  int start_error = 0;   // errno
  int interruption = 0;  // a signal that asked perfvault to stop meanwhile
  std::int64_t started_us = 0;
  double wall_ns = 0;
  rusage usage{};
};

double nanoseconds(timeval time);

class SignalRelay;

/// A command, held back until `run` so that counters can be attached first. It shares this process's input,
/// output and process group, and gets the signals that are sent here. There is one at a time.
class Child {
 public:
  /// `settings` are NAME=VALUE, and replace those of this process's environment. A `tied` command is killed
  /// when this process is.
  Child(std::vector<std::string> command, std::vector<std::string> settings, bool tied = false);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t id() const { return id_; }
  /// Lets the command start, and waits for its end. Calls `meanwhile` ever more rarely, down to once a
  /// second, and at once when a signal asks perfvault to stop; only that call has an `interruption`.
  Ending run(const std::function<void(const Ending& so_far)>& meanwhile);

 private:
  std::unique_ptr<SignalRelay> signals_;
  pid_t id_ = 0;
  bool reaped_ = false;
  int channel_ = -1;  // carries the word to start, and back the error if exec fails
};

}  // namespace perfvault::recorder
