#pragma once

namespace perfvault {

/// Makes SIGINT, SIGTERM, SIGHUP and SIGPIPE remove unfinished output files before they end the process.
void end_cleanly_on_signals();

/// While one lives, those signals only set `interrupted()`, so that a transaction can roll back and leave no
/// journal behind. The process ends when it is destroyed.
class PostponedSignals {
 public:
  PostponedSignals();
  PostponedSignals(const PostponedSignals&) = delete;
  PostponedSignals& operator=(const PostponedSignals&) = delete;
  ~PostponedSignals();
};

bool interrupted();

}  // namespace perfvault
