#include "recorder/child.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>

#include "schema/base/dates.hpp"
#include "schema/base/error.hpp"

namespace perfvault::recorder {
namespace {

constexpr std::array forwarded{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

std::atomic<pid_t> running_child = 0;
std::atomic<int> interruption = 0;

void forward(int signal, siginfo_t* origin, void* /*context*/) {
  const int saved_errno = errno;
  if (signal != SIGUSR1 && signal != SIGUSR2 && signal != SIGALRM) interruption = signal;
  // The terminal sends Ctrl-C to the whole process group, and mpirun takes a second one for "abort at once".
  const bool from_keyboard = origin->si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
  if (const pid_t child = running_child; child > 0 && !from_keyboard) kill(child, signal);
  errno = saved_errno;
}

[[noreturn]] void fail(std::string_view action) {
  throw Error(fmt::format("cannot {} the command: {}", action, std::strerror(errno)));
}

std::vector<char*> pointers(std::vector<std::string>& texts) {
  std::vector<char*> result;
  for (std::string& text : texts) result.push_back(text.data());
  result.push_back(nullptr);
  return result;
}

std::vector<std::string> environment_with(const std::vector<std::string>& settings) {
  std::vector<std::string> result;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto replaces = [&](const std::string& setting) {
      return std::string_view(*entry).starts_with(setting.substr(0, setting.find('=') + 1));
    };
    if (std::ranges::none_of(settings, replaces)) result.emplace_back(*entry);
  }
  result.insert(result.end(), settings.begin(), settings.end());
  return result;
}

/// Runs between fork and exec, so it must not allocate.
[[noreturn]] void start_when_told(int channel, char* const* arguments, char* const* environment) {
  char word = 0;
  if (TEMP_FAILURE_RETRY(read(channel, &word, 1)) != 1) _exit(1);
  execvpe(arguments[0], arguments, environment);
  const int error = errno;
  send(channel, &error, sizeof error, MSG_NOSIGNAL);
  _exit(error == ENOENT ? 127 : 126);
}

}  // namespace

/// Forwards signals while it lives. They wait until `unblock`, when there is a child to take them.
class Child::Signals {
 public:
  Signals() {
    interruption = 0;
    sigset_t blocked;
    sigemptyset(&blocked);
    for (const int signal : forwarded) sigaddset(&blocked, signal);
    pthread_sigmask(SIG_BLOCK, &blocked, &old_mask_);

    struct sigaction action {};
    action.sa_handler = SIG_DFL;
    sigaction(SIGCHLD, &action, &old_child_action_);  // if it were ignored, the exit status would be lost
    action.sa_sigaction = forward;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    for (std::size_t index = 0; index < forwarded.size(); ++index) {
      sigaction(forwarded[index], nullptr, &old_actions_[index]);
      if (old_actions_[index].sa_handler != SIG_IGN) sigaction(forwarded[index], &action, nullptr);  // nohup
    }
  }
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals() { restore(); }

  void unblock() const { pthread_sigmask(SIG_SETMASK, &old_mask_, nullptr); }

  void restore() const {
    sigaction(SIGCHLD, &old_child_action_, nullptr);
    for (std::size_t index = 0; index < forwarded.size(); ++index) {
      sigaction(forwarded[index], &old_actions_[index], nullptr);
    }
    unblock();
  }

 private:
  sigset_t old_mask_{};
  struct sigaction old_child_action_ {};
  std::array<struct sigaction, forwarded.size()> old_actions_{};
};

Child::Child(std::vector<std::string> command, std::vector<std::string> settings)
    : signals_(std::make_unique<Signals>()) {
  settings = environment_with(settings);
  const std::vector<char*> arguments = pointers(command);
  const std::vector<char*> environment = pointers(settings);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail("start");
  id_ = fork();
  if (id_ == 0) {
    close(ends[0]);
    signals_->restore();
    start_when_told(ends[1], arguments.data(), environment.data());
  }
  close(ends[1]);
  channel_ = ends[0];
  if (id_ < 0) {
    close(channel_);
    fail("start");
  }
  running_child = id_;
  signals_->unblock();
}

Child::~Child() {
  close(channel_);  // a child that is still held takes this for the word to leave
  if (running_child.exchange(0) != 0) waitpid(id_, nullptr, 0);
}

Ending Child::run() {
  Ending ending{.started_us = now_us()};
  const auto start = std::chrono::steady_clock::now();
  send(channel_, "!", 1, MSG_NOSIGNAL);
  // Until it is reaped, its id cannot pass to a process that a late signal would hit.
  siginfo_t end{};
  if (TEMP_FAILURE_RETRY(waitid(P_PID, static_cast<id_t>(id_), &end, WEXITED | WNOWAIT)) != 0)
    fail("wait for");
  ending.wall_ns = std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
  running_child = 0;
  if (wait4(id_, nullptr, 0, &ending.usage) < 0) fail("wait for");
  recv(channel_, &ending.start_error, sizeof ending.start_error, MSG_DONTWAIT);
  ending.signal = end.si_code == CLD_EXITED ? 0 : end.si_status;
  ending.status = end.si_code == CLD_EXITED ? end.si_status : 128 + end.si_status;
  ending.interruption = interruption;
  return ending;
}

}  // namespace perfvault::recorder
