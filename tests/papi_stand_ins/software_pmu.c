// PAPI attaches only if it can open a hardware instruction counter. This answers that one check with the
// kernel's task clock, so that the real PAPI and kernel count software events for another process on any
// machine.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>

long syscall(long number, ...) {
  long words[6];
  va_list arguments;
  va_start(arguments, number);
  for (int word = 0; word < 6; ++word) words[word] = va_arg(arguments, long);
  va_end(arguments);

  struct perf_event_attr* event = (struct perf_event_attr*)words[0];
  if (number == SYS_perf_event_open && event->type == PERF_TYPE_HARDWARE &&
      event->config == PERF_COUNT_HW_INSTRUCTIONS) {
    event->type = PERF_TYPE_SOFTWARE;
    event->config = PERF_COUNT_SW_TASK_CLOCK;
  }
  long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
  return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
