#include "recorder/signal_relay.hpp"

#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

namespace perfvault::recorder {
namespace {

sem_t signal_came;
std::atomic<std::uint64_t> unrelayed = 0;  // a bit for each signal
std::atomic<int> last_interruption = 0;

bool asks_to_stop(int signal) {
  return signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM;
}

void note_signal(int signal) {
  const int saved_errno = errno;
  if (asks_to_stop(signal)) last_interruption = signal;
  unrelayed |= std::uint64_t{1} << signal;
  sem_post(&signal_came);
  errno = saved_errno;
}

/// Terminals, mpirun and Slurm signal a whole process group, so the command has its signal already, and many
/// programs take a second one for "abort at once". A signal does not tell whom else it was sent to. So this
/// process stands by in the group with the signals blocked, and is asked whether it has one too.
[[noreturn]] void witness(int channel) {
  prctl(PR_SET_NAME, "pv-witness");                 // out of the way of `pkill perfvault`
  constexpr timespec grace{.tv_nsec = 50'000'000};  // a job's processes may be signalled one by one
  for (char signal = 0; TEMP_FAILURE_RETRY(recv(channel, &signal, 1, 0)) == 1;) {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, signal);
    const bool has_it = sigtimedwait(&wanted, nullptr, &grace) > 0;
    send(channel, &has_it, 1, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

SignalRelay::SignalRelay() {
  sem_init(&signal_came, 0, 0);
  unrelayed = 0;
  last_interruption = 0;
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : relayed) sigaddset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, &old_mask_);

  struct sigaction action {};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGCHLD, &action, &old_child_action_);
  for (std::size_t index = 0; index < relayed.size(); ++index) {
    sigaction(relayed[index], nullptr, &old_actions_[index]);
    if (old_actions_[index].sa_handler != SIG_IGN) sigaction(relayed[index], &action, nullptr);  // nohup
  }

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  witness_ = fork();
  if (witness_ == 0) {
    close(ends[0]);
    witness(ends[1]);
  }
  close(ends[1]);
  channel_ = ends[0];
}

SignalRelay::~SignalRelay() {
  if (channel_ >= 0) close(channel_);
  if (witness_ > 0) {
    kill(witness_, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(witness_, nullptr, 0));
  }
  restore();
}

void SignalRelay::unblock() const {
  sigset_t mask = old_mask_;
  sigdelset(&mask, SIGCHLD);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
}

void SignalRelay::restore() const {
  sigaction(SIGCHLD, &old_child_action_, nullptr);
  for (std::size_t index = 0; index < relayed.size(); ++index)
    sigaction(relayed[index], &old_actions_[index], nullptr);
  pthread_sigmask(SIG_SETMASK, &old_mask_, nullptr);
}

void SignalRelay::wait(std::chrono::milliseconds longest) {
  const std::chrono::nanoseconds end = std::chrono::system_clock::now().time_since_epoch() + longest;
  const timespec until{end.count() / 1'000'000'000, end.count() % 1'000'000'000};
  sem_timedwait(&signal_came, &until);
}

bool SignalRelay::reached_the_group(int signal) const {
  const auto question = static_cast<char>(signal);
  char answer = 0;
  return send(channel_, &question, 1, MSG_NOSIGNAL) == 1 &&
         TEMP_FAILURE_RETRY(recv(channel_, &answer, 1, 0)) == 1 && answer != 0;
}

int SignalRelay::relay(pid_t command) const {
  const std::uint64_t came = unrelayed.exchange(0);
  int stop = 0;
  for (const int signal : relayed) {
    if ((came >> signal & 1) == 0) continue;
    if (asks_to_stop(signal)) stop = signal;
    if (!reached_the_group(signal) || getpgid(command) != getpgrp()) kill(command, signal);
  }
  return stop;
}

int SignalRelay::interruption() { return last_interruption; }

}  // namespace perfvault::recorder
