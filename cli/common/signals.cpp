#include "cli/common/signals.hpp"

#include <glib.h>
#include <unistd.h>

#include <csignal>
#include <vector>

#include "cli/common/output.hpp"
#include "schema/base/output_file.hpp"

namespace perfvault {
namespace {

class SignalCancellation : public Cancellation {
 public:
  void on_signal(int signal) {
    pending_signal_ = signal;
    request();
    if (critical_sections_ == 0) end_process();
  }

  void enter_critical_section() noexcept override { ++critical_sections_; }
  void leave_critical_section() noexcept override {
    if (--critical_sections_ == 0 && pending_signal_ != 0) end_process();
  }

  void remove_unfinished_files() const {
    for (const std::string& path : unfinished_files) unlink(path.c_str());
  }

  std::vector<std::string> unfinished_files;

 private:
  void end_process() const {
    remove_unfinished_files();
    std::signal(pending_signal_, SIG_DFL);
    std::raise(pending_signal_);
  }

  std::atomic<int> critical_sections_ = 0;
  std::atomic<int> pending_signal_ = 0;
};

/// Never destroyed, since a signal may come while the process exits.
SignalCancellation& signal_state() {
  static auto* const state = new SignalCancellation;
  return *state;
}

/// GLib would abort. Its usual cause is that Pango, which sets a chart's text, can start no thread.
void end_on_glib_error(const char*, GLogLevelFlags, const char* message, void*) {
  print_error(std::string(message) +
              "; under a process limit (ulimit -u), end other programs or add --jobs 1");
  signal_state().remove_unfinished_files();
  _exit(exit_status::failed);
}

}  // namespace

Cancellation& signal_cancellation() { return signal_state(); }

void remove_unfinished_on_signal(const std::string& output_path) {
  signal_state().unfinished_files.push_back(OutputFile::temporary_path(output_path));
}

void end_cleanly_on_signals() {
  signal_state();  // a handler must not allocate
  g_log_set_handler("GLib", static_cast<GLogLevelFlags>(G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL),
                    end_on_glib_error, nullptr);
  // A write past a file size limit then fails like any other. A handler, unlike SIG_IGN, is not inherited.
  std::signal(SIGXFSZ, [](int) {});
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // as under nohup
    action.sa_handler = [](int received) { signal_state().on_signal(received); };
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace perfvault
