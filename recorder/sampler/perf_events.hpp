// The kernel's side of sampling: perf_event_open, and the records that it writes.
#pragma once

#include <linux/perf_event.h>
#include <poll.h>
#include <sys/types.h>

#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace perfvault::recorder {

/// The fields of one record, read in order. Past the end they are 0.
class RecordFields {
 public:
  explicit RecordFields(std::span<const char> bytes) : rest_(bytes) {}

  template <class Value>
  Value next() {
    Value value{};
    const std::span<const char> bytes = take(sizeof value);
    if (bytes.size() == sizeof value) std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }
  std::span<const char> take(std::size_t size) {
    const std::span<const char> taken = rest_.first(std::min(size, rest_.size()));
    rest_ = rest_.subspan(taken.size());
    return taken;
  }
  std::string text() const { return {rest_.data(), strnlen(rest_.data(), rest_.size())}; }

 private:
  std::span<const char> rest_;
};

struct PerfRecord {
  perf_event_header header;
  pid_t process = 0;  // that was running
  pid_t thread = 0;
  std::uint64_t time_ns = 0;  // of CLOCK_MONOTONIC
  RecordFields fields;        // of a sample: its registers and stack
};

std::uint64_t monotonic_ns();

/// Words an error of perf_event_open. `level` is the value of kernel.perf_event_paranoid.
std::string explain_refusal(int error, std::string_view level);
/// Why the kernel will not sample here, if it will not.
std::optional<std::string> sampling_refusal();

/// Samples a process from its next exec on, with the threads and children that it starts.
class PerfEvents {
 public:
  /// `neighbours` is how many such samplers share this node. Throws Error with the reason.
  PerfEvents(pid_t process, std::uint64_t period_ns, std::size_t neighbours);
  PerfEvents(const PerfEvents&) = delete;
  PerfEvents& operator=(const PerfEvents&) = delete;
  ~PerfEvents();

  /// Whether time in the kernel is sampled too, which few users are allowed.
  bool samples_kernel() const { return samples_kernel_; }
  /// Sleeps until a buffer fills, the time has come or `descriptor` can be read, and tells whether it can.
  bool wait(int descriptor, std::uint64_t until_ns);
  /// Hands over the records up to now, in the order of their times.
  void drain(const std::function<void(PerfRecord&)>& take);

 private:
  class Ring;
  std::vector<Ring> rings_;  // the kernel maps an inherited event only if it is for one CPU
  std::vector<pollfd> polled_;
  bool samples_kernel_ = false;
};

}  // namespace perfvault::recorder
