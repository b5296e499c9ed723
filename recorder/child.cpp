#include "recorder/child.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>

#include "recorder/signal_relay.hpp"
#include "schema/base/dates.hpp"
#include "schema/base/error.hpp"

namespace perfvault::recorder {
namespace {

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

double nanoseconds(timeval time) {
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_usec) * 1e3;
}

Child::Child(std::vector<std::string> command, std::vector<std::string> settings, bool tied)
    : signals_(std::make_unique<SignalRelay>()) {
  settings = environment_with(settings);
  const std::vector<char*> arguments = pointers(command);
  const std::vector<char*> environment = pointers(settings);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail("start");
  id_ = fork();
  if (id_ == 0) {
    close(ends[0]);
    if (tied) prctl(PR_SET_PDEATHSIG, SIGKILL);
    signals_->restore();
    start_when_told(ends[1], arguments.data(), environment.data());
  }
  close(ends[1]);
  channel_ = ends[0];
  if (id_ < 0) {
    close(channel_);
    fail("start");
  }
  signals_->unblock();
}

Child::~Child() {
  close(channel_);  // a child that is still held takes this for the word to leave
  if (!reaped_) waitpid(id_, nullptr, 0);
}

Ending Child::run(const std::function<void(const Ending&)>& meanwhile) {
  using namespace std::chrono_literals;
  Ending ending{.started_us = now_us()};
  const auto start = std::chrono::steady_clock::now();
  send(channel_, "!", 1, MSG_NOSIGNAL);
  int status = 0;
  for (auto pause = 5ms;; pause = std::min(2 * pause, 1000ms)) {
    SignalRelay::wait(pause);
    const pid_t ended = wait4(id_, &status, WNOHANG, &ending.usage);
    ending.wall_ns =
        std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
    reaped_ = ended != 0;
    if (ended < 0) fail("wait for");
    if (reaped_) break;
    // Until it is reaped, its id cannot pass to a process that a late signal would hit.
    ending.interruption = signals_->relay(id_);
    meanwhile(ending);
  }
  recv(channel_, &ending.start_error, sizeof ending.start_error, MSG_DONTWAIT);
  ending.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  ending.status = WIFSIGNALED(status) ? 128 + ending.signal : WEXITSTATUS(status);
  ending.interruption = SignalRelay::interruption();
  return ending;
}

}  // namespace perfvault::recorder
