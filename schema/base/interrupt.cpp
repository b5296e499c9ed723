#include "schema/base/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>

#include "schema/base/output_file.hpp"

namespace perfvault {
namespace {

std::atomic<int> postponers = 0;
std::atomic<int> pending_signal = 0;

void end_by(int signal) {
  OutputFile::abandon_all();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void on_signal(int signal) {
  pending_signal = signal;
  if (postponers == 0) end_by(signal);
}

}  // namespace

void end_cleanly_on_signals() {
  // A write past a file size limit then fails like any other. A handler, unlike SIG_IGN, is not inherited.
  std::signal(SIGXFSZ, [](int) {});
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // as under nohup
    action.sa_handler = on_signal;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
}

PostponedSignals::PostponedSignals() { ++postponers; }

PostponedSignals::~PostponedSignals() {
  if (--postponers == 0 && interrupted()) end_by(pending_signal);
}

bool interrupted() { return pending_signal != 0; }

}  // namespace perfvault
