#include "recorder/sampler/sampler.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "recorder/sampler/collector.hpp"
#include "schema/base/error.hpp"

namespace perfvault::recorder {
namespace {

constexpr char samples_wanted = 's', sources_wanted = 'f';
/// A sampler that hangs must not hold up the job's end.
constexpr timeval patience{.tv_sec = 60};

/// An answer is a rank file with no more than the samples or the problem, and a NUL.
void answer(int channel, const sampled::RankFile& file) {
  const std::string text = sampled::rank_file_text(file) + '\0';
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t sent = send(channel, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0) return;
    rest.remove_prefix(static_cast<std::size_t>(sent));
  }
}

void sample(int channel, const SamplerOptions& options) {
  const std::uint64_t period_ns = 1'000'000'000 / options.frequency;
  PerfEvents events(options.process, period_ns, options.neighbours);
  Collector collector(period_ns, events.samples_kernel());
  answer(channel, {});
  for (std::uint64_t next_look_ns = 0;;) {
    const bool is_asked = events.wait(channel, next_look_ns);
    const std::uint64_t now_ns = monotonic_ns();
    events.drain([&](PerfRecord& record) { collector.add(record); });
    next_look_ns = collector.look_at_blocked_threads(now_ns);
    if (!is_asked) continue;
    char request = 0;
    if (recv(channel, &request, 1, 0) != 1) {
      if (options.rescue) options.rescue(collector.samples(now_ns));
      return;
    }
    if (request == sources_wanted) collector.find_sources();
    answer(channel, {.samples = collector.samples(now_ns)});
  }
}

[[noreturn]] void run_sampler(int channel, const SamplerOptions& options) {
  prctl(PR_SET_NAME, "pv-sampler");
  setpgid(0, 0);  // when one rank ends early, MPICH kills the others' process groups at once
  constexpr rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  unsetenv("DEBUGINFOD_URLS");  // libdw would ask that server for every library
  try {
    sample(channel, options);
  } catch (const std::exception& error) {
    answer(channel, {.problem = error.what()});
  }
  _exit(0);
}

}  // namespace

Sampler::Sampler(const SamplerOptions& options) {
  std::array<int, 2> ends{-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0) {
    // Slurm signals every process of a job, and the sampler must outlive that.
    sigset_t all;
    sigset_t old;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &old);
    id_ = fork();
    if (id_ == 0) {
      close(ends[0]);
      run_sampler(ends[1], options);
    }
    pthread_sigmask(SIG_SETMASK, &old, nullptr);
  }
  if (id_ < 0) problem_ = fmt::format("the sampler could not be started ({})", std::strerror(errno));
  close(ends[1]);
  channel_ = ends[0];
  if (id_ < 0) return;
  setsockopt(channel_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  receive();
}

void Sampler::receive() {
  std::string text;
  std::array<char, 16384> buffer{};
  while (!text.ends_with('\0')) {
    const ssize_t size = TEMP_FAILURE_RETRY(recv(channel_, buffer.data(), buffer.size(), 0));
    if (size <= 0) {
      problem_ = "the sampler ended before the program did";
      return stop();
    }
    text.append(buffer.data(), static_cast<std::size_t>(size));
  }
  text.pop_back();
  sampled::RankFile file = sampled::parse_rank_file(text);
  problem_ = std::move(file.problem);
  if (!problem_.empty()) return stop();
  samples_ = std::move(file.samples);
}

const sampled::Samples& Sampler::samples(bool with_sources) {
  if (id_ < 0) return samples_;
  send(channel_, with_sources ? &sources_wanted : &samples_wanted, 1, MSG_NOSIGNAL);
  receive();
  return samples_;
}

void Sampler::stop() {
  if (id_ > 0) {
    kill(id_, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(id_, nullptr, 0));
    id_ = -1;
  }
  if (channel_ >= 0) close(std::exchange(channel_, -1));
}

}  // namespace perfvault::recorder
