// The program's signal handlers. The libraries know only the Cancellation that these set.
#pragma once

#include <string>

#include "schema/base/cancellation.hpp"

namespace perfvault {

/// Makes SIGINT, SIGTERM, SIGHUP, SIGPIPE and GLib's fatal errors remove unfinished output files before they
/// end the process.
void end_cleanly_on_signals();
/// Names a path that the command may write through an OutputFile. Call it before `end_cleanly_on_signals`.
void remove_unfinished_on_signal(const std::string& output_path);

/// Those signals request it. Outside its critical sections they also end the process at once.
Cancellation& signal_cancellation();

/// A critical section: while one lives, work that polls `signal_cancellation()` gets to clean up. The process
/// ends when it is destroyed.
class PostponedSignals {
 public:
  PostponedSignals() { signal_cancellation().enter_critical_section(); }
  PostponedSignals(const PostponedSignals&) = delete;
  PostponedSignals& operator=(const PostponedSignals&) = delete;
  ~PostponedSignals() { signal_cancellation().leave_critical_section(); }
};

}  // namespace perfvault
