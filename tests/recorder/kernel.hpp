// What the kernel and PAPI allow, asked directly: a test that skipped on perfvault's word would hide its
// faults.
#pragma once

#include <linux/perf_event.h>
#include <papi.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <fstream>
#include <string>

namespace perfvault::testing {

inline bool kernel_counts() {
  perf_event_attr attributes{
      .type = PERF_TYPE_SOFTWARE, .size = sizeof attributes, .config = PERF_COUNT_SW_CPU_CLOCK};
  attributes.exclude_kernel = attributes.exclude_hv = 1;
  const auto descriptor = static_cast<int>(syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0));
  return descriptor >= 0 && close(descriptor) == 0;
}

/// PAPI may refuse what the kernel allows, as it does to root where other users may not count.
inline bool papi_counts(const char* event) {
  int set = PAPI_NULL;
  long long value = 0;
  const bool counts = PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT &&
                      PAPI_create_eventset(&set) == PAPI_OK && PAPI_add_named_event(set, event) == PAPI_OK &&
                      PAPI_start(set) == PAPI_OK && PAPI_stop(set, &value) == PAPI_OK;
  PAPI_cleanup_eventset(set);
  PAPI_destroy_eventset(&set);
  return counts;
}

/// A number under /proc/sys/kernel, or 0 if this kernel has no such setting.
inline int kernel_setting(const std::string& name) {
  int value = 0;
  std::ifstream("/proc/sys/kernel/" + name) >> value;
  return value;
}

#define SKIP_WITHOUT_PERF_EVENTS() \
  if (!::perfvault::testing::kernel_counts()) GTEST_SKIP() << "the kernel forbids perf_event_open"
#define SKIP_WITHOUT_PAPI_CLOCK() \
  if (!::perfvault::testing::papi_counts("perf::TASK-CLOCK")) GTEST_SKIP() << "PAPI may count nothing here"

}  // namespace perfvault::testing
