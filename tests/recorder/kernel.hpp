// What the kernel allows, asked directly: a test that skipped on perfvault's word would hide its faults.
#pragma once

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

namespace perfvault::testing {

inline bool kernel_counts(std::uint32_t type = PERF_TYPE_SOFTWARE,
                          std::uint64_t event = PERF_COUNT_SW_TASK_CLOCK) {
  perf_event_attr attributes{.type = type, .size = sizeof attributes, .config = event};
  attributes.exclude_kernel = attributes.exclude_hv = 1;
  const auto descriptor = static_cast<int>(syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0));
  return descriptor >= 0 && close(descriptor) == 0;
}

#define SKIP_WITHOUT_PERF_EVENTS() \
  if (!::perfvault::testing::kernel_counts()) GTEST_SKIP() << "the kernel forbids perf_event_open"

}  // namespace perfvault::testing
