// Counts events through libpapi, and finds out which can be counted.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace perfvault::recorder {

inline constexpr std::string_view default_counters = "PAPI_TOT_INS,PAPI_TOT_CYC";

/// The names in "PAPI_TOT_INS, PAPI_TOT_CYC", each once.
std::vector<std::string> split_counters(std::string_view list);

std::string processor_model();  // empty if unknown

struct CounterInfo {
  std::string name;
  std::string description;
  std::optional<std::string> refusal;  // why a thread here cannot count it
};

/// PAPI's presets and the kernel's generic events, or with `native` all of the processor's own as well.
/// Each is tried, since PAPI lists events as available that cannot be counted.
std::vector<CounterInfo> survey_counters(bool native);

/// The reason, for an event that PAPI accepts and then reports as 0 whatever happens.
std::optional<std::string> always_zero(const std::string& name);
/// Why a thread here cannot count the event for itself, if it cannot.
std::optional<std::string> counter_refusal(const std::string& name);
/// Why PAPI cannot count another process here, if it cannot.
std::optional<std::string> attach_refusal();

struct Count {
  std::string name;
  std::optional<std::int64_t> value;
  std::optional<std::string> refusal;  // why it has, or will have, no value
};

/// Counts a process, and the threads and children that it starts from now on.
class ProcessCounters {
 public:
  ProcessCounters(pid_t process, const std::vector<std::string>& names);
  ProcessCounters(const ProcessCounters&) = delete;
  ProcessCounters& operator=(const ProcessCounters&) = delete;
  ~ProcessCounters();

  /// One for each name. Values come with `stop`.
  const std::vector<Count>& counts() const { return counts_; }
  void stop();

 private:
  void refuse_remaining(const std::string& reason);

  std::vector<Count> counts_;
  int set_;
  bool running_ = false;
};

}  // namespace perfvault::recorder
